"""Arguments and options that several commands share."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from longmemo.api import LongMemo
from longmemo.cli import completion
from longmemo.core.memory import GLOBAL_SCOPE

ID_HELP = "A memory's id, or its first few characters."
SCOPE_HELP = "user:ID, agent:ID or project:NAME. The default is the repository."


def choice(help: str, choices: Sequence[str]) -> Any:
    """An option whose values Tab completes. The verb checks them, so that the library gives the same error."""
    return typer.Option(help=help, autocompletion=completion.among(choices))


def id_option(help: str) -> Any:
    return typer.Option(help=help, metavar="ID", autocompletion=completion.ids)


def option(metavar: str, help: str) -> Any:
    return typer.Option(help=help, metavar=metavar)


def scope_option(help: str) -> Any:
    return typer.Option(help=help, autocompletion=completion.scopes)


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AlwaysJson = Annotated[bool, typer.Option("--json", help="It speaks JSON with or without this.")]
Scope = Annotated[str | None, scope_option(SCOPE_HELP)]
Id = Annotated[str, typer.Argument(help=ID_HELP, autocompletion=completion.ids)]
Output = Annotated[str | None, option("FILE", "The file to write. The default is stdout.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")]


def open_scope(scope: str | None) -> LongMemo:
    """The global scope needs no repository."""
    return LongMemo.open_global() if scope == GLOBAL_SCOPE else LongMemo.open()
