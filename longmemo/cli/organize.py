"""The organize command."""

from typing import Annotated

import typer

from longmemo.api import LongMemo
from longmemo.cli.options import (
    Json,
)
from longmemo.cli.output import (
    out,
    print_json,
    say,
)


def organize(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would move, and move nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Take over an existing MEMORY.md and memory/*.md.

    Their lines are memories already. The originals move to memory/legacy/, and the views take their names.

    Example: longmemo organize --dry-run
    """
    done = LongMemo.open().organize(dry_run=dry_run)
    if as_json:
        return print_json(done)
    for move in done["files"]:
        counts = ", ".join(f"{count} {type}" for type, count in move["memories"].items() if count) or "no memories"
        out(f"{'Would move' if dry_run else 'Moved'} {move['path']} to {move['to']} ({counts})")
    if not dry_run and any(move["tracked"] for move in done["files"]):
        say("Git tracks some of these, so their move is staged. Commit it when you are ready.")
    return None if done["files"] else say("There is nothing to take over.")
