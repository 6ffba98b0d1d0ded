"""Commands that serve memory to other programs."""

from longmemo.cli.output import Scope


def mcp(scope: Scope = None) -> None:
    """Serve memory to an agent as MCP tools, over stdin and stdout.

    Example: claude mcp add longmemo -- longmemo mcp
    """
    from longmemo.servers.mcp_server import build  # The SDK takes over a second to import.

    build(scope=scope).run()


def serve() -> None:
    """To come."""
