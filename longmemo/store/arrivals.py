"""Which memories and tombstones are somebody else's word. An author's name cannot tell, since anyone may write any."""

import os
from collections.abc import Iterable

from longmemo.core import files
from longmemo.store import memories
from longmemo.store.store import Store

_NAME = "arrived"


def others(store: Store) -> set[str]:
    if os.path.exists(store.path(_NAME)):
        return set(files.read_text(store.path(_NAME)).split())
    # A store that kept no list has only the names to go by.
    author = store.place.author()
    return {row.id for row in memories.rows(store.db, privacy="team") if row.field("author") != author}


def note(store: Store, ids: Iterable[str]) -> None:
    """Before the events are written, so that a crash makes none of them ours."""
    if new := [*ids]:
        with store.lock():
            if not os.path.exists(store.path(_NAME)):
                files.replace(store.path(_NAME), "\n".join(others(store)).encode(), durable=True)
            with open(store.path(_NAME), "ab") as file:
                file.write("".join(f"\n{each}" for each in new).encode())
                file.flush()
                files.flush(file.fileno())
