"""A run that nobody watches: what goes wrong is logged for `check`."""

import os
import sys

from longmemo.core import times
from longmemo.core.errors import ReadOnlyError, StoreBusyError
from longmemo.core.place import find_store
from longmemo.hygiene.due import RETRY, is_overdue, last_runs, overdue
from longmemo.store import daemon_link
from longmemo.store.store import Store

_MILESTONES = 5


def at_session_start(store: Store, *, may_wait: bool = False) -> None:
    """Make up a missed run in the background; where none is allowed, only a caller that may wait does."""
    if (may_wait or daemon_link.allowed()) and (name := overdue(store)):
        _start(store, name)


def after_milestone(store: Store, scope: str) -> None:
    from longmemo.store.session_log import milestones_since

    reached = milestones_since(store.local.db, last_runs(store).get("reflect", ""), scope)
    if reached >= _MILESTONES or is_overdue(store, "reflect"):
        _start(store, "reflect")


def _start(store: Store, name: str) -> None:
    if not store.writable or store.has_scratch_local:
        return
    # Neither a burst of sessions nor a run that keeps failing may start one process after another.
    tried, since = store.local.get("hygiene tried", ["", None]), last_runs(store).get(name)
    if tried[1:] == [name, since] and times.ago(RETRY) < tried[0] <= times.now():
        return
    store.local.put("hygiene tried", [times.now(), name, since])
    if daemon_link.allowed() and store.place.root:
        daemon_link.detach("longmemo.jobs.unattended", store.place.root, name)
    else:
        make_up(store, name)


def make_up(store: Store, name: str) -> None:
    """`name` is "deep", "weekly" or "reflect"."""
    try:
        if store.in_a_hurry:  # A hook can afford neither the views nor the libraries behind them.
            from longmemo.hygiene.steps import run_steps

            run_steps(store, ("reflect",))
        else:
            from longmemo.jobs.hygiene import hygiene

            steps = ["reflect"] if name == "reflect" else None
            store.recovering(lambda: hygiene(store, steps, deep=name == "deep"))
    except (ReadOnlyError, StoreBusyError):
        pass  # It stays due.
    except Exception as error:
        store.log_trouble("hygiene", error)


def main(root: str, name: str) -> None:
    if place := find_store(root):
        daemon_link.leave_parent()
        if sys.platform != "win32":
            os.nice(10)
        make_up(Store(place.main()), name)


if __name__ == "__main__":
    main(*sys.argv[1:])
