"""The command that takes things out of memory."""

from typing import Annotated

import typer

from longmemo.api import LongMemo
from longmemo.cli.output import Json, Scope, print_memory


def forget(
    id: Annotated[str, typer.Argument(help="A memory's id, or its first few characters.")],
    scope: Scope = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_json: Json = False,
) -> None:
    """Take a memory out of every result and view.

    Example: longmemo forget 3fa9c1d2
    """
    print_memory(LongMemo.open().forget(id, scope=scope)[0], as_json, "Forgot")
