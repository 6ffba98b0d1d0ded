"""The import command."""

from typing import Annotated

import typer

from longmemo.api import LongMemo
from longmemo.cli.output import Json, Scope, out, print_json, progress_bars, say


def import_(
    path: Annotated[
        str, typer.Argument(help='A JSON Lines file, a folder of decision records, or "git" for the history.')
    ],
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Import memories. Importing twice adds nothing.

    Example: longmemo import docs/adr
    """
    with progress_bars() as progress:
        result = LongMemo.open().import_(path, scope=scope, progress=progress)
    for problem in result["problems"]:
        say(problem)
    if as_json:
        print_json(result)
    else:
        out(f"Imported {result['added']:,}; {result['known']:,} were there already.")
    if result["problems"]:
        raise typer.Exit(1)
