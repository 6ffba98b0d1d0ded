"""What else says what a purged memory said: its other versions, and the conversation that it came from."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from longmemo.core import times
from longmemo.core.events import Event
from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE
from longmemo.core.terms import terms
from longmemo.core.traces import Traces, text_of
from longmemo.store import index, memories, months, session_log, tombstones
from longmemo.store.sqlite import transaction
from longmemo.store.store import Store

_HOOK_TIME = timedelta(seconds=30)  # A hook logs a prompt just after it has stored what the prompt stated.
_TURN_TIME = timedelta(hours=1)
_SHARE_OF_TERMS = 0.5
_ORIGINS = "purged origins"
_FROM_TRAILER = "json_extract(m.body, '$.source') = 'trailer'"


class Echoes(NamedTuple):
    going: list[str]
    current: list[str]  # Memories in their own right that have the same words. Only their owner's word purges them.


class _Turn(NamedTuple):
    prompt: int
    session: str
    scope: str
    start: str
    end: str


def echoes(store: Store, victims: list[Event]) -> Echoes:
    """Twins, ended versions with the same words, copies of a task, and captured replies that repeat it."""
    from longmemo.capture.extraction.summaries import summaries_of

    db, going, current = store.db, set[str](), set[str]()
    for scope, among in _by_scope(victims).items():
        wordings = {index.wording(text_of(victim)) for victim in among} - {""}
        going |= {twin for victim in among for twin in index.twins(db, victim.id)}
        going |= {merged for victim in among for merged in memories.merged_with(db, victim.id)}
        going.update(summaries_of(store, among))
        quoted = Traces(map(text_of, among), whole=True)
        turns = [(turn, set(terms(text_of(victim)))) for victim in among for turn in _turn_of(store.local.db, victim)]
        for memory_id, text, ended, overheard, session, recorded in db.execute(
            """SELECT id, json_extract(body, '$.text'),
                      hidden OR EXISTS (SELECT 1 FROM ends WHERE memory = seq AND branch IS NULL),
                      kind = 'episode' AND NOT confirmed, session, recorded FROM memories WHERE scope = ?""",
            (scope,),
        ):
            if overheard and (quoted.within(text) or _answers(turns, session, recorded, text)):
                going.add(memory_id)
            elif index.wording(text) in wordings:
                (going if ended else current).add(memory_id)
        tasks = {index.wording(text_of(victim)) for victim in among if victim.type == "state"}
        items = db.execute("SELECT id, text FROM state WHERE scope = ?", (scope,))
        going |= {item_id for item_id, text in items if index.wording(text) in tasks}
    known = {victim.id for victim in victims}
    # A folded twin is hidden, but has not ended: it shares the fate of the one that stands for it.
    going -= {twin for memory_id in current - going for twin in index.twins(db, memory_id)}
    return Echoes(sorted(going - known), sorted(current - going - known))


def late_twins(store: Store, victims: list[Event]) -> list[str]:
    """What another clone imported from the same place before a purge here, and has only now sent."""
    before = store.local.get(_ORIGINS, {})
    query = "SELECT origin FROM memories WHERE origin IS NOT NULL AND id IN (SELECT value FROM json_each(?))"
    now = times.now()
    places = {key: now for victim in victims for key in tombstones.places_of(victim.body)}
    origins = before | places | {origin: now for (origin,) in store.db.execute(query, (_ids(victims),))}
    if origins != before:
        store.local.put(_ORIGINS, origins)
    # Someone may import a record again on purpose, but nobody chooses to read a trailer.
    query = f"""SELECT m.id FROM json_each(?) j CROSS JOIN memories m ON m.origin = j.key
                WHERE m.recorded <= j.value OR {_FROM_TRAILER}"""
    return [twin for (twin,) in store.db.execute(query, (json.dumps(origins),))]


def reread_trailers(store: Store) -> list[str]:
    """What this clone made of a trailer before it heard that a teammate had purged that one."""
    db, purged = store.db, tombstones.purged_trailers(store.db)
    made = (
        db.execute(f"SELECT id FROM memories m WHERE origin NOT NULL AND {_FROM_TRAILER}").fetchall() if purged else ()
    )
    return [found for (found,) in made if not purged.isdisjoint(tombstones.trailers_of(db, found))]


def clear_logs(store: Store, victims: list[Event]) -> None:
    """Delete the prompts and operations that hold their text, and the turn that each came from."""
    from longmemo.upkeep.compression import snapshots

    db = store.local.db
    snapshots.scrub(store, victims)
    months.scrub(db, [victim.id for victim in victims])
    for scope, among in _by_scope(victims).items():
        traces = Traces.of(among)
        turns = [turn for victim in among for turn in _turn_of(db, victim)]
        # A command that writes to another scope is logged in the default one.
        prompts = db.execute("SELECT id, text FROM prompts WHERE scope IN (?, ?)", (scope, REPO_SCOPE))
        doomed_prompts = [(number,) for number, text in prompts if traces.within(text)]
        operations = db.execute(
            "SELECT id, text || ' ' || coalesce(detail, '') FROM operations WHERE scope IN (?, ?)", (scope, REPO_SCOPE)
        )
        doomed_operations = [(number,) for number, text in operations if traces.within(text)]
        with transaction(db):
            db.executemany("DELETE FROM prompts WHERE id = ?", doomed_prompts + [turn[:1] for turn in turns])
            db.executemany("DELETE FROM operations WHERE id = ?", doomed_operations)
            db.executemany(
                "DELETE FROM operations WHERE session = ? AND scope = ? AND time >= ? AND time < ?",
                [turn[1:] for turn in turns],
            )
            for turn in turns:
                session_log.clear_summaries(db, turn.session, turn.start)
    db.execute("DELETE FROM uses WHERE memory IN (SELECT value FROM json_each(?))", (_ids(victims),))


def clear_scope_logs(store: Store, scope: str) -> None:
    from longmemo.upkeep.compression import snapshots

    db = store.local.db
    snapshots.clear_scope(store, scope)
    with transaction(db):
        months.scrub_scope(db, scope)
        for table in ("prompts", "operations", "injections", "unsummarized", "compressions", "concerns"):
            db.execute(f"DELETE FROM {table} WHERE scope = ?", (scope,))
        # A paused session stays, or it would start to record again.
        db.execute("DELETE FROM sessions WHERE scope = ? AND NOT paused AND NOT muted", (scope,))


def _turn_of(db: sqlite3.Connection, victim: Event) -> Iterator[_Turn]:
    """The turn in which a prompt stated it, or in which an agent stored it in other words."""
    body = victim.body
    if victim.type not in ("remember", "state") or "origin" in body:
        return
    scope = REPO_SCOPE if body["scope"] == GLOBAL_SCOPE else body["scope"]
    logged = "SELECT id, session, time, text FROM prompts WHERE scope = ? AND coalesce(session = ?, 1) AND"
    where = (scope, body.get("session"))
    source = str(body.get("source"))
    if victim.type == "remember" and (source == "prompt" or source.startswith("turn:")) and "session" in body:
        stated = (*where, body["at"], _shifted(body["at"], _HOOK_TIME))
        row = db.execute(f"{logged} time BETWEEN ? AND ? ORDER BY time LIMIT 1", stated).fetchone()
    else:
        before = (*where, _shifted(body["time"], -_TURN_TIME), body["time"])
        row = db.execute(f"{logged} time BETWEEN ? AND ? ORDER BY time DESC LIMIT 1", before).fetchone()
        row = row if row and _is_mostly_in(set(terms(text_of(victim))), row[3]) else None
    if row:
        number, session, start, _ = row
        (end,) = db.execute("SELECT min(time) FROM prompts WHERE session = ? AND id > ?", (session, number)).fetchone()
        yield _Turn(number, session, scope, start, min(end or "~", _shifted(start, _TURN_TIME)))


def _answers(turns: list[tuple[_Turn, set[str]]], session: str | None, recorded: str, text: str) -> bool:
    during = (said for turn, said in turns if turn.session == session and turn.start <= recorded < turn.end)
    return any(not said.isdisjoint(terms(text)) for said in during)


def _is_mostly_in(said: set[str], text: str) -> bool:
    return len(said.intersection(terms(text))) >= max(_SHARE_OF_TERMS * len(said), 1)


def _by_scope(victims: Iterable[Event]) -> dict[str, list[Event]]:
    found = defaultdict(list)
    for victim in victims:
        found[victim.body["scope"]].append(victim)
    return found


def _shifted(stamp: str, by: timedelta) -> str:
    return times.stamp(datetime.fromisoformat(stamp) + by)


def _ids(victims: list[Event]) -> str:
    return json.dumps([victim.id for victim in victims])
