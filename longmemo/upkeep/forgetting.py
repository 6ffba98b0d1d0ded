"""`forget`: choosing what goes, and writing the events that take it out."""

from longmemo.capture.commit import commit
from longmemo.capture.remember import mark
from longmemo.core.errors import UsageError
from longmemo.core.memory import Memory
from longmemo.store.lookup import locate
from longmemo.store.store import Store
from longmemo.upkeep import rounds


def forget(store: Store, ids: tuple[str, ...], scope: str | None, *, purge: bool) -> list[Memory]:
    if purge:
        raise UsageError("Purging is not available yet.")
    found = [locate(store, prefix, scope) for prefix in ids]
    for home in dict.fromkeys(home for home, _ in found):
        batch = [mark(home, "forget", memory) for each, memory in found if each is home]
        commit(home, lambda _, batch=batch: batch)  # type: ignore[misc]
        rounds.after_removal(home)
    return [memory for _, memory in found]
