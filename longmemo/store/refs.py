"""Deleting our own git refs, and clearing the locks that a process left on them when it was killed."""

import os
import time

from longmemo.store import files
from longmemo.store.git import git
from longmemo.store.locks import locked
from longmemo.store.place import Place

_STALE_SECONDS = 2
_PATIENCE = 180
# It exists while git rewrites packed-refs for us, so it tells whose lock that is.
_REPACKING = "repacking-refs"


def clear_stale_lock(place: Place, ref: str) -> None:
    _outwait(os.path.join(place.common_dir, ref + ".lock"))
    if os.path.exists(marker := os.path.join(place.home, _REPACKING)):
        with locked(marker + ".lock", _PATIENCE):
            if os.path.exists(marker) and _outwait(os.path.join(place.common_dir, "packed-refs.lock")):
                files.remove(os.path.join(place.common_dir, "packed-refs.new"))
            files.remove(marker)


def delete(place: Place, ref: str) -> None:
    """With its log, and even if it is garbled."""
    clear_stale_lock(place, ref)
    drop_log(place, ref)
    files.remove(os.path.join(place.common_dir, ref))
    if place.resolve(ref) or os.path.isdir(os.path.join(place.common_dir, "reftable")):
        with locked((marker := os.path.join(place.home, _REPACKING)) + ".lock", _PATIENCE):
            files.replace(marker, b"")
            git(place.common_dir, "update-ref", "--no-deref", "-d", ref)
            files.remove(marker)


def log_path(place: Place, ref: str) -> str:
    return os.path.join(place.common_dir, "logs", ref)


def drop_log(place: Place, ref: str) -> None:
    files.remove(log_path(place, ref))


def _outwait(lock: str) -> bool:
    """Git holds a ref's lock for a moment. One that stays is removed, and then this is true."""
    deadline = time.monotonic() + _STALE_SECONDS
    while os.path.exists(lock):
        if time.monotonic() >= deadline:
            files.remove(lock)
            return True
        time.sleep(0.05)
    return False
