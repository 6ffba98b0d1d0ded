"""Writing memories, and the events that change one."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from longmemo.capture.commit import commit, repeated
from longmemo.capture.drafts import Whereabouts, memory_fields, whereabouts
from longmemo.core.errors import StoreBusyError, UsageError
from longmemo.core.events import Event, MalformedEventError
from longmemo.core.memory import PRIVACIES, Draft, Memory
from longmemo.store import index, memories
from longmemo.store.store import Store

# Names the current memories that a new one appears to replace.
Guess = Callable[[Memory], list[Memory]]


class Saved(NamedTuple):
    memory: Memory
    spooled: bool


def remember(
    store: Store,
    draft: Draft,
    *,
    supersedes: Sequence[str] = (),
    guess: Guess | None = None,
    where: Whereabouts | None = None,
) -> Saved:
    fields = memory_fields(store, draft, where or whereabouts(store), store.config.secret_patterns)
    result: list[Memory] = []

    def plan(db: sqlite3.Connection | None) -> list[Event]:
        replaced = [memories.require(readable(db), prefix, fields["scope"]) for prefix in supersedes]
        same = next(iter(repeated(db, fields)), None) if db and draft.kind != "episode" else None
        is_corrected = any(same and old.id == same.id and old.text != fields["text"] for old in replaced)
        if same and not is_corrected and not _adds_to(readable(db), same, fields, draft):
            memory, batch = same, [mark(store, "reinforce", same, at=fields["at"])]
            if not (same.confirmed or draft.captured):
                batch.append(mark(store, "confirm", same))
        else:
            batch = [remember_event(store, _merged(same, fields, draft) if same else fields)]
            memory = index.memory_of(batch[0].id, batch[0].body)
            replaced += [same] if same and all(old.id != same.id for old in replaced) else []
        result[:] = [memory]
        batch += [supersede(store, old, memory, fields["at"]) for old in replaced if old.id != memory.id]
        for old in guess(memory) if guess and db and not same else ():
            own = is_by(old, memory.author)  # Only a person may retire what a teammate said.
            batch.append(supersede(store, old, memory, auto=True) if own else link(store, memory, "may_supersede", old))
        return batch

    spooled = commit(store, plan).spooled
    stored = None if spooled else memories.get(store.db, result[0].id, store.place.branch())
    return Saved(stored or result[0], spooled)


def remember_event(store: Store, fields: dict[str, Any]) -> Event:
    try:
        return store.event("remember", **fields)
    except MalformedEventError as error:
        raise UsageError(f"This memory cannot be stored: {error}. Correct or shorten it.") from None


def mark(store: Store, type: str, target: Memory, **fields: Any) -> Event:
    """An event about a memory is exactly as private as the memory."""
    return store.event(type, target.scope, target.privacy, target=target.id, **fields)


def own_mark(store: Store, type: str, target: Memory, **fields: Any) -> Event:
    """An event about a memory that is never shared, even if the memory is."""
    privacy = max(target.privacy, "personal", key=PRIVACIES.index)
    return store.event(type, target.scope, privacy, target=target.id, **fields)


def shelve(store: Store, target: Memory, tier: str, importance: float | None = None) -> Event:
    """Move a memory to a tier, and perhaps raise its importance, for this user alone."""
    return own_mark(store, "tier", target, tier=tier, importance=importance)


def supersede(store: Store, old: Memory, new: Memory, at: str | None = None, *, auto: bool = False) -> Event:
    branch = new.branch if new.bound else None
    fields = {"target": old.id, "by": new.id, "at": at or new.at, "branch": branch, "auto": auto}
    return store.event("supersede", old.scope, _stricter(old, new), **fields)


def link(store: Store, memory: Memory, rel: str, other: Memory) -> Event:
    return store.event("link", memory.scope, _stricter(memory, other), target=memory.id, rel=rel, to=other.id)


def is_by(memory: Memory, author: str | None) -> bool:
    # A document bears the name of whoever imported it, and is not theirs for that.
    return memory.author == author and memory.title is None


def readable(db: sqlite3.Connection | None) -> sqlite3.Connection:
    if db is None:
        raise StoreBusyError("Nothing was changed, since the index cannot be read just now. Try again.")
    return db


def _stricter(one: Memory, other: Memory) -> str:
    # A team event may name only team ids.
    return max(one.privacy, other.privacy, key=PRIVACIES.index)


def _adds_to(db: sqlite3.Connection, same: Memory, fields: dict[str, Any], draft: Draft) -> bool:
    """A repetition has no text of its own, so one that brings new details has to be a new version."""
    # Hygiene may have raised the importance since.
    (stated,) = db.execute(
        "SELECT json_extract(body, '$.importance') FROM memories WHERE id = ?", (same.id,)
    ).fetchone()
    return not draft.captured and (
        fields["why"] not in (None, same.why)
        or not set(fields["tags"]) <= set(same.tags)
        or not set(fields["files"]) <= set(same.files)
        or draft.importance not in (None, same.importance, stated)
    )


def _merged(same: Memory, fields: dict[str, Any], draft: Draft) -> dict[str, Any]:
    return fields | {
        "why": fields["why"] or same.why,
        "tags": tuple(dict.fromkeys(same.tags + fields["tags"])),
        "files": tuple(dict.fromkeys(same.files + fields["files"])),
        "importance": same.importance if draft.importance is None else fields["importance"],
    }
