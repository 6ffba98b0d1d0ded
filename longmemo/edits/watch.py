"""Taking in edits, and a change in what would be shipped, once a stat for each file shows that there are any."""

import sqlite3
from contextlib import suppress

from longmemo.store.generations import changes, may_be_edited, project_stamp, saved_late
from longmemo.store.store import Store
from longmemo.views.layout import Layout


def take_in_edits(store: Store, *, quick: bool = False, rewrite: bool = True) -> bool:
    """True if that wrote events. `quick` passes over old daily logs. Without `rewrite`, views are left as saved."""
    if not may_be_edited(store, quick):
        return False
    layout, worktree, wrote = Layout(store.place), store.place.worktree, False
    stamp, shipped = project_stamp(store.place), _shipped(store, layout)
    is_repacked = rewrite and shipped != store.local.get(f"shipped {worktree}", [])
    if is_repacked or changes(store, layout.folder, quick) or saved_late(store):
        from longmemo.edits.intake import take_in

        wrote = take_in(store, layout, quick and not is_repacked, rewrite, everything=is_repacked)
    if is_repacked:
        store.local.put(f"shipped {worktree}", shipped)
    if rewrite:
        with suppress(sqlite3.OperationalError):  # It only spares the next look.
            store.local.put(f"project {worktree}", stamp)
    return wrote


def _shipped(store: Store, layout: Layout) -> list[str]:
    """It changes when a checkout or a new file, such as .npmignore, changes which views may hold memory."""
    roots = dict.fromkeys(filter(None, (store.place.root, store.place.main().root)))
    return [f"{root} {name} {packer}" for root in roots for name, packer in layout.shipped(root).items()]
