"""The trust command."""

from typing import Annotated

import typer

from longmemo.cli.output import Json, is_interactive, out, print_json, say
from longmemo.core.errors import UsageError
from longmemo.store import settings
from longmemo.store.store import Store


def trust(
    yes: Annotated[bool, typer.Option("--yes", help="Approve without asking.")] = False, as_json: Json = False
) -> None:
    """Approve what memory-config.json asks for beyond this repository."""
    store = Store.open(".")
    asked = settings.untrusted(store.config, store.local)
    for key, value in asked.items():
        say(f"It asks for {key} = {value!r}.")
    if asked and not yes and not is_interactive():
        raise UsageError("Nothing was approved. Pass --yes, or run this on a terminal.")
    if asked and not yes:
        typer.confirm("Approve?", abort=True, err=True)
    approved = settings.trust(store.config, store.local)
    print_json({"approved": approved}) if as_json else out("Approved." if approved else "Nothing needs approval.")
