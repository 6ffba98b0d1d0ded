"""What earlier imports left in a store."""

import json
import sqlite3
from typing import Any, NamedTuple

from longmemo.core.events import digest
from longmemo.core.memory import Memory
from longmemo.store import index

BY_IMPORT = "import"

_STANDING = "NOT m.hidden AND NOT EXISTS (SELECT 1 FROM ends WHERE memory = m.seq)"


class Earlier(NamedTuple):
    memory: Memory
    forgotten: bool = False
    outdated: bool = False  # An import ended it, and not a person, so its words may come back with their file.


def key_of(fields: dict[str, Any], origin: str) -> str:
    return index.origin_key(fields["scope"], fields["privacy"], origin)


def again(origin: str) -> str:
    """The origin of the next memory with the same identity. Equal origins would fold into the one that ended."""
    return digest(origin, "again")


def id_with(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("SELECT id FROM memories WHERE origin = ? ORDER BY clock, id", (key,)).fetchone()
    return row[0] if row else None


def with_key(db: sqlite3.Connection, key: str) -> Earlier | None:
    row = db.execute(
        f"SELECT id, body, hidden, tier, seq, {_STANDING} FROM memories m WHERE origin = ? ORDER BY clock, id", (key,)
    ).fetchone()
    if row is None:
        return None
    memory_id, body, hidden, tier, seq, standing = row
    memory = index.memory_of(memory_id, json.loads(body))
    if standing:
        return Earlier(memory)
    if hidden:
        query = """SELECT json_extract(body, '$.source') FROM marks WHERE target = ? AND type = 'tier'
                   ORDER BY clock DESC"""
        left_its_file = tier == "hidden" and db.execute(query, (memory_id,)).fetchone() == (BY_IMPORT,)
        return Earlier(memory, forgotten=not left_its_file, outdated=left_its_file)
    query = """SELECT 1 FROM ends e LEFT JOIN memories m ON m.id = e.successor
               WHERE e.memory = ? AND m.id NOT NULL AND m.origin IS NULL"""
    return Earlier(memory, outdated=db.execute(query, (seq,)).fetchone() is None)


def standing_parts(db: sqlite3.Connection, document: str, scope: str) -> list[Memory]:
    query = f"SELECT id, body FROM memories m WHERE document = ? AND +scope = ? AND {_STANDING} ORDER BY seq"
    return [index.memory_of(found, json.loads(body)) for found, body in db.execute(query, (document, scope))]


def document_of_standing(db: sqlite3.Connection, memory_id: str) -> str | None:
    row = db.execute(f"SELECT document FROM memories m WHERE id = ? AND {_STANDING}", (memory_id,)).fetchone()
    return row[0] if row else None


def is_set_by_hand(db: sqlite3.Connection, fields: dict[str, Any]) -> bool:
    query = f"SELECT 1 FROM memories m WHERE name = ? AND +scope = ? AND origin IS NULL AND {_STANDING}"
    return db.execute(query, (fields["name"], fields["scope"])).fetchone() is not None


def is_linked(db: sqlite3.Connection, target: Memory, other: Memory, rel: str | None) -> bool:
    """With no `rel`, whether `other` supersedes `target`."""
    query = "SELECT 1 FROM marks WHERE target = ? AND +other = ? AND rel IS ?"
    pairs = [(one, two, rel) for one in index.twins(db, target.id) for two in index.twins(db, other.id)]
    return any(db.execute(query, pair).fetchone() for pair in pairs)


def links_from(db: sqlite3.Connection, memory_id: str) -> set[tuple[str, str]]:
    return set(db.execute("SELECT rel, other FROM marks WHERE target = ? AND type = 'link'", (memory_id,)))
