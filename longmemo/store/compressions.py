"""How many compressions there were, and what they saved."""

from longmemo.core import times
from longmemo.core.events import digest
from longmemo.store.store import Store


def note(store: Store, scope: str, result: str, saved: int) -> None:
    row = (digest(scope, result), scope, times.now(), max(saved, 0))
    store.local.db.execute("INSERT OR IGNORE INTO compressions VALUES (?, ?, ?, ?)", row)


def totals(store: Store, scope: str | None = None) -> dict[str, int]:
    """A scope of None means all of them."""
    query = "SELECT count(*), coalesce(sum(saved), 0) FROM compressions WHERE coalesce(scope = ?, 1)"
    count, saved = store.local.db.execute(query, (scope,)).fetchone()
    return {"count": count, "tokens_saved": saved}
