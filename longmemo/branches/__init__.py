"""Memory that follows git. Everything is worked out from the repository itself, so a hook only makes it sooner."""

from longmemo.core.progress import Progress, silent
from longmemo.store.bookmark import is_behind
from longmemo.store.store import Store

__all__ = ["catch_up", "is_behind"]


def catch_up(store: Store, progress: Progress = silent) -> None:
    """Link, land and flag memories by what git has done since the last time. Harmless twice."""
    from longmemo.branches.commits import follow

    follow(store, progress, with_code=True)
