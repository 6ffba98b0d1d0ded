"""Snapshots: what a context held when it neared its window. They stay on this machine, in local.db."""

import json
import os
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from longmemo.core import files, times
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.events import Event, digest
from longmemo.core.memory import SHORT_ID
from longmemo.store.local import surely_ago
from longmemo.store.sqlite import transaction
from longmemo.store.store import Store
from longmemo.text.traces import Traces

MAX_BYTES = 1_000_000
PER_SOURCE, PER_SCOPE, ALL_BYTES = 3, 20, 50_000_000
_FIELDS = ("id", "scope", "time", "source", "session", "level", "tokens", "bytes")
_NEWEST = "ORDER BY time DESC, rowid DESC"


def save(
    store: Store, scope: str, source: str, session: str | None, level: str, tokens: int, content: dict[str, Any]
) -> dict[str, Any]:
    """`content` is redacted already. The same content is one snapshot."""
    db, text = store.local.db, json.dumps(content, ensure_ascii=False)
    row = (digest(scope, text)[: 2 * SHORT_ID], scope, times.now(), source, session, level, tokens, len(text.encode()))
    expire(store)
    with transaction(db):
        db.execute(
            """INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET time = excluded.time, level = excluded.level, tokens = excluded.tokens""",
            (*row, text),
        )
        # One busy session must not push out the snapshots of all the others.
        for measure, among, most in (
            ("count(*)", "PARTITION BY scope, source, session", PER_SOURCE),
            ("count(*)", "PARTITION BY scope", PER_SCOPE),
            ("sum(bytes)", "", ALL_BYTES),
        ):
            ranked = f"SELECT id, {measure} OVER ({among} {_NEWEST}) AS so_far FROM snapshots"
            db.execute(f"DELETE FROM snapshots WHERE id IN (SELECT id FROM ({ranked}) WHERE so_far > ?)", (most,))
    return dict(zip(_FIELDS, row, strict=True))


def listed(store: Store, scope: str) -> list[dict[str, Any]]:
    query = f"SELECT {', '.join(_FIELDS)} FROM snapshots WHERE scope = ? AND time >= ? {_NEWEST}"
    return [dict(zip(_FIELDS, row, strict=True)) for row in store.local.db.execute(query, (scope, _oldest(store)))]


def load(store: Store, scope: str, prefix: str | None) -> dict[str, Any]:
    """With no id, the newest."""
    found = [one for one in listed(store, scope) if one["id"].startswith((prefix or "").strip().lower())]
    if prefix and len(found) > 1:
        raise UsageError(f"{len(found)} snapshots have ids that start with {prefix}. Give more of the id.")
    row = found and store.local.db.execute("SELECT content FROM snapshots WHERE id = ?", (found[0]["id"],)).fetchone()
    if not row:
        missing = f"no snapshot {prefix[:40]!r}" if prefix else "no snapshot yet"
        raise LongMemoError(f"This scope has {missing}. `longmemo snapshot list` shows those that `heartbeat` made.")
    return found[0] | dict(json.loads(row[0]))


def write_files(folder: str, texts: dict[str, str]) -> None:
    """Into a new or empty folder. An old view put over the current one would be taken for an edit."""
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise UsageError(f"{folder} is in the way. Name a new or empty folder for the snapshot's files.")
    for name, text in texts.items():
        path = os.path.join(folder, *(part for part in name.split("/") if part != ".."))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.replace(path, f"{text}\n".encode())


def expire(store: Store) -> int:
    """They hold prompts, so they last no longer than the prompt log."""
    return store.local.db.execute("DELETE FROM snapshots WHERE time < ?", (_oldest(store),)).rowcount


def drop_since(store: Store, session: str, time: str) -> None:
    store.local.db.execute("DELETE FROM snapshots WHERE session = ? AND time >= ?", (session, time))


def scrub(store: Store, victims: list[Event]) -> int:
    """Delete, in any scope, each snapshot that holds their text or the session that they came from."""
    db, traces = store.local.db, Traces.of(victims)
    sessions = {(victim.body["scope"], victim.body.get("session")) for victim in victims}
    doomed = [
        (id,)
        for id, scope, session, content in db.execute("SELECT id, scope, session, content FROM snapshots")
        if (session and (scope, session) in sessions) or traces.within("\n".join(_texts(json.loads(content))))
    ]
    db.executemany("DELETE FROM snapshots WHERE id = ?", doomed)
    return len(doomed)


def _oldest(store: Store) -> str:
    return surely_ago(store.local.db, timedelta(min(store.config.prompt_days, 10_000)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value.replace("\\n", "\n").replace("\\t", "\t")  # A call's arguments are JSON within the JSON.
    elif isinstance(value, dict | list):
        for held in value.values() if isinstance(value, dict) else value:
            yield from _texts(held)
