"""Deleting our own git refs, and clearing up after a process that was killed while it moved one."""

import os
import time
from contextlib import suppress

from longmemo.core import files
from longmemo.core.files import locked
from longmemo.core.place import Place
from longmemo.git.command import git

_STALE_SECONDS = 2
_PATIENCE = 180
_LONGEST_ENTRY = 65536
# It exists while git rewrites packed-refs for us, so it tells whose lock that is.
_REPACKING = "repacking-refs"


def recover(place: Place, ref: str) -> None:
    """Call this before the ref is moved."""
    _outwait(os.path.join(place.common_dir, ref + ".lock"))
    _drop_torn_entry(log_path(place, ref))
    if os.path.exists(marker := os.path.join(place.home, _REPACKING)):
        with locked(marker + ".lock", _PATIENCE):
            if os.path.exists(marker) and _outwait(os.path.join(place.common_dir, "packed-refs.lock")):
                files.remove(os.path.join(place.common_dir, "packed-refs.new"))
            files.remove(marker)


def delete(place: Place, ref: str) -> None:
    """With its log, and even if it is garbled."""
    recover(place, ref)
    files.remove(log_path(place, ref))
    files.remove(os.path.join(place.common_dir, ref))
    if place.resolve(ref) or is_reftable(place):
        with locked((marker := os.path.join(place.home, _REPACKING)) + ".lock", _PATIENCE):
            files.replace(marker, b"")
            git(place.common_dir, "update-ref", "--no-deref", "-d", ref)
        recover(place, ref)  # git succeeds even if it could not remove its lock.


def log_path(place: Place, ref: str) -> str:
    return os.path.join(place.common_dir, "logs", ref)


def is_reftable(place: Place) -> bool:
    return os.path.isdir(os.path.join(place.common_dir, "reftable"))


def _drop_torn_entry(path: str) -> None:
    """With the next entry glued to it, it would name a commit that never was, and fail `git fsck`."""
    with suppress(FileNotFoundError), open(path, "r+b") as log:
        start = log.seek(max(log.seek(0, os.SEEK_END) - _LONGEST_ENTRY, 0))
        if (tail := log.read()) and not tail.endswith(b"\n"):
            log.truncate(start + tail.rfind(b"\n") + 1)


def _outwait(lock: str) -> bool:
    """Git holds a ref's lock for a moment. One that stays is removed, and then this is true."""
    deadline = time.monotonic() + _STALE_SECONDS
    while os.path.exists(lock):
        if time.monotonic() >= deadline:
            files.remove(lock)
            return True
        time.sleep(0.05)
    return False
