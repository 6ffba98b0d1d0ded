"""Small file operations that hold up against crashes, on every platform."""

import os
import sys
import time
from contextlib import suppress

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
