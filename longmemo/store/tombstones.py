"""What has been purged, and whether any of it may still be on this disk."""

from __future__ import annotations

import json
import os
import sqlite3
from typing import TYPE_CHECKING, Any

from longmemo.core import times
from longmemo.core.events import Event, digest, is_object_id
from longmemo.core.instructions import PARTS
from longmemo.store import files
from longmemo.store.store import Store

if TYPE_CHECKING:
    from longmemo.store.notes import Notes

# While this file exists a purge is unfinished. It lists git objects that no ref may lead to any more.
_UNFINISHED = "purging"
# In local.db: when this clone purged each origin key, and each place and id of a document.
HELD = "purged origins"
# In local.db: what the last sync kept back because it may say what a teammate purged. It is also the reason for review.
SUSPECT = "purged"
# A tombstone cannot be purged, or what it names could come back.
_PURGED = """SELECT target FROM marks p WHERE type = 'purge'
             AND NOT EXISTS (SELECT 1 FROM marks WHERE id = p.target AND type = 'purge')"""


def purged(db: sqlite3.Connection) -> set[str]:
    return {target for (target,) in db.execute(_PURGED)}


def trailer_key(commit: str, number: int) -> str:
    """How a tombstone names a trailer: by its place, so that it confirms no guess at the words."""
    return digest(commit, str(number))


def trailers_of(db: sqlite3.Connection, memory_id: str) -> tuple[str, ...]:
    """The keys of the trailers that state a memory, and of the document that it is."""
    query = "SELECT other, json_extract(body, '$.trailer') FROM marks WHERE target = ? AND rel = 'in'"
    links = db.execute(query, (memory_id,))
    keys = {trailer_key(node.removeprefix("commit:"), number) for node, number in links if number}
    for (body,) in db.execute("SELECT body FROM memories WHERE id = ? AND document NOT NULL", (memory_id,)):
        keys.update(places_of(json.loads(body)))
    return tuple(sorted(keys))


def places_of(body: dict[str, Any]) -> tuple[str, ...]:
    """How a tombstone names a whole imported document: by its path alone."""
    document = body.get("document")
    is_whole = isinstance(document, str) and not document.endswith(PARTS)
    return (digest("document", body["scope"], document),) if is_whole else ()


def purged_trailers(db: sqlite3.Connection) -> set[str]:
    query = "SELECT j.value FROM marks, json_each(marks.body, '$.trailers') j WHERE marks.type = 'purge'"
    return {key for (key,) in db.execute(query)}


def purged_here(store: Store) -> set[str]:
    """The origin keys of what this clone has purged, and the places and ids of the documents among it."""
    return set(store.local.get(HELD, {}))


def note_held(store: Store, victims: list[Event]) -> None:
    if documents := {victim.id: times.now() for victim in victims if places_of(victim.body)}:
        store.local.put(HELD, store.local.get(HELD, {}) | documents)


def still_in_journal(db: sqlite3.Connection) -> list[str]:
    return [found for (found,) in db.execute(f"SELECT id FROM events WHERE id IN ({_PURGED})")]


def unfinished(store: Store) -> bool:
    return os.path.exists(store.path(_UNFINISHED)) or bool(still_in_journal(store.db))


def notice_copies(store: Store, notes: Notes) -> None:
    """After a fetch, which may have brought a purged blob back."""
    if any(map(notes.holds_event, purged(store.db))):
        begin(store)


def begin(store: Store, doomed: frozenset[str] = frozenset()) -> frozenset[str]:
    """Record that there is work to do. Returns all the objects that were named since the last `finish`."""
    path = store.path(_UNFINISHED)
    named = doomed.union(filter(is_object_id, files.read_text(path).split()))
    if doomed or not os.path.exists(path):
        files.replace(path, "\n".join(sorted(named)).encode(), durable=True)
    return named


def finish(store: Store) -> None:
    files.remove(store.path(_UNFINISHED))
