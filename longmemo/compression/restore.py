"""Bringing a snapshot back: its messages or files, and on request the task, to-dos and blockers of its time."""

import os
from typing import Any

from longmemo.compression import sources
from longmemo.compression.shapes import dumped
from longmemo.store import snapshots
from longmemo.store.state import state_of
from longmemo.store.store import Store
from longmemo.write.tasks import update_state


def restore(
    store: Store, scope: str, id: str | None, output: str | os.PathLike[str] | None, with_state: bool
) -> dict[str, Any]:
    snapshot = snapshots.load(store, scope, id)
    if output is not None and "files" in snapshot:
        snapshots.write_files(os.path.expanduser(output), snapshot["files"])
    elif output is not None:
        sources.write(sources.checked_output(output, snapshot["source"]), text_of(snapshot) + "\n")
    if with_state:
        state = snapshot["state"]
        if state["task"] not in (None, state_of(store, scope).task()):
            update_state(store, scope, task=state["task"])
        for todo in state["todos"]:
            update_state(store, scope, todo=todo)
        for blocker in state["blockers"]:
            update_state(store, scope, blocker=blocker)
    return snapshot


def text_of(snapshot: dict[str, Any]) -> str:
    if "files" in snapshot:
        return "\n\n".join(f"==> {name} <==\n{text}" for name, text in snapshot["files"].items())
    return "[\n" + ",\n".join(map(dumped, snapshot["messages"])) + "\n]"
