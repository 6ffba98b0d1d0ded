"""A run that nobody watches: what goes wrong is logged for `check`."""

import os
import sys

from longmemo.core.errors import ReadOnlyError, StoreBusyError
from longmemo.store import daemon_link, troubles
from longmemo.store.place import find_store
from longmemo.store.store import Store


def make_up(store: Store, name: str) -> None:
    """`name` is "deep", "weekly" or "reflect"."""
    try:
        if store.in_a_hurry:  # A hook can afford neither the views nor the libraries behind them.
            from longmemo.upkeep.hygiene.steps import run_steps

            run_steps(store, ("reflect",))
        else:
            from longmemo.upkeep.hygiene.routine import hygiene

            steps = ["reflect"] if name == "reflect" else None
            store.recovering(lambda: hygiene(store, steps, deep=name == "deep"))
    except (ReadOnlyError, StoreBusyError):
        pass  # It stays due.
    except Exception as error:
        troubles.log(store.place.home, "hygiene", error)


def main(root: str, name: str) -> None:
    if place := find_store(root):
        daemon_link.leave_parent()
        if sys.platform != "win32":
            os.nice(10)
        make_up(Store(place.main()), name)


if __name__ == "__main__":
    main(*sys.argv[1:])
