"""What a model may not do to memory on its own."""

from longmemo.core.errors import LongMemoError
from longmemo.core.memory import SHORT_ID, Memory
from longmemo.store.store import Store
from longmemo.write.remember import is_the_teams


def require_own(store: Store, memory: Memory) -> None:
    """Ending a shared memory takes it from everyone who syncs."""
    if is_the_teams(store, memory):
        short = memory.id[:SHORT_ID]
        raise LongMemoError(
            f"{short} is shared with the team and is not the user's own, so only a person may forget it. "
            f"Ask the user to run `longmemo forget {short}`, or store a correction that supersedes it."
        )
