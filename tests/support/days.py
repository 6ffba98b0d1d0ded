"""Time that passes for a store, as against a clock that leaps."""

from datetime import timedelta

import time_machine

from longmemo.store.local import sure_time


def lived_until(repo, moment):
    """Travel to `moment`, with the store in use two days before."""
    with time_machine.travel(moment - timedelta(2)):
        sure_time(repo.memory._store.local.db)
    return time_machine.travel(moment)
