"""Keeping the logs of sessions small: old days become summaries, and what nobody will ask for expires."""

import json
import sqlite3
from datetime import timedelta
from itertools import groupby

from longmemo.core import times
from longmemo.sessions.work import AUTOMATIC, Work
from longmemo.store import ages, sessions
from longmemo.store.session_log import TIERS
from longmemo.store.sessions import Operation
from longmemo.store.sqlite import transaction
from longmemo.store.store import Store
from longmemo.text.labels import one_line

_COMPACTED_AFTER, _PERIPHERAL_FOR, _IDLE_FOR = timedelta(days=30), timedelta(days=7), timedelta(days=90)
_COMPACTED = (*TIERS["working"], *TIERS["peripheral"], "start", "turn", "reply", "delegation", "next")
_IN_SCOPE = "coalesce(scope = ?, 1)"


def compact_logs(store: Store, *, dry_run: bool = False, scope: str | None = None) -> dict[str, int]:
    """Each session's day becomes one summary. Core operations, and summaries that someone wrote, stay as they are."""
    db, made = store.local.db, {"summaries": 0, "operations": 0}
    before = times.start_of(times.local_day(ages.ago(db, _COMPACTED_AFTER)))
    query = f"SELECT DISTINCT session, scope FROM operations WHERE type IN {_COMPACTED} AND time < ? AND {_IN_SCOPE}"
    for session, its_scope in db.execute(query, (before, scope)).fetchall():
        with transaction(db, keep=not dry_run):  # One session at a time, so that no hook waits for long.
            _compact(db, session, its_scope, before, made)
    return made


def expire_logs(store: Store, *, dry_run: bool = False, scope: str | None = None) -> dict[str, int]:
    """Delete old prompts and peripheral operations, and idle sessions that have no core operation."""
    db, days = store.local.db, store.config.prompt_days
    with_prompts, before = sessions.expiring(days, db)
    idle = f"""SELECT id FROM sessions s WHERE time <= ? AND {_IN_SCOPE} AND NOT EXISTS
               (SELECT 1 FROM operations WHERE session = s.id AND +type IN {TIERS["core"]})"""
    with transaction(db, keep=not dry_run):
        gone = json.dumps([id for (id,) in db.execute(idle, (ages.ago(db, _IDLE_FOR), scope))])
        among = "IN (SELECT value FROM json_each(?))"

        def delete(table: str, condition: str, value: str) -> int:
            return db.execute(f"DELETE FROM {table} WHERE {condition} AND {_IN_SCOPE}", (value, scope)).rowcount

        counts = {
            "prompts": delete("prompts", "time <= ?", ages.ago(db, timedelta(days))),
            "operations": delete("operations", with_prompts, before)
            + delete("operations", f"type IN {TIERS['peripheral']} AND time <= ?", ages.ago(db, _PERIPHERAL_FOR))
            + delete("operations", f"session {among}", gone),
            "sessions": delete("sessions", f"id {among}", gone),
        }
        delete("injections", "time <= ?", ages.ago(db, _IDLE_FOR))
        db.execute(
            """DELETE FROM injected WHERE substr(context, 1, instr(context, char(10)) - 1)
               NOT IN (SELECT id FROM sessions WHERE time > ?)""",
            (ages.ago(db, _IDLE_FOR),),
        )
    return counts


def _compact(db: sqlite3.Connection, session: str, scope: str, before: str, made: dict[str, int]) -> None:
    rows = db.execute(
        """SELECT id, time, type, text, detail FROM operations
           WHERE session = ? AND scope = ? AND +time < ? ORDER BY time, id""",
        (session, scope, before),
    ).fetchall()
    work = Work()
    for _, of_a_day in groupby(map(Operation._make, rows), lambda row: times.local_day(row.time)):
        day = list(of_a_day)
        for row in day:
            work.add(row)
        going = [row for row in day if row.type in _COMPACTED or (row.type, row.detail) == ("summary", AUTOMATIC)]
        thoughts = [one_line(row.text, 300) for row in going if row.type == "reasoning"][-5:]
        text = "; ".join([*[*work.reports][-12:], *thoughts, *[*work.files][-30:], *[*work.commands][-10:]])
        digest = work.digest()
        if going and work.began:
            row_of_day = (session, scope, day[-1].time, text, digest)
            db.execute("INSERT INTO operations VALUES (NULL, ?, ?, ?, 'digest', ?, ?)", row_of_day)
            made["summaries"] += 1
        db.executemany("DELETE FROM operations WHERE id = ?", [(row.id,) for row in going])
        made["operations"] += len(going)
