"""When hygiene is due, and starting it unasked. This is on the hook's path."""

from datetime import UTC, datetime, timedelta

from longmemo.core import times
from longmemo.store import daemon_link
from longmemo.store.store import Store

# The extra hours let a schedule's own run come first.
_INTERVALS = {"deep": timedelta(days=31, hours=2), "weekly": timedelta(days=7, hours=2), "reflect": timedelta(days=3)}
_MILESTONES = 5
_RETRY = timedelta(hours=1)


def last_runs(store: Store) -> dict[str, str]:
    """When each of the passes "deep", "weekly" and "reflect" last finished. A time yet to come was a wrong clock's."""
    return {name: time for name, time in store.local.get("hygiene", {}).items() if time <= times.now()}


def note_runs(store: Store, passes: list[str]) -> None:
    store.local.put("hygiene", last_runs(store) | dict.fromkeys(passes, times.now()))


def overdue(store: Store) -> str | None:
    """The widest pass that should have run by now. One that never has counts from the start of the journal."""
    return next((name for name in _INTERVALS if _is_overdue(store, name)), None)


def _is_overdue(store: Store, name: str) -> bool:
    begun = times.stamp(datetime.fromtimestamp(store.journal.end().epoch / 1e6, UTC))
    return not times.ago(_INTERVALS[name]) < last_runs(store).get(name, begun) <= times.ago(-_RETRY)


def at_session_start(store: Store, *, may_wait: bool = False) -> None:
    """Make up a missed run in the background; where none is allowed, only a caller that may wait does."""
    if (may_wait or daemon_link.allowed()) and (name := overdue(store)):
        _start(store, name)


def after_milestone(store: Store, scope: str) -> None:
    from longmemo.store.session_log import milestones_since

    reached = milestones_since(store.local.db, last_runs(store).get("reflect", ""), scope)
    if reached >= _MILESTONES or _is_overdue(store, "reflect"):
        _start(store, "reflect")


def _start(store: Store, name: str) -> None:
    if not store.writable or store.has_scratch_local:
        return
    # Neither a burst of sessions nor a run that keeps failing may start one process after another.
    tried, since = store.local.get("hygiene tried", ["", None]), last_runs(store).get(name)
    if tried[1:] == [name, since] and times.ago(_RETRY) < tried[0] <= times.now():
        return
    store.local.put("hygiene tried", [times.now(), name, since])
    if daemon_link.allowed() and store.place.root:
        daemon_link.detach("longmemo.upkeep.hygiene.unattended", store.place.root, name)
    else:
        from longmemo.upkeep.hygiene.unattended import make_up

        make_up(store, name)
