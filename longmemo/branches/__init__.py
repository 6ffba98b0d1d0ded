"""Memory that follows git. Everything is worked out from the repository itself, so a hook only makes it sooner."""

from longmemo.core.progress import Progress, silent
from longmemo.store.bookmark import is_behind
from longmemo.store.store import Store

__all__ = ["catch_up", "is_behind", "rebuild_commit_notes"]


def catch_up(store: Store, progress: Progress = silent) -> None:
    """Link, land and flag memories by what git has done since the last time. Harmless twice."""
    from longmemo.branches.commits import follow

    follow(store, progress, with_code=True)


def rebuild_commit_notes(store: Store) -> None:
    """Make refs/notes/longmemo-commits afresh, with no history and no reflog. Its old objects stay in the store."""
    from longmemo.branches.commits import rebuild_notes

    rebuild_notes(store)
