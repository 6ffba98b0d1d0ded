"""What the tag at the end of a line stands for: a memory, or a task, to-do or blocker."""

import sqlite3
from typing import NamedTuple

from longmemo.core import times
from longmemo.core.memory import REPO_SCOPE, Memory
from longmemo.store.lookup import any_tier
from longmemo.text.labels import headline, one_line, phrase
from longmemo.text.outline import fingerprint
from longmemo.views.lines import BRIEF, LONGEST, bullet


class Work(NamedTuple):
    id: str
    slot: str
    text: str
    session: str | None
    is_open: bool


def named(db: sqlite3.Connection, tag: str, branch: str | None, hash: str | None = None) -> Memory | Work | None:
    """In a large store two ids may share a tag. Then the line's hash decides."""
    among = "WHERE id >= ?1 AND id < ?1 || 'g' AND +scope = ?2"
    rows = db.execute(f"SELECT id FROM memories {among}", (tag, REPO_SCOPE)).fetchall()
    found = [memory for (memory_id,) in rows if (memory := any_tier(db, memory_id, branch))]
    if len(found) > 1:
        found = [memory for memory in found if hash in [*map(fingerprint, renderings(memory))]]
    if found:
        return found[0]
    is_open = "NOT EXISTS (SELECT 1 FROM marks WHERE target = state.id)"
    row = db.execute(f"SELECT id, slot, text, session, {is_open} FROM state {among}", (tag, REPO_SCOPE)).fetchone()
    return Work(*row) if row else None


def was_here(db: sqlite3.Connection, tag: str) -> bool:
    """True also for what is forgotten, or in another scope."""
    return db.execute("SELECT 1 FROM events WHERE id >= ?1 AND id < ?1 || 'g'", (tag,)).fetchone() is not None


def is_purged(db: sqlite3.Connection, tag: str) -> bool:
    query = "SELECT 1 FROM marks WHERE target >= ?1 AND target < ?1 || 'g' AND type = 'purge'"
    return db.execute(query, (tag,)).fetchone() is not None


def shown(thing: Memory | Work | None) -> str:
    if thing is None:
        return ""
    return headline(thing, LONGEST) if isinstance(thing, Memory) else one_line(thing.text, LONGEST)


def log_prefix(memory: Memory, language: str) -> str:
    """A line that was written into an earlier day's file has no time of day."""
    recorded, day = times.local(memory.recorded), times.local_day(memory.at)
    is_late = day != recorded.date() and (memory.source or "").endswith(f"{day}.md")
    kind = phrase(memory.kind, language) if language == "zh" else phrase(memory.kind, language).removesuffix("s")
    return (f"{recorded:%H:%M} " if not is_late else "") + f"{kind} · "


def day_prefix(memory: Memory) -> str:
    return f"{times.local_day(memory.at)} "


def renderings(memory: Memory) -> list[str]:
    """Its line, without marker and tag, in any view."""
    return [
        bullet(memory, language, prefix, most)[2:].rpartition(" <!--")[0]
        for language in ("en", "zh")
        for prefix in ("", day_prefix(memory), log_prefix(memory, language))
        for most in (BRIEF, LONGEST)
    ]
