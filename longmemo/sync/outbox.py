"""The one rule of what may leave this machine: by sync, in the refs that a push can send, or as a vector."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from longmemo.core.events import Event, is_id
from longmemo.store import index, memories, tombstones
from longmemo.store.store import Store
from longmemo.sync.audience import Audience
from longmemo.sync.suspects import suspects
from longmemo.write.remember import is_by

UNCONFIRMED, UNPUSHED, OUTSIDE = "unconfirmed", "unpushed", "outside"
# These wait for nothing: it was forgotten, it was replaced by what stays behind, or it names what does.
WITHDRAWN = "withdrawn"
# Once its target is purged, one of these says nothing that anybody needs.
_MOOT_WHEN_PURGED = ("reinforce", "link", "confirm", "landed", "forget")


class Verdict(NamedTuple):
    staying: dict[str, str]  # The team events that must not go to this audience, and why.
    ends: list[Event]  # Not in the journal yet: they tell that a shared memory ended, where its successor cannot.


class _End(NamedTuple):
    successor: str | None  # None if it was purged.
    scope: str
    at: str
    branch: str | None
    is_final: bool  # It is not limited to one of the branches on which the memory holds.


def judge(store: Store, audience: Audience, arriving: Iterable[Event] = ()) -> Verdict:
    """`arriving` is what a dry run did not take in."""
    waiting, staying, lines = _memories(store, audience, arriving)
    ends = [*lines.bridges(), *lines.endings(waiting)]
    return Verdict(staying | _marks(store, audience, staying), ends)


def memories_staying(store: Store, audience: Audience) -> dict[str, str]:
    """The same for memories alone, which asks less of git."""
    return _memories(store, audience, ())[1]


def _memories(
    store: Store, audience: Audience, arriving: Iterable[Event]
) -> tuple[dict[str, str], dict[str, str], "_Lines"]:
    waiting, forgotten = _unapproved(store, audience)
    waiting |= dict.fromkeys(suspects(store, audience, arriving), tombstones.SUSPECT)
    staying = waiting | dict.fromkeys([*forgotten, *tombstones.still_in_journal(store.db)], WITHDRAWN)
    lines = _Lines(store, audience, staying)
    staying |= {twin: WITHDRAWN for old in lines.outdated() for twin in index.twins(store.db, old)}
    return waiting, staying, lines


def _unapproved(store: Store, audience: Audience) -> tuple[dict[str, str], set[str]]:
    """The memories that wait for a person's word or for their source, and those that were forgotten unshared."""
    db, auto_share = store.db, store.config.auto_share
    query = f"SELECT id, hidden, confirmed FROM memories WHERE {index.IN_QUESTION}"
    waiting, forgotten = dict[str, str](), set[str]()
    sourced: list[tuple[list[str], set[str], set[tuple[str, str]]]] = []
    for memory_id, hidden, confirmed in db.execute(query).fetchall():
        twins = index.twins(db, memory_id)
        if twins[0] != memory_id or not audience.events.isdisjoint(twins):
            continue
        forgotten.update(twins if hidden else ())
        if not (confirmed or auto_share):
            waiting |= dict.fromkeys(twins, UNCONFIRMED)
        elif any(sources := _sources(store, twins)):
            sourced.append((twins, *sources))
    commits = audience.commits(commit for _, commits, _ in sourced for commit in commits)
    records = audience.records({path for _, _, records in sourced for path, _ in records})
    for twins, own_commits, own_records in sourced:
        if commits.isdisjoint(own_commits) and records.isdisjoint(own_records):
            # A file outside the repository is known by a hash of its path.
            is_outside = not own_commits and all("." not in path for path, _ in own_records)
            waiting |= dict.fromkeys(twins, OUTSIDE if is_outside else UNPUSHED)
    return waiting, forgotten


def _sources(store: Store, twins: list[str]) -> tuple[set[str], set[tuple[str, str]]]:
    """The commits whose trailer a memory is, and the paths and texts of its record. None once a person has kept it."""

    def bodies(table: str, column: str) -> list[dict[str, Any]]:
        query = f"SELECT body FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))"
        return [json.loads(body) for (body,) in store.db.execute(query, (json.dumps(twins),))]

    said, marks = bodies("memories", "id"), bodies("marks", "target")
    if any(mark["type"] == "confirm" for mark in marks):
        return set(), set()
    commits = {body.get("commit", "") for body in said if body.get("source") == "trailer" and "origin" in body}
    commits |= {str(mark.get("to")).removeprefix("commit:") for mark in marks if commits and mark.get("trailer")}
    return commits, {(body["document"], body["text"]) for body in said if tombstones.places_of(body)}


def _marks(store: Store, audience: Audience, staying: Mapping[str, str]) -> dict[str, str]:
    """Those that name what stays behind, or tell of a commit, file or branch that the audience does not have."""
    # A tombstone always leaves: nobody knows who else has a copy.
    query = """SELECT k.id, k.type, k.target, k.other, EXISTS (
                   SELECT 1 FROM events WHERE id IN (k.target, k.other) AND NOT shared)
               FROM marks k JOIN events USING (id) WHERE shared AND k.type != 'purge'"""
    found, nodes, purged = {}, {}, tombstones.purged(store.db)
    for mark_id, type, target, other, names_personal in store.db.execute(query).fetchall():
        named = {target, other}
        is_moot = type in _MOOT_WHEN_PURGED and not purged.isdisjoint(named)
        if is_moot or names_personal or any(each in staying and each not in purged for each in named):
            found[mark_id] = WITHDRAWN
        elif type == "link" and not is_id(other) and mark_id not in audience.events:
            nodes[mark_id] = other

    def of(prefix: str) -> set[str]:
        return {node.removeprefix(prefix) for node in nodes.values() if node.startswith(prefix)}

    lacking = {f"commit:{commit}" for commit in of("commit:") - audience.commits(of("commit:"))}
    lacking |= {f"file:{path}" for path in of("file:") - {path for path, _ in audience.files(of("file:"))}}
    lacking |= {f"branch:{name}" for name in of("branch:") if not audience.has_branch(name)}
    found = {mark_id: reason for mark_id, reason in found.items() if mark_id not in audience.events}
    return found | {mark_id: UNPUSHED for mark_id, node in nodes.items() if node in lacking}


class _Lines:
    """The versions of each memory, some of which may stay behind."""

    def __init__(self, store: Store, audience: Audience, staying: Mapping[str, str]) -> None:
        self._store, self._audience, self._staying = store, audience, staying
        self._ends: dict[str, list[_End]] = defaultdict(list)
        # A record that calls itself superseded has an end too, which travels in its own event.
        query = """SELECT m.id, e.successor, m.scope, e.at, e.branch, e.branch IS NULL OR e.branch IS m.bound
                   FROM ends e CROSS JOIN memories m ON m.seq = e.memory
                   WHERE e.successor NOT NULL OR NOT instr(m.body, '"status":"superseded"') ORDER BY m.id"""
        for old, *end in store.db.execute(query):
            self._ends[old].append(_End(*end))
        query = """SELECT id FROM memories WHERE privacy = 'team'
                   AND (seq IN (SELECT memory FROM ends) OR id IN (SELECT successor FROM ends))"""
        self._team = {found for (found,) in store.db.execute(query)}
        self._ended = {old for old, ends in self._ends.items() if any(end.is_final for end in ends)}

    def outdated(self) -> list[str]:
        """Those that would arrive as current, though they were replaced before they ever left."""
        ended = (old for old in sorted(self._ended & self._team) if old not in self._staying)
        return [old for old in ended if not self._is_there(old) and not self._has_heir(old)]

    def bridges(self) -> Iterator[Event]:
        """Where a version between two shared ones stays behind, the team must still hear that the older one ended."""
        for old in filter(self._is_public, [*self._ends]):
            direct = {end.successor for end in self._ends[old]}
            for new, scope, at, branch, _ in self._later(old, past_public=False):
                if new not in direct and self._is_public(new):
                    yield self._store.event("supersede", scope, "team", target=old, by=new, at=at, branch=branch)

    def endings(self, waiting: Mapping[str, str]) -> Iterator[Event]:
        """A person replaced a shared memory, and no later version leaves. It ends as if that had been purged."""
        store, db = self._store, self._store.db
        told = """SELECT 1 FROM marks s JOIN events USING (id) JOIN marks p ON p.target = s.other AND p.type = 'purge'
                  WHERE s.target = ? AND s.type = 'supersede' AND shared AND json_extract(s.body, '$.auto') IS NULL"""
        for old in sorted(self._ended & self._team):
            if not self._is_there(old) or self._has_heir(old) or db.execute(told, (old,)).fetchone():
                continue
            memory = memories.get(db, old)
            # What somebody puts in the place of a teammate's decision for themselves alone ends it for nobody else.
            is_own = memory is not None and is_by(memory, store.place.author())
            for new, scope, at, _, is_final in self._later(old) if memory else ():
                row = db.execute("SELECT confirmed FROM memories WHERE id = ?", (new,)).fetchone()
                if is_final and (row is None or row[0]) and new not in waiting and (is_own or new in self._team):
                    nobody = os.urandom(20).hex()
                    yield store.event("purge", scope, "team", target=nobody)
                    yield store.event("supersede", scope, "team", target=old, by=nobody, at=at)
                    break

    def _is_there(self, memory_id: str) -> bool:
        return not self._audience.events.isdisjoint(index.twins(self._store.db, memory_id))

    def _is_public(self, memory_id: str | None) -> bool:
        return memory_id in self._team and memory_id not in self._staying

    def _has_heir(self, old: str) -> bool:
        """Whether a later version goes, or has gone, to the audience for its own sake."""
        heirs = (end.successor for end in self._later(old) if end.is_final and self._is_public(end.successor))
        return any(new and (new not in self._ended or self._is_there(new)) for new in heirs)

    def _later(self, old: str, *, past_public: bool = True) -> Iterator[_End]:
        seen, queue = {old}, [*self._ends.get(old, ())]
        while queue:
            end = queue.pop(0)
            if (new := end.successor or "") not in seen:
                seen.add(new)
                yield end
                queue += self._ends.get(new, ()) if past_public or not self._is_public(new) else ()
