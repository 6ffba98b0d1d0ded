"""embeddings.db: the vectors that a service has made, under the hash of their text. It holds no text."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date, timedelta
from typing import NamedTuple

from longmemo.core import files, times
from longmemo.store import sqlite
from longmemo.store.local import sure_time
from longmemo.store.store import Store

FILE = "embeddings.db"

_QUERY_DAYS = 30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS vectors (
    model TEXT NOT NULL,
    key BLOB NOT NULL,
    kind TEXT NOT NULL,  -- document, query, or probe: one of LongMemo's own sentences
    day TEXT NOT NULL,
    tokens INTEGER NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (model, key)
);
CREATE INDEX IF NOT EXISTS queries ON vectors (day) WHERE kind = 'query'
"""


class Entry(NamedTuple):
    tokens: int
    vector: bytes  # little-endian float32


def key(task: str, text: str) -> bytes:
    return hashlib.sha256(f"{task}\n{text}".encode(errors="replace")).digest()


def find(store: Store, model: str, keys: Iterable[bytes]) -> dict[bytes, Entry]:
    found = {}
    if os.path.exists(store.path(FILE)):
        with _opened(store) as db:
            query = "SELECT tokens, vector FROM vectors WHERE model = ? AND key = ?"
            found = {each: Entry(*row) for each in keys for row in db.execute(query, (model, each))}
    return found


def has_all(store: Store, model: str, keys: Iterable[bytes]) -> bool:
    with _opened(store) as db:
        query = "SELECT 1 FROM vectors WHERE model = ? AND key = ?"
        if all(db.execute(query, (model, each)).fetchone() for each in keys):
            return True
    return False


def held(store: Store, model: str) -> set[bytes]:
    found = set()
    if os.path.exists(store.path(FILE)):
        with _opened(store) as db:
            found = {each for (each,) in db.execute("SELECT key FROM vectors WHERE model = ?", (model,))}
    return found


def keep(store: Store, model: str, kind: str, entries: dict[bytes, Entry]) -> None:
    """A query is often a prompt, so its vector lasts no longer than the prompt log."""
    if kind == "query" and not store.config.logs_prompts:
        return
    rows = [(model, each, kind, date.today().isoformat(), *entry) for each, entry in entries.items()]
    with _opened(store) as db, sqlite.transaction(db):
        db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?, ?, ?)", rows)


def expire(store: Store) -> None:
    if os.path.exists(store.path(FILE)):
        oldest = times.local_day(sure_time(store.local.db)) - timedelta(days=min(store.config.prompt_days, _QUERY_DAYS))
        with _opened(store) as db:
            db.execute("DELETE FROM vectors WHERE kind = 'query' AND day <= ?", (oldest.isoformat(),))


def drop_model(store: Store, model: str) -> None:
    with _opened(store) as db:
        db.execute("DELETE FROM vectors WHERE model = ?", (model,))


def keep_only(store: Store, documents: Iterable[str]) -> None:
    """Drop every query, and every document but these, leaving no trace on disk."""
    if not os.path.exists(store.path(FILE)):
        return
    wanted = {key("document", text) for text in documents}
    with _opened(store) as db:
        db.create_function("is_wanted", 1, wanted.__contains__)
        db.execute("DELETE FROM vectors WHERE kind != 'probe' AND NOT is_wanted(key)")
        sqlite.compact(db)


@contextmanager
def _opened(store: Store) -> Iterator[sqlite3.Connection]:
    """A damaged file is deleted, and what was being done with it is skipped: it costs money, but loses nothing."""
    path = store.path(FILE)
    try:
        db = _connect(store, path)
    except sqlite3.Error as error:
        _discard_if_damaged(store, error)
        db = _connect(store, path)
    try:
        with closing(db):
            yield db
    except sqlite3.Error as error:
        _discard_if_damaged(store, error)


def _connect(store: Store, path: str) -> sqlite3.Connection:
    db = sqlite.connect(path, store.patience, writable=store.writable, durable=True)
    try:
        sqlite.run_script(db, _SCHEMA)
    except sqlite3.Error:
        db.close()
        raise
    return db


def _discard_if_damaged(store: Store, error: sqlite3.Error) -> None:
    if not (sqlite.is_damage(error) and store.writable):
        raise error
    for suffix in reversed(sqlite.SIDE_FILES):
        files.remove(store.path(FILE + suffix))
