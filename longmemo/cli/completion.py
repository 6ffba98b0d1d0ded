"""What the Tab key offers. It only reads, and where it cannot, it offers nothing."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

from longmemo.core.errors import LongMemoError
from longmemo.core.memory import GLOBAL_SCOPE, SHORT_ID

_MOST = 50


def among(choices: Iterable[str]) -> Callable[[], list[str]]:
    return lambda: list(choices)


def ids(incomplete: str) -> list[tuple[str, str]]:
    query = """SELECT id, kind || ' ' || substr(json_extract(body, '$.text'), 1, 50) FROM memories
               WHERE id >= ?1 AND id < ?1 || 'g' AND NOT hidden ORDER BY seq DESC LIMIT ?2"""
    # zsh evaluates a description, and a memory may be anyone's: only its words go there.
    return [
        (id[:SHORT_ID] if len(incomplete) <= SHORT_ID else id, " ".join(re.findall(r"\w+", text or "")))
        for id, text in _rows(query, incomplete, _MOST)
    ]


def scopes(incomplete: str) -> list[str]:
    query = "SELECT DISTINCT scope FROM memories WHERE instr(scope, ?) = 1 AND NOT hidden LIMIT ?"
    found = {GLOBAL_SCOPE, *(scope for (scope,) in _rows(query, incomplete, _MOST))}
    return sorted(scope for scope in found if re.fullmatch(r"[\w:.@-]+", scope))


def _rows(query: str, *values: object) -> list[Any]:
    from longmemo.store.store import Store

    try:
        store = Store.open(".")
        try:
            return store.db.execute(query, values).fetchall()
        finally:
            store.close()
    except (LongMemoError, OSError, sqlite3.Error):
        return []
