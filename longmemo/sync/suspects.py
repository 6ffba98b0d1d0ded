"""Documents, and their later versions, that may say what a teammate purged from the same file.

Only a clone that held the purged wording can tell. In any other, a person must.
"""

from collections.abc import Iterable
from contextlib import suppress

from longmemo.core.events import Event
from longmemo.git.command import GitError, offline
from longmemo.store import index, marks, memories, tombstones
from longmemo.store.erased import Erased
from longmemo.store.store import Store
from longmemo.sync.audience import Audience


def suspects(store: Store, audience: Audience, arriving: Iterable[Event]) -> set[str]:
    db, held = store.db, Erased(store)
    stones = [mark.fields for mark in marks.find(db, type="purge")]
    stones += [event.body for event in arriving if event.type == "purge"]
    unseen = [stone for stone in stones if stone["target"] not in held and not index.has_event(db, stone["target"])]
    places = {key for stone in unseen for key in stone.get("trailers", ())}

    def is_new(memory_id: str) -> bool:
        kept = marks.find(db, target=memory_id, type="confirm")
        is_kept = any(tombstones.SUSPECT in mark.fields.get("settles", ()) for mark in kept)
        return not is_kept and audience.events.isdisjoint(index.twins(db, memory_id))

    queue = [
        row.id
        for row in (memories.rows(db, whole_document=True, privacy="team") if places else ())
        if is_new(row.id)
        for name in _names(store, row.document or "")
        if places.intersection(tombstones.places_of({"scope": row.scope, "document": name}))
    ]
    found: set[str] = set()
    while queue:
        if (memory_id := queue.pop()) not in found and is_new(memory_id):
            found.add(memory_id)
            queue += [mark.other for mark in marks.find(db, target=memory_id, type="supersede")]
    return found


def _names(store: Store, path: str) -> set[str]:
    """All that the file has been called."""
    with suppress(GitError, ValueError):
        options = ("--follow", "--name-only", "--no-notes", "--format=", "-z")
        return {path, *offline(store.place.root or store.place.git_dir, "log", *options, "--", path).split("\0")}
    return {path}
