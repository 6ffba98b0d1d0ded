"""The trust command."""

import json
from typing import Annotated

import typer

from longmemo.api import LongMemo
from longmemo.cli.options import Json
from longmemo.cli.output import is_interactive, out, print_json, say
from longmemo.core.errors import UsageError


def trust(
    yes: Annotated[bool, typer.Option("--yes", help="Approve without asking.")] = False, as_json: Json = False
) -> None:
    """Approve the changes in memory-config.json that are waiting.

    Those are what would send more, keep more, erase or garble. It first says what each would do, and cost.

    Example: longmemo trust
    """
    memory = LongMemo.open()
    found = memory.trust(approve={})
    for key, value in found["asked"].items():
        say(f"It asks for {key} = {json.dumps(value, ensure_ascii=False)}.")
    for effect in found["effects"]:
        say(effect)
    if found["asked"] and not yes and not is_interactive():
        raise UsageError("Nothing was approved. Pass --yes, or run this on a terminal.")
    if found["asked"] and not yes:
        typer.confirm("Approve?", abort=True, err=True)
    found = memory.trust(approve=found["asked"])
    print_json(found) if as_json else out("Approved." if found["approved"] else "Nothing needs approval.")
