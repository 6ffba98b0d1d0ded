"""local.db: what is durable on this machine, and never shared."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from longmemo.core import times
from longmemo.core.errors import NewerStoreError
from longmemo.store import ledger, vitals
from longmemo.store.sqlite import run_script, transaction

# schema/N.sql leads from version N - 1 to N. A released script is never edited.
_VERSION = 2
_SCRIPTS = os.path.join(os.path.dirname(__file__), "schema")
_VITAL = ("paused",)  # The keys whose values outlive the database.


def migrate(db: sqlite3.Connection, home: str) -> None:
    """A new database starts from the vitals, and a store without vitals gets them from its database."""

    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    if version() > _VERSION:
        raise NewerStoreError
    if version() < _VERSION:
        with transaction(db):
            found = version()
            for step in range(found + 1, _VERSION + 1):
                with open(os.path.join(_SCRIPTS, f"{step}.sql"), encoding="utf-8") as script:
                    run_script(db, script.read())
            db.execute(f"PRAGMA user_version = {_VERSION}")
            if not found:
                ledger.restore(db, home)
    if not os.path.exists(vitals.path(home, ledger.VITAL)) and os.access(home, os.W_OK):
        with suppress(OSError, sqlite3.OperationalError), transaction(db):
            for key in _VITAL:
                if value := Local(db, home).get(key):
                    vitals.write(home, key, value)
            ledger.keep(db)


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

    def uses(self, ids: Iterable[str]) -> dict[str, int]:
        """How often each memory was given to an agent."""
        query = "SELECT memory, count FROM uses WHERE memory IN (SELECT value FROM json_each(?))"
        return dict(self.db.execute(query, (json.dumps(list(ids)),)))

    def note_uses(self, ids: Iterable[str]) -> None:
        self.db.executemany(
            "INSERT INTO uses VALUES (?1, 1, ?2) ON CONFLICT DO UPDATE SET count = count + 1, time = ?2",
            [(memory_id, times.now()) for memory_id in ids],
        )
