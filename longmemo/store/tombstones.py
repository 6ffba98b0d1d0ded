"""What has been purged, and whether any of it may still be on this disk."""

from __future__ import annotations

import os
import sqlite3
from typing import TYPE_CHECKING

from longmemo.store import files
from longmemo.store.store import Store

if TYPE_CHECKING:
    from longmemo.store.notes import Notes

# While this file exists a purge is unfinished. It lists git objects that no ref may lead to any more.
_UNFINISHED = "purging"
# A tombstone cannot be purged, or what it names could come back.
_PURGED = """SELECT target FROM marks p WHERE type = 'purge'
             AND NOT EXISTS (SELECT 1 FROM marks WHERE id = p.target AND type = 'purge')"""


def purged(db: sqlite3.Connection) -> set[str]:
    return {target for (target,) in db.execute(_PURGED)}


def still_in_journal(db: sqlite3.Connection) -> list[str]:
    return [found for (found,) in db.execute(f"SELECT id FROM events WHERE id IN ({_PURGED})")]


def unfinished(store: Store) -> bool:
    return os.path.exists(store.path(_UNFINISHED)) or bool(still_in_journal(store.db))


def notice_copies(store: Store, notes: Notes) -> None:
    """After a fetch, which may have brought a purged blob back."""
    if any(map(notes.holds_event, purged(store.db))):
        begin(store)


def begin(store: Store, doomed: frozenset[str] = frozenset()) -> frozenset[str]:
    """Record that there is work to do. Returns all the objects that were named since the last `finish`."""
    path = store.path(_UNFINISHED)
    named = doomed.union(files.read_text(path).split())
    if doomed or not os.path.exists(path):
        files.replace(path, "\n".join(sorted(named)).encode(), durable=True)
    return named


def finish(store: Store) -> None:
    files.remove(store.path(_UNFINISHED))
