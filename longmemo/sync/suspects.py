"""Documents, and their later versions, that may say what a teammate purged from the same file.

Only a clone that held the purged wording can tell. In any other, a person must.
"""

import json
from collections.abc import Iterable
from contextlib import suppress

from longmemo.core.events import Event
from longmemo.core.instructions import PARTS
from longmemo.git.command import GitError, offline
from longmemo.store import index, tombstones
from longmemo.store.erased import Erased
from longmemo.store.store import Store
from longmemo.sync.audience import Audience


def suspects(store: Store, audience: Audience, arriving: Iterable[Event]) -> set[str]:
    db, held = store.db, Erased(store)
    stones = [json.loads(body) for (body,) in db.execute("SELECT body FROM marks WHERE type = 'purge'")]
    stones += [event.body for event in arriving if event.type == "purge"]
    unseen = [stone for stone in stones if stone["target"] not in held and not index.has_event(db, stone["target"])]
    places = {key for stone in unseen for key in stone.get("trailers", ())}

    def is_new(memory_id: str) -> bool:
        kept = """SELECT 1 FROM marks m, json_each(m.body, '$.settles') j
                  WHERE m.target = ? AND m.type = 'confirm' AND j.value = ?"""
        is_kept = db.execute(kept, (memory_id, tombstones.SUSPECT)).fetchone()
        return not is_kept and audience.events.isdisjoint(index.twins(db, memory_id))

    query = "SELECT id, scope, document FROM memories WHERE document NOT LIKE ? AND privacy = 'team'"
    queue = [
        memory_id
        for memory_id, scope, document in (db.execute(query, (f"%{PARTS}",)).fetchall() if places else ())
        if is_new(memory_id)
        and any(places & {*tombstones.places_of({"scope": scope, "document": n})} for n in _names(store, document))
    ]
    later = "SELECT other FROM marks WHERE target = ? AND type = 'supersede'"
    found: set[str] = set()
    while queue:
        if (memory_id := queue.pop()) not in found and is_new(memory_id):
            found.add(memory_id)
            queue += [successor for (successor,) in db.execute(later, (memory_id,))]
    return found


def _names(store: Store, path: str) -> set[str]:
    """All that the file has been called."""
    with suppress(GitError, ValueError):
        options = ("--follow", "--name-only", "--no-notes", "--format=", "-z")
        return {path, *offline(store.place.root or store.place.git_dir, "log", *options, "--", path).split("\0")}
    return {path}
