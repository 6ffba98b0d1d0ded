"""What local.db holds that nothing can rebuild, as backups keep it: spending, use, and the log of sessions.

A conversation's own words (prompts, replies and snapshots) are meant to expire, and are in no backup.
"""

import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from longmemo.core import files
from longmemo.store import ledger
from longmemo.store.session_log import TIERS
from longmemo.store.sqlite import transaction
from longmemo.store.store import Store

Copy = dict[str, list[Any]]

_NAME = "local.json"
_COLUMNS = {
    "sessions": ("id", "agent", "scope", "worktree", "time", "project"),
    "operations": ("session", "scope", "time", "type", "text", "detail"),
    "uses": ("memory", "count", "time"),
    "came_up": ("memory", "time"),
    "savings": ("day", "strategy", "units", "nanos"),
    "compressions": ("key", "scope", "time", "saved"),
}
_LASTING = (*TIERS["core"], "start", "reasoning", "next", "summary", "digest")


def take(store: Store) -> Copy:
    db, copy = store.local.db, Copy()
    for table, columns in _COLUMNS.items():
        which = (
            f"WHERE type IN {_LASTING} AND {store.config.logs_prompts:d} ORDER BY id" if table == "operations" else ""
        )
        copy[table] = db.execute(f"SELECT {', '.join(columns)} FROM {table} {which}").fetchall()
    return copy | {"spending": ledger.sums(db)}


def merge(db: sqlite3.Connection, copy: Copy) -> None:
    """Add the rows that are not there."""
    with transaction(db):
        for table, columns in _COLUMNS.items():
            listed, values = ", ".join(columns), ", ".join(f"?{n}" for n in range(1, len(columns) + 1))
            is_new = f"NOT EXISTS (SELECT 1 FROM {table} WHERE ({listed}) IS ({values}))"
            db.executemany(
                f"INSERT OR IGNORE INTO {table} ({listed}) SELECT {values} WHERE {is_new}", copy.get(table, [])
            )
        ledger.make_up(db, copy.get("spending", []))


def without(copy: Copy, is_gone: Callable[[str, str], bool]) -> Copy:
    """Less the operations whose scope and text `is_gone` picks."""
    return copy | {
        "operations": [row for row in copy.get("operations", []) if not is_gone(row[1], f"{row[4]} {row[5] or ''}")]
    }


def read(folder: str) -> Copy:
    """Empty if there is none, or it is damaged."""
    with suppress(ValueError, TypeError):
        return dict(json.loads(files.read_text(os.path.join(folder, _NAME))))
    return {}


def write(folder: str, copy: Copy) -> None:
    path, data = os.path.join(folder, _NAME), json.dumps(copy, ensure_ascii=False).encode()
    if data != files.read_bytes(path):
        files.replace(path, data, durable=True)
