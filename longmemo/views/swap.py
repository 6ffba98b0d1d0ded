"""Replacing a file that someone may be saving at that very moment.

The old file is never overwritten: it changes places with the new one, and stays in `displaced/` for a little while.
Its name there says how it looked when it was last read, so a later save shows, even one through a handle still open.
"""

import os
import sys
import time
from contextlib import suppress

from longmemo.core import files
from longmemo.store.generations import DISPLACED, Displaced, View

_TICK_NS = 20_000_000  # File times are coarse. Dating our write back by a tick gives any edit another time.


def stage(home: str, data: bytes, seen: View) -> str:
    """Write the new file where the old one will lie. `seen` describes the old one as it was last read."""
    aside = _aside(home, seen)
    files.replace(aside, data)
    earlier = os.stat(aside).st_mtime_ns - _TICK_NS
    os.utime(aside, ns=(earlier, earlier))
    return aside


def swap(staged: str, path: str) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)  # A topic's file name is somebody's words.
    for _ in range(2):
        if _exchange(staged, path):
            return
        with suppress(OSError):
            os.link(staged, path)  # This fails unless there is no file to replace.
            files.remove(staged)
            return
    data, made = files.read_bytes(staged) or b"", os.stat(staged).st_mtime_ns
    fresh = os.path.join(os.path.dirname(staged), f".{made}{files.TEMPORARY}")
    os.replace(staged, fresh)
    try:
        os.rename(path, staged)  # With no exchange, the old file goes first, and the new one replaces nothing.
        os.link(fresh, path)
    except FileExistsError:
        return  # Someone saved between the two.
    except OSError:  # Another disk, one without hard links, or a file that Windows holds open.
        if not os.path.lexists(staged):
            _keep(path, staged)
        files.replace(path, data)
    finally:
        files.remove(fresh)
    if files.read_bytes(path) == data:
        os.utime(path, ns=(made, made))


def take_away(home: str, path: str, seen: View) -> None:
    aside = _aside(home, seen)
    try:
        os.rename(path, aside)
    except OSError:
        _keep(path, aside)
        files.remove(path)


def mark_read(copy: Displaced, read: str) -> None:
    folder, name = os.path.split(copy.path)
    os.replace(copy.path, os.path.join(folder, name.replace(f" {copy.signature} ", f" {read} ", 1)))


def _aside(home: str, seen: View) -> str:
    folder = os.path.join(home, DISPLACED)
    os.makedirs(folder, 0o700, exist_ok=True)
    return os.path.join(folder, f"{time.time_ns()} {seen.signature} {seen.worktree} {seen.name.replace('/', '%')}.old")


def _keep(path: str, aside: str) -> None:
    try:
        os.link(path, aside)
    except OSError:  # Another disk, or one without hard links.
        if data := files.read_bytes(path):
            files.replace(aside, data)


def _exchange(one: str, other: str) -> bool:
    """Linux and macOS swap two files in one step, but Python has no name for that."""
    if sys.platform not in ("linux", "darwin") or not os.path.lexists(other):
        return False
    try:
        import ctypes

        system, paths = ctypes.CDLL(None), (os.fsencode(one), os.fsencode(other))
        if sys.platform == "darwin":
            return bool(system.renamex_np(*paths, 2) == 0)  # RENAME_SWAP
        return bool(system.renameat2(-100, paths[0], -100, paths[1], 2) == 0)  # AT_FDCWD, RENAME_EXCHANGE
    except (ImportError, AttributeError, OSError):
        return False
