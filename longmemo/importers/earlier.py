"""What earlier imports left in a store."""

import sqlite3
from typing import Any, NamedTuple

from longmemo.core.events import digest
from longmemo.core.memory import Memory
from longmemo.store import index, marks, memories

BY_IMPORT = "import"


class Earlier(NamedTuple):
    memory: Memory
    forgotten: bool = False
    outdated: bool = False  # An import ended it, and not a person, so its words may come back with their file.


def key_of(fields: dict[str, Any], origin: str) -> str:
    return index.origin_key(fields["scope"], fields["privacy"], origin)


def again(origin: str) -> str:
    """The origin of the next memory with the same identity. Equal origins would fold into the one that ended."""
    return digest(origin, "again")


def with_key(db: sqlite3.Connection, key: str) -> Earlier | None:
    row = memories.first(db, origin=key, order=memories.FIRST_WRITTEN)
    if row is None:
        return None
    if row.hidden:
        moves = marks.find(db, target=row.id, type="tier")
        left_its_file = row.tier == "hidden" and moves[-1].fields.get("source") == BY_IMPORT if moves else False
        return Earlier(row.stated, forgotten=not left_its_file, outdated=left_its_file)
    is_outdated = bool(row.ended) and not memories.exists(db, id=memories.successors(db, row.seq), origin=None)
    return Earlier(row.stated, outdated=is_outdated)


def standing_parts(db: sqlite3.Connection, document: str, scope: str) -> list[Memory]:
    rows = memories.rows(db, document=document, scope=scope, standing=True, order=memories.FIRST_INDEXED)
    return [row.stated for row in rows]


def document_of_standing(db: sqlite3.Connection, memory_id: str) -> str | None:
    row = memories.first(db, id=memory_id, standing=True)
    return row.document if row else None


def is_set_by_hand(db: sqlite3.Connection, fields: dict[str, Any]) -> bool:
    return bool(fields["name"]) and memories.exists(
        db, name=fields["name"], scope=fields["scope"], origin=None, standing=True
    )


def is_linked(db: sqlite3.Connection, target: Memory, other: Memory, rel: str | None) -> bool:
    """With no `rel`, whether `other` supersedes `target`."""
    return bool(marks.find(db, target=index.twins(db, target.id), other=index.twins(db, other.id), rel=rel))


def links_from(db: sqlite3.Connection, memory_id: str) -> set[tuple[str, str]]:
    return {(link.rel or "", link.other) for link in marks.find(db, target=memory_id, type="link")}
