"""File operations that hold up against crashes, and locks that die with their holder, on every platform."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from longmemo.core.errors import LongMemoError, StoreBusyError

BINARY = getattr(os, "O_BINARY", 0)
TEMPORARY = ".longmemo-tmp"  # How the name of a file ends until it is whole.


def read_bytes(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except PermissionError:
        if os.path.isdir(path):  # So Windows answers for a folder.
            return None
        raise


def read_text(path: str) -> str:
    """The stripped text of one of git's or our own small files; empty if there is none."""
    return (read_bytes(path) or b"").decode(errors="replace").strip()


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def flush(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # Plain fsync stops at the drive's cache on macOS. Some file systems refuse the full one.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_folder(path: str) -> None:
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def replace(path: str, data: bytes, *, durable: bool = False, mode: int = 0o600) -> None:
    """Readers see the old file or the new one, never a part."""
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name}.{os.urandom(4).hex()}{TEMPORARY}")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode)
    try:
        try:
            write_all(descriptor, data)
            if durable:
                flush(descriptor)
        finally:
            os.close(descriptor)
        _rename(temporary, path)
    except BaseException:
        remove(temporary)
        raise
    if durable:
        flush_folder(folder)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _rename(source: str, target: str) -> None:
    # Windows refuses while an editor or a virus scanner has the target open.
    for _ in range(20 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.02)
    return os.replace(source, target)


_MEGABYTE = 1_000_000


def read_at_most(stream: BinaryIO, name: str, max_megabytes: int) -> bytes:
    chunks: list[bytes] = []
    left = max_megabytes * _MEGABYTE
    while chunk := stream.read(min(left + 1, _MEGABYTE)):
        if (left := left - len(chunk)) < 0:
            raise LongMemoError(f"{name} is larger than {max_megabytes:,} MB. Shorten it, or give it in parts.")
        chunks.append(chunk)
    return b"".join(chunks)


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


def signature(path: str) -> str | None:
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError, UnicodeEncodeError):
        return None
    return f"{found.st_mtime_ns}-{found.st_size}"
