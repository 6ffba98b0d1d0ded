"""The backups that unattended runs keep inside the store."""

import os
from datetime import date

from longmemo.store import files
from longmemo.store.locks import locked
from longmemo.store.store import Store
from longmemo.upkeep.backup.export import export_json

_FOLDER = "backups"
_KEPT = 3
_LOCK = "backups.lock"  # Or an export that was begun before a purge could land after it.


def keep_backup(store: Store) -> str:
    """Write today's export, drop the oldest, and return the path."""
    folder = store.path(_FOLDER)
    os.makedirs(folder, 0o700, exist_ok=True)
    path = os.path.join(folder, f"{date.today()}.json")
    with locked(store.path(_LOCK), store.patience):
        store.refresh()
        files.replace(path, export_json(store), durable=True)
        exports = [name for name in files.names_in(folder) if name.endswith(".json")]
        for name in exports[:-_KEPT]:
            files.remove(os.path.join(folder, name))
    return path


def drop_backups(store: Store) -> bool:
    """A purge cannot leave them, since they may hold its text. True if there were any."""
    with locked(store.path(_LOCK), store.patience):
        names = files.names_in(store.path(_FOLDER))
        for name in names:
            files.remove(os.path.join(store.path(_FOLDER), name))
    return bool(names)
