"""Commands that serve memory to other programs."""

import json
from typing import Annotated

import typer

from longmemo.cli.options import AlwaysJson, Json, Scope, scope_option
from longmemo.cli.output import out, say


def mcp(scope: Scope = None, as_json: AlwaysJson = False) -> None:
    """Serve memory to an agent as MCP tools, over stdin and stdout.

    Example: claude mcp add longmemo -- longmemo mcp
    """
    from longmemo.servers.mcp_server import build  # The SDK takes over a second to import.

    build(scope=scope).run()


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes any free one.")] = 7411,
    token: Annotated[
        str | None, typer.Option(envvar="LONGMEMO_TOKEN", help="The Bearer token. The default is a new one.")
    ] = None,
    scope: Annotated[str | None, scope_option("Confine the token to user:ID, agent:ID or project:NAME.")] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the link without opening it.")] = False,
    as_json: Json = False,
) -> None:
    """Open the viewer, and serve REST, on this machine only.

    Example: longmemo serve --port 8080
    """
    import secrets

    from longmemo.servers.web.listener import Server, open_browser

    made = secrets.token_urlsafe(24) if token is None else None
    server = Server(".", port, made or token or "", scope)
    # A token that was given is never printed. One that was made goes in the fragment, which browsers do not send.
    link = f"{server.url}/#token={made}" if made else f"{server.url}/"
    out(json.dumps({"url": server.url, "link": link, "token": made}) if as_json else link)
    say(f"REST is described at {server.url}/openapi.json. Press Ctrl+C to stop.")
    if made and not (no_open or as_json):
        open_browser(link)
    server.run()
