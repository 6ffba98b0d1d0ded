"""local.db: what is durable on this machine, and never shared."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

from longmemo.core import times
from longmemo.core.errors import LongMemoError
from longmemo.store.sqlite import run_script, transaction

# One script a version. A released script is never edited: a change is a new one.
_MIGRATIONS = (
    """
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE spending (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    day TEXT NOT NULL,  -- in the user's time zone
    provider TEXT NOT NULL,
    purpose TEXT NOT NULL,
    nanos INTEGER NOT NULL,
    reserved INTEGER NOT NULL
);
CREATE INDEX spending_by_day ON spending (day, nanos, reserved);
CREATE TABLE limits_reached (period TEXT PRIMARY KEY, nanos INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE notices (key TEXT PRIMARY KEY, time TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE uses (memory TEXT PRIMARY KEY, count INTEGER NOT NULL, time TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    scope TEXT NOT NULL,
    worktree TEXT NOT NULL,
    time TEXT NOT NULL,  -- when it was last heard from
    paused INTEGER NOT NULL DEFAULT 0,
    muted INTEGER NOT NULL DEFAULT 0  -- the turn in progress is off the record
) WITHOUT ROWID;
CREATE INDEX sessions_by_time ON sessions (time);
CREATE TABLE prompts (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    time TEXT NOT NULL,
    text TEXT NOT NULL,
    context TEXT  -- JSON: where it was typed, until the second pass has read it
);
CREATE INDEX prompts_by_session ON prompts (session, id);
CREATE INDEX prompts_by_time ON prompts (time);
CREATE INDEX prompts_unread ON prompts (id) WHERE context IS NOT NULL;
CREATE TABLE operations (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    scope TEXT NOT NULL,
    time TEXT NOT NULL,
    type TEXT NOT NULL,
    text TEXT NOT NULL,
    detail TEXT
);
CREATE INDEX operations_by_session ON operations (session, id);
CREATE INDEX operations_by_time ON operations (time);
CREATE TABLE injected (
    context TEXT NOT NULL,  -- a session, or a subagent within one
    memory TEXT NOT NULL,
    PRIMARY KEY (context, memory)
) WITHOUT ROWID;
""",
)


def migrate(db: sqlite3.Connection) -> None:
    def version() -> int:
        return int(db.execute("PRAGMA user_version").fetchone()[0])

    if version() > len(_MIGRATIONS):
        raise LongMemoError("This store's local.db was written by a newer LongMemo. Upgrade; the store is untouched.")
    if version() < len(_MIGRATIONS):
        with transaction(db):
            for script in _MIGRATIONS[version() :]:
                run_script(db, script)
            db.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")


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
