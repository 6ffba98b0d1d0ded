"""What the tag at the end of a line stands for: a memory, or a task, to-do or blocker."""

import sqlite3

from longmemo.core import times
from longmemo.core.memory import REPO_SCOPE, Memory
from longmemo.store import marks, memories, state
from longmemo.store.state import Work
from longmemo.text.labels import headline, one_line, phrase
from longmemo.text.outline import fingerprint
from longmemo.views.lines import BRIEF, LONGEST, bullet


def named(db: sqlite3.Connection, tag: str, branch: str | None, hash: str | None = None) -> Memory | Work | None:
    """In a large store two ids may share a tag. Then the line's hash decides."""
    ids = memories.ids(db, prefix=tag, scope=REPO_SCOPE)
    found = [memory for memory_id in ids if (memory := memories.get(db, memory_id, branch, any_tier=True))]
    if len(found) > 1:
        found = [memory for memory in found if hash in [*map(fingerprint, renderings(memory))]]
    if found:
        return found[0]
    return next(iter(state.items(db, prefix=tag, scope=REPO_SCOPE)), None)


def is_purged(db: sqlite3.Connection, tag: str) -> bool:
    return bool(marks.find(db, target_prefix=tag, type="purge"))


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
