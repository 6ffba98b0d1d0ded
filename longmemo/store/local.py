"""local.db: what is durable on this machine, and never shared."""

import json
import os
import sqlite3
from collections.abc import Iterable
from typing import Any

from longmemo.core import times
from longmemo.core.errors import NewerStoreError
from longmemo.store.sqlite import run_script, transaction

# schema/N.sql leads from version N - 1 to N. A released script is never edited.
_VERSION = 2
_SCRIPTS = os.path.join(os.path.dirname(__file__), "schema")


def migrate(db: sqlite3.Connection) -> None:
    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    if version() > _VERSION:
        raise NewerStoreError
    if version() < _VERSION:
        with transaction(db):
            for step in range(version() + 1, _VERSION + 1):
                with open(os.path.join(_SCRIPTS, f"{step}.sql"), encoding="utf-8") as script:
                    run_script(db, script.read())
            db.execute(f"PRAGMA user_version = {_VERSION}")


def copy_essentials(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """What decides whether something may be recorded."""
    for table in ("settings", "sessions", "spending", "limits_reached"):
        for row in source.execute(f"SELECT * FROM {table}"):
            target.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


class Local:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def get(self, key: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def put(self, key: str, value: Any) -> None:
        self.db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(value)))

    def first_time(self, key: str) -> bool:
        """True for exactly one caller with this key."""
        return bool(self.db.execute("INSERT OR IGNORE INTO notices VALUES (?, ?)", (key, times.now())).rowcount)

    def uses(self, ids: Iterable[str]) -> dict[str, int]:
        """How often each memory was given to an agent."""
        query = "SELECT memory, count FROM uses WHERE memory IN (SELECT value FROM json_each(?))"
        return dict(self.db.execute(query, (json.dumps(list(ids)),)))

    def note_uses(self, ids: Iterable[str]) -> None:
        self.db.executemany(
            "INSERT INTO uses VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET count = count + 1, time = ?2",
            [(memory_id, times.now()) for memory_id in ids],
        )
