"""`export`, `backup` and `restore`: from the name of a place to the copy that is kept there."""

import os
from typing import Any

from longmemo.backup import archive, supermemory
from longmemo.backup.contents import Merged, contents, count_memories, merge
from longmemo.backup.export import as_json, export_json, home_of, is_export
from longmemo.core import files
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.events import Event
from longmemo.core.memory import one_of
from longmemo.core.progress import Progress
from longmemo.store import data_folder, local_copy
from longmemo.store.store import Store
from longmemo.views.document import as_markdown

_HEAD = 200


def export(store: Store, format: str, scope: str | None) -> str:
    if one_of("format", format, ("json", "markdown")) == "json":
        return export_json(store, scope).decode()

    return as_markdown(store, scope or store.scope)


def backup(store: Store, to: str, passphrase: str | None, progress: Progress) -> dict[str, Any]:
    if namespace := supermemory.namespace_of(to):
        held = contents(store, with_private=False)
        sent = supermemory.upload(store, namespace, held, progress)
    else:
        _require_replaceable(to)
        held = contents(store)
        save(to, archive.pack(as_json(store, held.events, local_copy.take(store)), passphrase))
        sent = len(held.events)
    return {"to": to, "memories": count_memories(held.events), "events": len(held.events), "sent": sent}


def restore(store: Store, source: str, passphrase: str | None, progress: Progress) -> tuple[Store, Merged]:
    """Returns the store that took the copy in, which may be the global one."""
    events, local = _read(store, source, passphrase, progress)
    home = home_of(store, events)
    merged = merge(home, events)
    if home.writable:
        local_copy.merge(home, local)
    return home, merged


def needs_passphrase(place: str, *, to_write: bool) -> bool:
    """A place that will not do is refused here, before anyone has typed one."""
    if supermemory.namespace_of(place):
        return False
    if to_write:
        _require_replaceable(place)
    return to_write or archive.is_encrypted(_head(place))


def _require_replaceable(path: str) -> None:
    """A slip of the hand must not put a backup in the place of another file."""
    _target(path)
    head = _head(path)
    if head and not (archive.is_encrypted(head) or is_export(head.decode(errors="replace"))):
        raise UsageError(f"{path} exists, and is no backup. Give another name, or remove the file.")


def save(path: str, data: bytes) -> None:
    """The file that was there stays whole until the new one is."""
    target = _target(path)
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device is written to, never replaced.
        with open(path, "wb") as stream:
            stream.write(data)
    else:
        files.replace(target, data, durable=True)


def _target(path: str) -> str:
    target = os.path.realpath(path)
    if os.path.isdir(target):
        raise UsageError(f"{path} is a folder. Give the name of a file in it.")
    if not os.path.isdir(os.path.dirname(target)):
        raise UsageError(f"The folder of {path} does not exist. Make it, or give another path.")
    return target


def _read(store: Store, source: str, passphrase: str | None, progress: Progress) -> tuple[list[Event], local_copy.Copy]:
    if namespace := supermemory.namespace_of(source):
        return supermemory.download(store, namespace, progress), {}
    if os.path.isfile(source) and os.path.getsize(source) > archive.LARGEST:
        raise LongMemoError(f"{source} is larger than 2 GB, so it is no backup. Give one that `longmemo backup` wrote.")
    data = files.read_bytes(source)
    if data is None:
        raise LongMemoError(f"{source} is not a file. Give one that `longmemo backup` wrote, or supermemory:NAME.")
    events, local = archive.unpack(data, source, passphrase)
    # Routine backups share one copy of local.db, which lies beside their folder.
    parent, folder = os.path.split(os.path.dirname(os.path.abspath(source)))
    return events, local or (local_copy.read(parent) if folder == data_folder.BACKUPS else {})


def _head(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_HEAD)
