"""Using a memory dates it, and brings it back from the demoted and archived tiers."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from longmemo.core import times
from longmemo.core.errors import LongMemoError
from longmemo.core.events import Event
from longmemo.store import memories
from longmemo.store.store import Store
from longmemo.write.commit import commit

_SHELVED = ("demoted", "archived")


def note_use(store: Store, ids: Iterable[str]) -> None:
    """It touches no file in the worktree, and never fails the reading that it follows."""
    with suppress(LongMemoError, OSError, sqlite3.Error):
        if (elsewhere := _note(store, list(ids))) and (beside := store.beside()):
            _note(beside, elsewhere)


def _note(store: Store, ids: list[str]) -> list[str]:
    """Returns the ids that are not this store's."""
    tiers = {row.id: row.tier for row in memories.rows(store.db, id=ids)}
    shelved = [memory_id for memory_id, tier in tiers.items() if tier in _SHELVED]

    def plan(db: sqlite3.Connection | None) -> list[Event]:
        from longmemo.write.remember import shelve  # Most prompts revive nothing.

        found = [memories.get(db, memory_id) for memory_id in shelved] if db else []
        return [shelve(store, memory, "active") for memory in found if memory and memory.tier in _SHELVED]

    if tiers and store.writable:
        store.local.note_occasion(list(tiers), times.now())
        if shelved and not store.budget().month.reached:  # Else the next hygiene revives them.
            commit(store, plan, with_state_file=False)
    return [memory_id for memory_id in ids if memory_id not in tiers]
