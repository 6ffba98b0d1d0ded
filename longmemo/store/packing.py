"""Packing the notes' loose objects. One note written alone leaves four files, 20 KB on disk for 500 bytes."""

import os
from contextlib import suppress

from longmemo.store import index
from longmemo.store.git import GitError, git
from longmemo.store.place import NOTES_REF
from longmemo.store.store import Store

_KEY = "loose notes"
_LOOSE_COMMITS = 250


def pack_when_due(store: Store) -> None:
    """Call it after a commit to the notes, under their lock. Unlike `git gc`, it drops no object."""
    with store.lock():
        loose = (index.get(store.db, _KEY, 0) + 1) % _LOOSE_COMMITS
        index.put(store.db, _KEY, loose)
    if loose:
        return
    git_dir = store.place.common_dir
    options = ("--quiet", "--revs", "--unpacked", "--incremental", "--local", "--non-empty", "--delta-base-offset")
    prefix, feed = os.path.join(git_dir, "objects", "pack", "pack"), f"{NOTES_REF}\n".encode()
    with suppress(GitError):  # They stay loose, and the next time takes them along.
        git(git_dir, "pack-objects", *options, "--missing=allow-any", prefix, feed=feed, timeout=600)
        git(git_dir, "prune-packed", "--quiet", timeout=600)
