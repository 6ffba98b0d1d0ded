"""Which events may leave this machine."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from longmemo.core.events import Event
from longmemo.store import index, tombstones
from longmemo.store.store import Store

# Once its target is purged, one of these says nothing that anybody needs.
_MOOT_WHEN_PURGED = ("reinforce", "link", "confirm", "landed", "forget")


class Outgoing(NamedTuple):
    events: list[Event]
    unconfirmed: list[Event]  # Captured or suspect memories that wait for `review`.
    bridges: list[Event]  # Those among `events` that are not in the journal yet.
    suspects: list[str]


def outgoing(store: Store, there: Set[str], purged: Set[str], arriving: Iterable[Event] = ()) -> Outgoing:
    """What a remote that has the events `there` lacks and may have. `arriving` is what a dry run did not take in."""
    with store.lock():
        store.refresh()
        rows = store.db.execute("SELECT id, offset FROM events WHERE shared ORDER BY offset").fetchall()
        lacking = [*store.journal.fetch(offset for id, offset in rows if id not in there and id not in purged)]
    db, auto_share = store.db, store.config.auto_share
    suspects = _suspects(store, there, arriving)

    def is_personal(event_id: str) -> bool:
        return db.execute("SELECT 1 FROM events WHERE id = ? AND NOT shared", (event_id,)).fetchone() is not None

    staying, unconfirmed = set(), []
    named_by: dict[str, list[str]] = defaultdict(list)
    for event in lacking:
        if event.type == "remember":
            twins = index.twins(db, event.id)
            said = _said_of(db, twins)
            if "forget" in said and there.isdisjoint(twins):
                staying.add(event.id)
            elif event.id in suspects or (event.body.get("captured") and "confirm" not in said and not auto_share):
                staying.add(event.id)
                unconfirmed += [event] * (event.id not in suspects or _is_current(db, event.id))
        elif event.type != "purge":  # A tombstone always leaves: nobody knows who else has a copy.
            for named in event.named_ids():
                named_by[named].append(event.id)
                if is_personal(named) or (named in purged and event.type in _MOOT_WHEN_PURGED):
                    staying.add(event.id)
    queue = list(staying)
    while queue:
        more = set(named_by.pop(queue.pop(), ())) - staying
        staying |= more
        queue += more

    leaving = [event for event in lacking if event.id not in staying]
    public = (there | {event.id for event in leaving}) - purged
    bridges = [*_bridges(store, public)]
    waiting = [event.id for event in unconfirmed if event.id in suspects]
    return Outgoing(leaving + bridges, unconfirmed, bridges, waiting)


def _suspects(store: Store, there: Set[str], arriving: Iterable[Event]) -> set[str]:
    """Documents, and their later versions, that may say what a teammate purged from the same path.

    Only a clone that held the purged wording can tell. In any other, a person must.
    """
    db, held = store.db, tombstones.purged_here(store)
    stones = [json.loads(body) for (body,) in db.execute("SELECT body FROM marks WHERE type = 'purge'")]
    stones += [event.body for event in arriving if event.type == "purge"]
    unseen = [stone for stone in stones if stone["target"] not in held and not index.has_event(db, stone["target"])]
    places = {key for stone in unseen for key in stone.get("trailers", ())}
    query = "SELECT id, scope, document FROM memories WHERE document NOT NULL AND privacy = 'team'"
    queue = [
        memory_id
        for memory_id, scope, document in (db.execute(query) if places else ())
        if not places.isdisjoint(tombstones.places_of({"scope": scope, "document": document}))
    ]
    kept = """SELECT 1 FROM marks m, json_each(m.body, '$.settles') j
              WHERE m.target = ? AND m.type = 'confirm' AND j.value = ?"""
    later = "SELECT other FROM marks WHERE target = ? AND type = 'supersede'"
    found: set[str] = set()
    while queue:
        memory_id = queue.pop()
        is_new = memory_id not in found and there.isdisjoint(index.twins(db, memory_id))
        if is_new and not db.execute(kept, (memory_id, tombstones.SUSPECT)).fetchone():
            found.add(memory_id)
            queue += [successor for (successor,) in db.execute(later, (memory_id,))]
    return found


def _is_current(db: sqlite3.Connection, memory_id: str) -> bool:
    return db.execute("SELECT 1 FROM marks WHERE target = ? AND type = 'supersede'", (memory_id,)).fetchone() is None


def _said_of(db: sqlite3.Connection, ids: list[str]) -> set[str]:
    query = "SELECT type FROM marks WHERE target IN (SELECT value FROM json_each(?))"
    return {type for (type,) in db.execute(query, (json.dumps(ids),))}


def _bridges(store: Store, public: Set[str]) -> Iterator[Event]:
    """Where a version between two shared ones stays behind, the team must still hear that the older one ended."""
    successors: dict[str, dict[str, tuple[str, str, str | None]]] = defaultdict(dict)
    for old, new, *end in store.db.execute(
        """SELECT m.id, e.successor, m.scope, e.at, e.branch FROM ends e JOIN memories m ON m.seq = e.memory
           WHERE e.successor IS NOT NULL"""
    ):
        successors[old][new] = tuple(end)
    for old in sorted(successors.keys() & public):
        seen = {old, *successors[old]}
        queue = [new for new in successors[old] if new not in public]
        while queue:
            for new, (scope, at, branch) in successors.get(queue.pop(), {}).items():
                if new not in seen and new in public:
                    yield store.event("supersede", scope, "team", target=old, by=new, at=at, branch=branch)
                elif new not in seen:
                    queue.append(new)
                seen.add(new)
