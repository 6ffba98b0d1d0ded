"""What a model may not do to memory on its own."""

from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.memory import SHORT_ID, Draft, Memory
from longmemo.store.erased import Erased
from longmemo.store.store import Store
from longmemo.write.remember import is_the_teams


def require_unpurged(store: Store, draft: Draft) -> None:
    """A model may still have in its context what the user has purged."""
    if Erased(store).bars({"scope": draft.scope or store.scope, "privacy": "personal", "text": draft.text}):
        raise UsageError("Nothing was stored: the user purged these words, and only they can store them again.")


def require_own(store: Store, memory: Memory) -> None:
    """Ending a shared memory takes it from everyone who syncs."""
    if is_the_teams(store, memory):
        short = memory.id[:SHORT_ID]
        raise LongMemoError(
            f"{short} is shared with the team and is not the user's own, so only a person may forget it. "
            f"Ask the user to run `longmemo forget {short}`, or store a correction that supersedes it."
        )
