"""The journal's running copy in the user's data folder. Only a purge takes anything out of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from longmemo.core import files
from longmemo.core.errors import StoreBusyError
from longmemo.core.files import locked
from longmemo.store import data_folder, local_copy, tombstones
from longmemo.store.journal import Journal
from longmemo.store.store import Store

_ID = 40


@contextmanager
def opened(parent: str, patience: float) -> Iterator[str]:
    """A folder of backups, to oneself. Or one that was begun before a purge could land after it."""
    folder = os.path.join(parent, data_folder.BACKUPS)
    os.makedirs(folder, 0o700, exist_ok=True)
    with locked(f"{folder}.lock", patience):
        yield folder


def keep_up(store: Store, *, with_local: bool = True) -> None:
    """It fails no write: what it misses, the next call copies. Copying local.db too takes longer."""
    if not (store.writable and store.place.root):
        return
    try:
        with opened(data_folder.own(store.place), store.patience) as folder:
            _copy(store, Journal(folder), f"{folder}.end")
            if with_local and not store.has_scratch_local:
                local_copy.keep(store, os.path.dirname(folder))
            _move_in(store.path(data_folder.BACKUPS), folder)
    except StoreBusyError:
        pass
    except OSError as error:
        if store.local.first_time("no backup"):
            fix = "Set LONGMEMO_HOME to a folder that can be written."
            store.log_trouble("backup", f"There is no backup outside this clone: {error}. {fix}")


def _copy(store: Store, copy: Journal, bookmark: str) -> None:
    epoch, _, offset = files.read_text(bookmark).partition(" ")
    with store.lock():
        store.refresh()
        end = store.journal.end()
        goes_on = copy.exists() and epoch == str(end.epoch) and offset.isdecimal() and int(offset) <= end.offset
        with open(store.journal.path, "rb") as file:
            file.seek(int(offset) if goes_on else 0)
            new = file.read() if goes_on else store.journal.body()
    if not goes_on:  # The journal was purged, or lost and mended, so the copy may hold what it lacks.
        purged = {id.encode() for id in tombstones.purged(store.db)}
        lines = dict.fromkeys((copy.body() + new).splitlines(keepends=True))
        copy.rewrite(b"".join(line for line in lines if line[:_ID] not in purged))
    elif new:
        with open(copy.path, "ab", buffering=0) as file:
            files.write_all(file.fileno(), new)
            files.flush(file.fileno())
    else:
        return
    files.replace(bookmark, f"{end.epoch} {end.offset}".encode())


def _move_in(old: str, folder: str) -> None:
    for name in files.names_in(old):
        if data := files.read_bytes(os.path.join(old, name)):
            files.replace(os.path.join(folder, name), data, durable=True)
            files.remove(os.path.join(old, name))
