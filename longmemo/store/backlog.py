"""Writes that cannot enter the journal yet: the budget is spent, or the store is locked or read-only.

Each is a durable file of finished events, so taking one in twice adds nothing.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from longmemo.core import files
from longmemo.core.events import Event
from longmemo.core.place import Place
from longmemo.store import journal

SPOOL = ".longmemo-spool"


def put(place: Place, batch: list[Event]) -> None:
    """Beside the journal, or else in the worktree, which an agent's sandbox leaves writable."""
    name = f"{_key(place)}-{time.time_ns()}-{batch[0].id[:8]}"
    try:
        _write(os.path.join(place.home, "waiting"), name, batch)
    except OSError:
        if place.root is None or os.path.islink(spool := os.path.join(place.root, SPOOL)):
            raise
        _write(spool, name, batch)
        from longmemo.git import stashes

        if not stashes.holds(place, SPOOL, place.root, f"{SPOOL}/.gitignore"):
            with suppress(OSError):  # For npm, it has the last word.
                files.replace(os.path.join(spool, ".gitignore"), b"*\n")


def paths(place: Place) -> list[str]:
    """Oldest first. The key in the name keeps out of the spool files that came with a clone."""
    own, spool = os.path.join(place.home, "waiting"), os.path.join(place.root or "", SPOOL)
    found = [(name, own) for name in files.names_in(own) if not name.startswith(".") and "-" in name]
    found += [(name, spool) for name in files.names_in(spool) if place.root and name.startswith(f"{_key(place)}-")]
    return [os.path.join(folder, name) for name, folder in sorted(found, key=lambda pair: pair[0].partition("-")[2])]


def spooled(place: Place) -> list[str]:
    return [path for path in paths(place) if os.path.basename(os.path.dirname(path)) == SPOOL]


def read(path: str) -> Iterator[Event]:
    for line in (files.read_bytes(path) or b"").split(b"\n"):
        if event := journal.decode(line + b"\n"):
            yield event


def make_key(place: Place) -> None:
    if not _key(place):
        files.replace(os.path.join(place.home, "key"), os.urandom(8).hex().encode(), durable=True)


def _key(place: Place) -> str:
    """Empty if the file is damaged."""
    key = files.read_text(os.path.join(place.home, "key"))
    return key if len(key) == 16 and key.isascii() and key.isalnum() else ""


def _write(folder: str, name: str, batch: list[Event]) -> None:
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
        files.flush_folder(os.path.dirname(folder))
    files.replace(os.path.join(folder, name), journal.encode(batch), durable=True)
