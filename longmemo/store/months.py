"""Monthly summaries. They name memories by id, so what is forgotten or superseded leaves them at once."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from longmemo.core.memory import Memory
from longmemo.store import memories
from longmemo.store.memories import Selection
from longmemo.store.sqlite import AMONG


class Month(NamedTuple):
    month: str  # YYYY-MM
    text: str
    memories: list[Memory]


def months(db: sqlite3.Connection, local: sqlite3.Connection, selection: Selection) -> list[Month]:
    """Newest first. A model's wording stands only while all that it was made from does."""
    found = []
    for month, (text, ids, worded) in sorted(saved(local, selection.scope).items(), reverse=True):
        held = sorted(memories.select(db, selection, id=ids), key=lambda memory: ids.index(memory.id))
        found.append(Month(month, worded if worded and len(held) == len(ids) else text, held))
    return found


def saved(local: sqlite3.Connection, scope: str) -> dict[str, tuple[str, list[str], str | None]]:
    """By month: its tally, the ids that it names, and a model's wording."""
    rows = local.execute("SELECT month, text, memories, worded FROM months WHERE scope = ?", (scope,))
    return {month: (text, json.loads(listed), worded) for month, text, listed, worded in rows}


def save(local: sqlite3.Connection, scope: str, month: str, text: str, ids: list[str], worded: str | None) -> None:
    local.execute("REPLACE INTO months VALUES (?, ?, ?, ?, ?)", (scope, month, text, json.dumps(ids), worded))


def drop(local: sqlite3.Connection, scope: str, names: Iterable[str]) -> None:
    local.executemany("DELETE FROM months WHERE scope = ? AND month = ?", [(scope, month) for month in names])


def scrub(local: sqlite3.Connection, ids: Iterable[str]) -> None:
    """For a purge: drop the wordings that were made from these memories."""
    named = f"SELECT 1 FROM json_each(memories) WHERE value {AMONG}"
    local.execute(f"UPDATE months SET worded = NULL WHERE EXISTS ({named})", (json.dumps([*ids]),))
