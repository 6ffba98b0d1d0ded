"""The `why` command."""

import os
from typing import Annotated

import typer

from longmemo.api import LongMemo
from longmemo.cli.options import Json
from longmemo.cli.output import MEMORY_COLUMNS, memory_cells, print_json, print_table, remark, say
from longmemo.core.memory import SHORT_ID
from longmemo.core.place import find_place
from longmemo.git import blame
from longmemo.text.labels import headline, one_line

_TIES = {
    "line": "wrote this line",
    "earlier line": "wrote an earlier form of this line",
    "file": "is about this file",
    "commit": "changed this file",
    "folder": "is about a folder above it",
    "successor": "holds now, in place of what was decided for this code",
}
_SHOWN = 3


def why(path: Annotated[str, typer.Argument(help="A file or folder, or FILE:LINE.")], as_json: Json = False) -> None:
    """Show the decisions behind a file or a line.

    Each comes with its reason, and with what it replaced.

    Example: longmemo why src/pay.py:12
    """
    reasons = LongMemo.open().why(path)
    if not any(reason.via == "line" for reason in reasons):
        _name_commits(path)
    if as_json:
        return print_json({"results": [reason.to_json() for reason in reasons]})
    rows = []
    for reason in reasons:
        commits = ", ".join(commit[:SHORT_ID] for commit in reason.commits[:_SHOWN])
        rows += [memory_cells(reason.memory), remark(_TIES[reason.via] + (f", in commit {commits}" if commits else ""))]
        rows += [remark(f"replaced {old.id[:SHORT_ID]}: {headline(old, 200)}") for old in reason.replaced[:_SHOWN]]
    print_table(rows, MEMORY_COLUMNS)
    hint = "Add a memory with `longmemo remember --file`, or mine the history with `longmemo import git`."
    return None if reasons else say(f"No memory is tied to {path}. {hint}")


def _name_commits(path: str) -> None:
    """Most commits explain too little to become a memory, but their subject is still a lead."""
    if place := find_place(os.getcwd()):
        for commit in blame.writers(place, blame.parse(place, path))[:_SHOWN]:
            say(f"{path} was written in commit {one_line(commit, 200)}")
