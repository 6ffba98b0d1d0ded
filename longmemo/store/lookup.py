"""Finding the store that a scope or an id belongs to."""

from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE, Memory, checked_scope
from longmemo.store import memories
from longmemo.store.memories import UnknownMemoryError
from longmemo.store.store import Store


def locate(store: Store, prefix: str, scope: str | None) -> tuple[Store, Memory]:
    """With no scope, an id is looked for in all of them: whoever runs the command owns the store."""
    scope = scope and checked_scope(scope)
    try:
        return store, memories.require(store.db, prefix, scope, store.place.branch())
    except UnknownMemoryError as error:
        beside = store.beside() if scope in (None, REPO_SCOPE, GLOBAL_SCOPE) else None
        if beside is None:
            raise
        beside.refresh()
        try:
            return beside, memories.require(beside.db, prefix, None)
        except UnknownMemoryError:
            raise error from None
