"""When hygiene is due, and starting it unasked. This is on the hook's path."""

from datetime import UTC, datetime, timedelta

from longmemo.core import times
from longmemo.store.store import Store

# The extra hours let a schedule's own run come first.
_INTERVALS = {"deep": timedelta(days=31, hours=2), "weekly": timedelta(days=7, hours=2), "reflect": timedelta(days=3)}
RETRY = timedelta(hours=1)


def last_runs(store: Store) -> dict[str, str]:
    """When each of the passes "deep", "weekly" and "reflect" last finished. A time yet to come was a wrong clock's."""
    return {name: time for name, time in store.local.get("hygiene", {}).items() if time <= times.now()}


def note_runs(store: Store, passes: list[str]) -> None:
    store.local.put("hygiene", last_runs(store) | dict.fromkeys(passes, times.now()))


def overdue(store: Store) -> str | None:
    """The widest pass that should have run by now. One that never has counts from the start of the journal."""
    return next((name for name in _INTERVALS if is_overdue(store, name)), None)


def is_overdue(store: Store, name: str) -> bool:
    begun = times.stamp(datetime.fromtimestamp(store.journal.end().epoch / 1e6, UTC))
    return not times.ago(_INTERVALS[name]) < last_runs(store).get(name, begun) <= times.ago(-RETRY)
