"""local.db: what is durable on this machine, and never shared."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from longmemo.core import times
from longmemo.core.errors import NewerStoreError
from longmemo.store import vitals
from longmemo.store.sqlite import run_script, transaction

_VERSION = 2
_SCHEMA = os.path.join(os.path.dirname(__file__), "local.sql")
_VITAL = ("paused",)  # The keys whose values outlive the database.
_OF_A_SCOPE = (
    *("prompts", "operations", "injections", "sessions", "unsummarized"),
    *("snapshots", "compressions", "months", "concerns"),
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_OCCASIONS_KEPT = 3
ONE_OCCASION = timedelta(hours=1)  # Several searches in a row are one interest in a subject.


def make_tables(db: sqlite3.Connection, fill: Callable[[], None]) -> None:
    """Unless it has them."""

    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    if version() > _VERSION:
        raise NewerStoreError
    if version() < _VERSION:
        with transaction(db), open(_SCHEMA, encoding="utf-8") as schema:
            if not version():  # Another process may have been quicker.
                run_script(db, f"{schema.read()} PRAGMA user_version = {_VERSION}")
                fill()


def copy_essentials(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    """What decides whether something may be recorded."""
    with transaction(target):
        for table in ("settings", "sessions", "spending", "limits_reached"):
            target.execute(f"DELETE FROM {table}")
            for row in source.execute(f"SELECT * FROM {table}"):
                target.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


class Local:
    def __init__(self, db: sqlite3.Connection, home: str = "") -> None:
        """A copy that is made to be thrown away has no `home`."""
        self.db, self.home = db, home

    def get(self, key: str, default: Any = None) -> Any:
        if self.home and key in _VITAL and (value := vitals.read(self.home, key)) is not None:
            return value
        row = self.db.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else default

    def put(self, key: str, value: Any) -> None:
        if self.home and key in _VITAL:
            vitals.write(self.home, key, value)
        self.db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(value)))

    def first_time(self, key: str, series: str = "") -> bool:
        """True for exactly one caller with this key. Of a `series`, only the latest key is known."""
        key = series + key
        if series:
            self.db.execute("DELETE FROM notices WHERE key > ?1 AND key < ?1 || '~' AND key != ?2", (series, key))
        return bool(self.db.execute("INSERT OR IGNORE INTO notices VALUES (?, ?)", (key, times.now())).rowcount)

    def expire_notices(self, before: str) -> None:
        self.db.execute("DELETE FROM notices WHERE time <= ?", (before,))

    def clear_scope(self, scope: str) -> None:
        """A paused session stays, or it would start to record again."""
        with transaction(self.db):
            for table in _OF_A_SCOPE:
                but = "AND NOT paused AND NOT muted" if table == "sessions" else ""
                self.db.execute(f"DELETE FROM {table} WHERE scope = ? {but}", (scope,))

    def uses(self, ids: Iterable[str]) -> dict[str, int]:
        """How often each memory was given to an agent."""
        query = "SELECT memory, count FROM uses WHERE memory IN (SELECT value FROM json_each(?))"
        return dict(self.db.execute(query, (json.dumps(list(ids)),)))

    def note_uses(self, ids: Iterable[str]) -> None:
        self.db.executemany(
            "INSERT INTO uses VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET count = count + 1, time = ?2",
            [(memory_id, times.now()) for memory_id in ids],
        )

    def note_occasion(self, ids: list[str], time: str) -> None:
        """These were injected or recalled."""
        rows = self.db.execute(
            """INSERT INTO came_up SELECT DISTINCT value, ?2 FROM json_each(?1)
               WHERE NOT EXISTS (SELECT 1 FROM came_up WHERE memory = value AND time > ?3 AND time <= ?2)""",
            (json.dumps(ids), time, times.shifted(time, -ONE_OCCASION)),
        )
        if rows.rowcount:
            later = "SELECT count(*) FROM came_up WHERE memory = c.memory AND time > c.time"
            query = f"DELETE FROM came_up AS c WHERE memory {_AMONG} AND ({later}) >= {_OCCASIONS_KEPT}"
            self.db.execute(query, (json.dumps(ids),))

    def forget_uses(self, ids: list[str]) -> None:
        self.db.execute(f"DELETE FROM uses WHERE memory {_AMONG}", (json.dumps(ids),))
        self.db.execute(f"DELETE FROM came_up WHERE memory {_AMONG}", (json.dumps(ids),))
