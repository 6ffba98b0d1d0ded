"""What the repository's history says of a memory: that it is stale, reverted or unlanded."""

import sqlite3
from collections.abc import Iterable
from typing import Any

from longmemo.store.sqlite import conditions, transaction
from longmemo.store.store import Store


def of(db: sqlite3.Connection, memory_id: str) -> dict[str, str]:
    return dict(db.execute("SELECT flag, detail FROM flags WHERE memory = ?", (memory_id,)))


def holders(db: sqlite3.Connection, flag: str) -> set[str]:
    return {found for (found,) in db.execute("SELECT memory FROM flags WHERE flag = ?", (flag,))}


def replace(store: Store, new: Iterable[tuple[str, str, str]], **old: Any) -> None:
    """Each of the `new` is a memory, a flag and a detail. The `old` are chosen by memory, by flag or by both."""
    where, values = conditions(old, {})
    with store.lock(), transaction(store.db):
        store.db.execute(f"DELETE FROM flags AS m WHERE {where}", values)
        store.db.executemany("INSERT OR IGNORE INTO flags VALUES (?, ?, ?)", new)
