"""What the Tab key offers. It only reads, and where it cannot, it offers nothing."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

from longmemo.core.errors import LongMemoError
from longmemo.core.memory import GLOBAL_SCOPE, SHORT_ID
from longmemo.store import memories
from longmemo.store.store import Store

_MOST = 50


def among(choices: Iterable[str]) -> Callable[[], list[str]]:
    return lambda: list(choices)


def ids(incomplete: str) -> list[tuple[str, str]]:
    rows = _read(
        lambda db: memories.rows(db, prefix=incomplete, hidden=False, order=memories.LAST_INDEXED, limit=_MOST)
    )
    width = SHORT_ID if len(incomplete) <= SHORT_ID else None
    # zsh evaluates a description, and a memory may be anyone's: only its words go there.
    return [(row.id[:width], " ".join(re.findall(r"\w+", f"{row.kind} {row.field('text')[:50]}"))) for row in rows]


def scopes(incomplete: str) -> list[str]:
    def in_use(db: sqlite3.Connection) -> list[str]:
        like = (scope for scope in memories.scopes(db) if scope.startswith(incomplete))
        return [scope for scope in like if memories.exists(db, scope=scope, hidden=False)][:_MOST]

    found = {GLOBAL_SCOPE, *_read(in_use)}
    return sorted(scope for scope in found if re.fullmatch(r"[\w:.@-]+", scope))


def _read(find: Callable[[sqlite3.Connection], Iterable[Any]]) -> list[Any]:
    try:
        with closing(Store.open(".")) as store:
            return [*find(store.db)]
    except (LongMemoError, OSError, sqlite3.Error):
        return []
