"""How old things are, for whatever erases by age. A leap of the clock counts only once it has lasted a day."""

import sqlite3
from contextlib import suppress
from datetime import timedelta

from longmemo.core import times
from longmemo.store.local import Local
from longmemo.store.sqlite import transaction

_KEY = "time seen"
_DAY, _LEAP = timedelta(days=1), timedelta(days=4)  # A long weekend is no leap.
_DATED = ("prompts", "operations", "sessions", "injections", "notices", "snapshots", "uses", "came_up")
_OLDEST = """SELECT min(time) FROM (SELECT min(time) AS time FROM prompts UNION SELECT min(time) FROM operations
             UNION SELECT min(time) FROM snapshots UNION SELECT min(retired) FROM generations)"""
_NEWEST = """SELECT max(time) FROM (SELECT max(time) AS time FROM prompts UNION SELECT max(time) FROM operations
             UNION SELECT max(time) FROM sessions UNION SELECT ?)"""


def ago(db: sqlite3.Connection, span: timedelta) -> str:
    """What lies before this is surely older than `span`. `db` is local.db."""
    return times.shifted(reached(db), -span) if span else "~"


def reached(db: sqlite3.Connection) -> str:
    """The present, or after a leap the last time that a run on a later day has borne out."""
    now, saved = times.now(), Local(db).get(_KEY)
    sure, seen = saved or (oldest := db.execute(_OLDEST).fetchone()[0] or now, max(oldest, now))
    if now < (sure if _is_leap(sure, seen) else seen):
        return now  # A clock that is behind erases nothing early.
    if now >= times.shifted(seen, _DAY):
        sure, seen = seen, now
    with suppress(sqlite3.OperationalError):  # It is read-only or busy, and the next run will do.
        if db.execute(_NEWEST, (seen,)).fetchone()[0] > times.shifted(now, _DAY):
            _bring_back(db, now)
        if [sure, min(seen, now)] != saved:
            Local(db).put(_KEY, [sure, min(seen, now)])
    return sure if _is_leap(sure, now) else now


def _is_leap(earlier: str, later: str) -> bool:
    return later > times.shifted(earlier, _LEAP)


def _bring_back(db: sqlite3.Connection, now: str) -> None:
    """What a wrong clock dated would stay the newest, and never expire. It keeps its order."""
    latest = max(db.execute(f"SELECT max(time) FROM {table}").fetchone()[0] or now for table in _DATED)
    (seconds,) = db.execute("SELECT strftime('%s', ?) - strftime('%s', ?) - 1", (now, latest)).fetchone()
    with transaction(db):
        for table, column in (*((table, "time") for table in _DATED), ("injections", "prompt")):
            moved = f"max(strftime('%Y-%m-%dT%H:%M:%fZ', {column}, '{seconds} seconds'), ?2)"
            query = f"UPDATE OR IGNORE {table} SET {column} = {moved} WHERE {column} > ?1"
            db.execute(query, (times.shifted(now, _DAY), times.shifted(now, -_DAY)))
