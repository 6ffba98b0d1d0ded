"""Reading memories from the index."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from longmemo.core import times
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.instructions import PARTS
from longmemo.core.memory import REPO_SCOPE, Memory
from longmemo.store import index
from longmemo.text.terms import terms

NEWEST = "m.at DESC, m.clock DESC, m.id"
LAST_MENTIONED = "m.touched DESC, m.id"
WEIGHTIEST = "m.importance DESC, m.touched DESC"
_MIN_PREFIX = 4
_MOSTLY = 0.75
# Bound memories that also apply on the branch given: it is theirs under a new name, or has taken their work in.
_CARRIED = "(SELECT target FROM marks WHERE other = 'branch:' || ? AND rel = 'on')"
_ENDS_HERE = f"(e.branch IS NULL OR e.branch = ? OR e.successor IN {_CARRIED})"


class UnknownMemoryError(LongMemoError):
    """No memory has this id."""


class Selection(NamedTuple):
    """Which memories are current, for someone in `scope` on `branch`. Times are stamps."""

    scope: str = REPO_SCOPE
    branch: str | None = None
    other_branches: bool = True  # Also those bound elsewhere. An explicit recall shows them; injection does not.
    kinds: tuple[str, ...] | None = None
    as_of: str | None = None
    since: str | None = None
    until: str | None = None

    def where(self) -> tuple[str, list[Any]]:
        """A condition on `memories AS m`, and its parameters."""
        # An end that took effect when it was written holds, even if the clock was ahead then.
        written = "" if self.as_of else " OR e.at <= (SELECT recorded FROM memories WHERE id = e.successor)"
        parts = [
            "m.scope = ? AND NOT m.hidden",
            f"NOT EXISTS (SELECT 1 FROM ends e WHERE e.memory = m.seq AND (e.at <= ?{written}) AND {_ENDS_HERE})",
            "(m.expires IS NULL OR m.expires > ?)",
        ]
        moment = self.as_of or times.now()
        values: list[Any] = [self.scope, moment, self.branch, self.branch, moment]
        if not self.other_branches:
            parts.append(f"(m.bound IS NULL OR m.bound = ? OR m.id IN {_CARRIED})")
            values += [self.branch, self.branch]
        if self.kinds is not None:
            parts.append(f"m.kind IN ({', '.join('?' * len(self.kinds))})")
            values.extend(self.kinds)
        for condition, limit in (("m.at <= ?", self.as_of), ("m.at >= ?", self.since), ("m.at <= ?", self.until)):
            if limit:
                parts.append(condition)
                values.append(limit)
        return " AND ".join(parts), values


def select(
    db: sqlite3.Connection,
    selection: Selection,
    *,
    order: str = NEWEST,
    limit: int | None = None,
    also: str = "1",
    values: Iterable[Any] = (),
) -> list[Memory]:
    """Current memories. `also` is one more condition on `m`, and `values` are its parameters."""
    where, parameters = selection.where()
    query = f"SELECT m.seq FROM memories m WHERE {where} AND ({also}) ORDER BY {order} LIMIT ?"
    seqs = [seq for (seq,) in db.execute(query, [*parameters, *values, -1 if limit is None else limit])]
    loaded = load(db, seqs, selection.branch)
    return [loaded[seq] for seq in seqs if seq in loaded]


def weightiest(db: sqlite3.Connection, selection: Selection, limit: int) -> list[tuple[int, float]]:
    """Rows and their importance, for a caller that will load only some of them."""
    where, values = selection.where()
    query = f"SELECT m.seq, m.importance FROM memories m WHERE {where} ORDER BY {WEIGHTIEST} LIMIT ?"
    return db.execute(query, [*values, limit]).fetchall()


def count(db: sqlite3.Connection, selection: Selection) -> dict[str, int]:
    """How many current memories there are of each kind."""
    where, values = selection.where()
    return dict(db.execute(f"SELECT m.kind, count(*) FROM memories m WHERE {where} GROUP BY m.kind", values))


def visible(db: sqlite3.Connection, seqs: Iterable[int], selection: Selection) -> set[int]:
    where, values = selection.where()
    query = f"SELECT m.seq FROM json_each(?) j CROSS JOIN memories m ON m.seq = j.value WHERE {where}"
    return {seq for (seq,) in db.execute(query, [json.dumps(list(seqs)), *values])}


def load(db: sqlite3.Connection, seqs: Iterable[int], branch: str | None = None) -> dict[int, Memory]:
    """Memories by row, current or not, as they look from `branch`."""
    rows = db.execute(
        """SELECT m.seq, m.id, m.body, m.bound, m.confirmed, m.repeats, m.tier, m.importance,
                  EXISTS (SELECT 1 FROM flags WHERE memory = m.id AND flag = 'stale'),
                  EXISTS (SELECT 1 FROM ends WHERE memory = m.seq),
                  m.origin IS NULL AND EXISTS (SELECT 1 FROM ends WHERE successor = m.id)
           FROM json_each(?) j CROSS JOIN memories m ON m.seq = j.value""",
        (json.dumps(list(seqs)),),
    )
    loaded = {}
    for seq, memory_id, body, bound, confirmed, repeats, tier, importance, stale, ended, replaces in rows.fetchall():
        ends = _ends(db, memory_id, branch) if ended else []
        loaded[seq] = index.memory_of(memory_id, json.loads(body))._replace(
            bound=bound is not None,
            confirmed=bool(confirmed),
            repeats=repeats,
            tier=tier,
            importance=importance,
            stale=bool(stale),
            until=min((at for _, at in ends), default=None),
            superseded_by=tuple(sorted({successor for successor, _ in ends if successor})),
            conflicts=_rivals(db, memory_id, branch) if replaces and not ends else (),
        )
    return loaded


def get(db: sqlite3.Connection, memory_id: str, branch: str | None = None) -> Memory | None:
    """A memory by its whole id, superseded or not. None if it is unknown or forgotten."""
    head = index.twins(db, memory_id)[:1]
    row = head and db.execute("SELECT seq FROM memories WHERE id = ? AND NOT hidden", head).fetchone()
    return load(db, row, branch)[row[0]] if row else None


def unremoved(db: sqlite3.Connection, memory_id: str) -> dict[str, Any] | None:
    """The fields of a team memory that nothing has forgotten, purged or withdrawn."""
    query = """SELECT body, bound FROM memories m WHERE id = ? AND privacy = 'team' AND NOT EXISTS
               (SELECT 1 FROM marks WHERE target = m.id AND (type IN ('purge', 'withdrawn')
                                                             OR (type = 'forget' AND scope = m.scope)))"""
    row = db.execute(query, (memory_id,)).fetchone()
    return json.loads(row[0]) | {"bound": row[1] is not None} if row else None


def checked_prefix(prefix: str) -> str:
    prefix = prefix.strip().lower()
    if len(prefix) < _MIN_PREFIX or prefix.strip("0123456789abcdef"):
        raise UsageError(
            f"{prefix[:60]!r} is not a memory id. Give at least {_MIN_PREFIX} characters of one from `longmemo list`."
        )
    return prefix


def resolve(db: sqlite3.Connection, prefix: str, scope: str | None) -> str:
    """The whole id of the one memory, even a forgotten one, that `prefix` names. A scope of None means any."""
    prefix = checked_prefix(prefix)
    rows = db.execute(
        "SELECT id FROM memories WHERE id >= ?1 AND id < ?1 || 'g' AND coalesce(scope = ?2, 1)", (prefix, scope)
    )
    found = {index.twins(db, memory_id)[0] for (memory_id,) in rows.fetchall()}
    if not found:
        raise UnknownMemoryError(f"No memory has the id {prefix}. `longmemo list` shows the ids.")
    if len(found) > 1:
        raise UsageError(f"{len(found)} memories have ids that start with {prefix}. Give more of the id.")
    return found.pop()


def require(db: sqlite3.Connection, prefix: str, scope: str | None, branch: str | None = None) -> Memory:
    memory = get(db, resolve(db, prefix, scope), branch)
    if memory is None:
        raise UnknownMemoryError(f"The memory {prefix} was forgotten. `longmemo list` shows the current ones.")
    return memory


def predecessors(db: sqlite3.Connection, memory_id: str) -> list[str]:
    query = "SELECT DISTINCT m.id FROM ends e JOIN memories m ON m.seq = e.memory WHERE e.successor = ? ORDER BY m.id"
    return [found for (found,) in db.execute(query, (memory_id,))]


def earlier_wordings(db: sqlite3.Connection, ids: Iterable[str]) -> list[str]:
    """What was edited into these memories, however many steps ago. A document's versions share its path.

    A record's share its name, and a correction that was not made as an edit still has most of the words.
    """
    query = """SELECT s.target, new.body, old.body, json_extract(s.body, '$.edit') OR old.name = new.name
                      OR (old.document = new.document AND old.document NOT LIKE ?2),
                      NOT old.hidden AND old.seq NOT IN (SELECT memory FROM ends)
               FROM marks s LEFT JOIN memories new ON new.id = s.other LEFT JOIN memories old ON old.id = s.target
               WHERE s.other = ?1 AND s.type = 'supersede'"""
    queue, found = [*ids], []
    seen = {*queue}
    for later in queue:
        for target, new, old, is_version, is_current in db.execute(query, (later, f"%{PARTS}")).fetchall():
            if target not in seen and (is_version or (new and old and _is_reworded(new, old))):
                seen.add(target)
                queue.append(target)
                found += [] if is_current else [target]
    return found


def _is_reworded(*bodies: str) -> bool:
    one, other = (set(terms(json.loads(body)["text"])) for body in bodies)
    return len(one & other) >= _MOSTLY * max(len(one), len(other), 1)


def merged_with(db: sqlite3.Connection, memory_id: str) -> list[str]:
    """The memories that hygiene has made one with this one, and that therefore hold its words."""
    merged = "type = 'supersede' AND json_extract(body, '$.merged')"
    query = f"""WITH RECURSIVE one (id) AS (
                    SELECT ?1 UNION SELECT target FROM one JOIN marks ON other = one.id WHERE {merged}
                    UNION SELECT other FROM one JOIN marks ON target = one.id WHERE {merged})
                SELECT id FROM one JOIN memories USING (id) WHERE id != ?1 ORDER BY id"""
    return [found for (found,) in db.execute(query, (memory_id,))]


def _ends(db: sqlite3.Connection, memory_id: str, branch: str | None) -> list[tuple[str | None, str]]:
    return db.execute(
        f"SELECT e.successor, e.at FROM memories m JOIN ends e ON e.memory = m.seq WHERE m.id = ? AND {_ENDS_HERE}",
        (memory_id, branch, branch),
    ).fetchall()


def _rivals(db: sqlite3.Connection, memory_id: str, branch: str | None) -> tuple[str, ...]:
    """The other living descendants of this memory's ancestors."""
    rows = db.execute(
        f"""WITH RECURSIVE
           here AS NOT MATERIALIZED (SELECT * FROM ends e WHERE {_ENDS_HERE}),
           up (id) AS (SELECT ?3 UNION
                       SELECT m.id FROM up JOIN here e ON e.successor = up.id JOIN memories m ON m.seq = e.memory),
           down (id) AS (SELECT id FROM up UNION
                         SELECT e.successor FROM down JOIN memories m ON m.id = down.id JOIN here e ON e.memory = m.seq)
           SELECT m.id FROM memories m WHERE m.id IN down  -- For a join, SQLite would build a filter of every row.
           AND m.id != ?3 AND NOT m.hidden AND NOT EXISTS (SELECT 1 FROM here WHERE memory = m.seq) ORDER BY m.id""",
        (branch, branch, memory_id),
    )
    return tuple(rival for (rival,) in rows)


def scopes(db: sqlite3.Connection) -> list[str]:
    return [scope for (scope,) in db.execute("SELECT DISTINCT scope FROM memories ORDER BY scope")]
