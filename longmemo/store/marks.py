"""Reading the events that are about another one: links, supersessions, confirmations and tombstones."""

import json
import sqlite3
from typing import Any, NamedTuple

from longmemo.store.sqlite import conditions

# Besides these, each column is a filter.
_FILTERS = {
    "target_prefix": "m.target >= ? AND m.target < ? || 'g'",
    "other_prefix": "m.other >= ? AND m.other < ? || char(1114111)",
    "touching": "m.target = ? OR m.other = ?",
    "written_since": "json_extract(m.body, '$.time') >= ?",
    "shared": "EXISTS (SELECT 1 FROM events WHERE id = m.id AND shared)",
    "guessed": "json_extract(m.body, '$.auto') IS 1",
}


class Mark(NamedTuple):
    id: str
    type: str
    scope: str
    target: str
    other: str  # A successor, or the far end of a link.
    rel: str | None
    clock: int
    body: str

    @property
    def fields(self) -> dict[str, Any]:
        return dict(json.loads(self.body))


def find(db: sqlite3.Connection, **filters: Any) -> list[Mark]:
    """Oldest first."""
    where, values = conditions(filters, _FILTERS, ("target", "target_prefix"))
    query = f"SELECT id, type, scope, target, coalesce(other, ''), rel, clock, body FROM marks m WHERE {where}"
    return [*map(Mark._make, db.execute(f"{query} ORDER BY clock, id", values))]
