"""What a model may do to memory on its own: propose, and take back what is its user's."""

import sqlite3
from collections.abc import Sequence

from longmemo.capture.commit import commit
from longmemo.capture.remember import Saved, is_by, link, readable, remember, supersede
from longmemo.core.errors import LongMemoError
from longmemo.core.events import Event
from longmemo.core.memory import SHORT_ID, Draft, Memory, checked_scope
from longmemo.store import memories
from longmemo.store.store import Store


def propose(store: Store, draft: Draft, supersedes: Sequence[str] = ()) -> Saved:
    """Store it as captured. What it replaces ends only if that is the user's own; the rest waits in `review`."""
    scope = checked_scope(draft.scope or store.scope)
    _require_recording(store, scope)
    replaced = [memories.require(store.db, prefix, scope, store.place.branch()) for prefix in supersedes]
    saved = remember(store, draft._replace(captured=True), guess=lambda *_: replaced)
    if not (replaced and saved.memory.repeats):
        return saved

    # A repetition makes no new memory, so `remember` asked for no guess.
    def plan(db: sqlite3.Connection | None) -> list[Event]:
        new, query = saved.memory, "SELECT other FROM marks WHERE target = ? AND rel = 'may_supersede'"
        settled = {new.id, *(other for (other,) in readable(db).execute(query, (new.id,)))}
        return [
            link(store, new, "may_supersede", old)
            if _is_the_teams(store, old)
            else supersede(store, old, new, max(old.at, new.at), auto=True)
            for old in replaced
            if old.id not in settled and old.until is None
        ]

    return saved._replace(spooled=commit(store, plan).spooled)


def require_own(store: Store, memory: Memory) -> None:
    """Forgetting a shared memory takes it from everyone who syncs."""
    if _is_the_teams(store, memory):
        short = memory.id[:SHORT_ID]
        raise LongMemoError(
            f"{short} is shared with the team and is not the user's own, so only a person may forget it. "
            f"Ask the user to run `longmemo forget {short}`, or store a correction that supersedes it."
        )


def _is_the_teams(store: Store, memory: Memory) -> bool:
    return memory.privacy == "team" and not is_by(memory, store.place.author())


def _require_recording(store: Store, scope: str) -> None:
    if store.local.get("paused"):
        raise LongMemoError("Nothing was stored: the user has paused recording. `longmemo resume` ends the pause.")
    # A tool call does not name its session, but it follows closely on a hook of that session.
    silent = store.local.db.execute(
        """SELECT paused OR muted FROM sessions
           WHERE scope = ? AND worktree = ? AND time > strftime('%Y-%m-%dT%H:%M', 'now', '-10 minutes')
           ORDER BY time DESC LIMIT 1""",
        (scope, store.place.worktree),
    ).fetchone()
    if silent and silent[0]:
        raise LongMemoError("Nothing was stored: the user asked not to record this. Wait until they ask you to.")
