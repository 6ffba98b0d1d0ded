"""Monthly summaries. They name memories by id, so what is forgotten or superseded leaves them at once."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from longmemo.core.memory import Memory
from longmemo.store import memories
from longmemo.store.memories import Selection
from longmemo.store.sqlite import transaction

_AMONG = "IN (SELECT value FROM json_each(?1))"


class Month(NamedTuple):
    month: str  # YYYY-MM
    text: str
    memories: list[Memory]


def months(db: sqlite3.Connection, local: sqlite3.Connection, selection: Selection) -> list[Month]:
    """Newest first. A model's wording stands only while all that it was made from does."""
    query = "SELECT month, text, memories, worded FROM months WHERE scope = ? ORDER BY month DESC"
    found = []
    for month, text, listed, worded in local.execute(query, (selection.scope,)).fetchall():
        ids = json.loads(listed)
        rows = db.execute("SELECT m.seq FROM json_each(?) j CROSS JOIN memories m ON m.id = j.value", (listed,))
        current = memories.load(db, memories.visible(db, [seq for (seq,) in rows], selection), selection.branch)
        held = sorted(current.values(), key=lambda memory: ids.index(memory.id))
        found.append(Month(month, worded if worded and len(held) == len(ids) else text, held))
    return found


def scrub(local: sqlite3.Connection, ids: Iterable[str]) -> None:
    """For a purge: drop what hygiene keeps about these memories."""
    among = (json.dumps(list(ids)),)
    with transaction(local):
        local.execute(
            f"UPDATE months SET worded = NULL WHERE EXISTS (SELECT 1 FROM json_each(memories) WHERE value {_AMONG})",
            among,
        )
        local.execute(f"DELETE FROM concerns WHERE memory {_AMONG} OR other {_AMONG}", among)
        local.execute(f"DELETE FROM came_up WHERE memory {_AMONG}", among)


def scrub_scope(local: sqlite3.Connection, scope: str) -> None:
    with transaction(local):
        local.execute("DELETE FROM months WHERE scope = ?", (scope,))
        local.execute("DELETE FROM concerns WHERE scope = ?", (scope,))
