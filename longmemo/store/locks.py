"""File locks that the operating system releases when their holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from longmemo.core.errors import StoreBusyError


@contextmanager
def locked(path: str, patience: float) -> Iterator[None]:
    """Exclude other processes and threads, waiting up to `patience` seconds. It is not reentrant."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + patience
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise StoreBusyError(f"Another LongMemo process holds {path}. Try again when it has finished.")
            time.sleep(0.003)
        yield
    finally:
        if sys.platform == "win32":  # On closing, it frees a lock only in its own time.
            import msvcrt

            with suppress(OSError):
                msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
