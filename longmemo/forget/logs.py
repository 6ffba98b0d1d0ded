"""Taking what is forgotten or purged out of local.db: prompts, operations, summaries and snapshots."""

import json
import sqlite3
from collections.abc import Iterator

from longmemo.core.events import Event
from longmemo.core.memory import REPO_SCOPE
from longmemo.forget.provenance import Retellings, by_scope
from longmemo.store import months, session_log
from longmemo.store.sqlite import transaction
from longmemo.store.store import Store


def forget_in_logs(store: Store, victims: list[Event]) -> None:
    """Delete the rows that would give their text back. The rest of the work of those turns stays on record."""
    _clear(store, victims, whole_turns=False)


def clear_logs(store: Store, victims: list[Event]) -> None:
    """For a purge: also all of the turn that each came from, and whatever was counted about them."""
    db, ids = store.local.db, [victim.id for victim in victims]
    _clear(store, victims, whole_turns=True)
    months.scrub(db, ids)
    db.execute("DELETE FROM uses WHERE memory IN (SELECT value FROM json_each(?))", (json.dumps(ids),))


def clear_scope_logs(store: Store, scope: str) -> None:
    db = store.local.db
    with transaction(db):
        months.scrub_scope(db, scope)
        for table in ("prompts", "operations", "injections", "unsummarized", "snapshots", "compressions"):
            db.execute(f"DELETE FROM {table} WHERE scope = ?", (scope,))
        # A paused session stays, or it would start to record again.
        db.execute("DELETE FROM sessions WHERE scope = ? AND NOT paused AND NOT muted", (scope,))


def _clear(store: Store, victims: list[Event], whole_turns: bool) -> None:
    from longmemo.compression import snapshots

    db = store.local.db
    snapshots.scrub(store, victims)
    for scope, among in by_scope(victims).items():
        retold = Retellings(db, among)
        turns = [turn for turn, _ in retold.turns if turn.prompt]
        scopes = (scope, REPO_SCOPE)  # A command that writes to another scope is logged in the default one.
        rows = db.execute("SELECT id, text FROM prompts WHERE scope IN (?, ?)", scopes)
        prompts = [(id,) for id, text in rows if retold.traces.within(text)] + [(turn.prompt,) for turn in turns]
        operations = [(id,) for id in _operations(db, scopes, retold)]
        with transaction(db):
            db.executemany("DELETE FROM prompts WHERE id = ?", prompts)
            db.executemany("DELETE FROM operations WHERE id = ?", operations)
            for turn in turns if whole_turns else ():
                db.execute(
                    "DELETE FROM operations WHERE session = ? AND scope = ? AND time >= ? AND time < ?", turn[1:]
                )
                session_log.clear_summaries(db, turn.session, turn.start)


def _operations(db: sqlite3.Connection, scopes: tuple[str, str], retold: Retellings) -> Iterator[int]:
    query = "SELECT id, type, session, time, text, detail FROM operations WHERE scope IN (?, ?) ORDER BY id"
    answered: set[str] = set()  # The sessions whose latest reply goes.
    for id, type, session, time, text, detail in db.execute(query, scopes).fetchall():
        goes = _gives_back(retold, type, session, time, f"{text} {detail or ''}")
        if type == "reply":
            (answered.add if goes else answered.discard)(session)
        # A bare "done" takes its words from the reply before it.
        if goes or (type == "milestone" and session in answered and retold.in_summary(session, time, text)):
            yield id


def _gives_back(retold: Retellings, type: str, session: str, time: str, text: str) -> bool:
    if type == "turn":  # Its mark is our word, not the user's.
        return False
    if type in ("summary", "digest"):
        return retold.in_summary(session, time, text)
    return retold.traces.within(text) or (type in ("reply", "next") and retold.in_reply(session, time, text))
