"""The user's profile: the fields that were set, what capture learned, and what the log shows."""

from typing import Any

from longmemo.core.profile import USUAL, field_of, value_of
from longmemo.sessions.habits import observe
from longmemo.store import memories
from longmemo.store.store import Store

_MOST_LEARNED = 100


def profile(store: Store, scope: str) -> dict[str, Any]:
    """A field that was set hides an observation of the same name, and one set here hides the global one."""
    fields: dict[str, dict[str, Any]] = {}
    learned = []
    for each, selection in store.reach(store.applying(scope)._replace(kinds=("profile", "preference"))):
        for memory in memories.select(each.db, selection):
            if name := field_of(memory):
                fields.setdefault(name, {"value": value_of(memory), "source": "set", "id": memory.id, "at": memory.at})
            else:
                learned.append(memory)
    observed = {name: text for name, text in observe(store, scope, store.language(scope)).items() if name not in fields}
    for name in observed.keys() & USUAL:
        fields[name] = {"value": observed.pop(name), "source": "observed", "id": None, "at": None}
    learned.sort(key=lambda memory: (memory.kind != "profile", -memory.importance))
    return {
        "fields": {name: fields[name] for name in (*USUAL, *sorted(fields)) if name in fields},
        "learned": [memory.to_json() for memory in learned[:_MOST_LEARNED]],
        "patterns": [{"name": name, "text": text} for name, text in observed.items()],
    }


def history(store: Store, scope: str) -> list[dict[str, Any]]:
    """Every value that each field has had, oldest first, with any learned memory that one corrected."""
    versions = {}
    for memory in memories.loaded(
        store.db, None, scope=scope, kind="profile", hidden=False, order=memories.FIRST_INDEXED
    ):
        if name := field_of(memory):
            earlier = filter(None, (memories.get(store.db, id) for id in memories.predecessors(store.db, memory.id)))
            for each in (*earlier, memory):
                versions[each.id] = {
                    "field": field_of(each) or name,
                    "value": value_of(each),
                    "id": each.id,
                    "at": each.at,
                    "until": each.until,
                }
    return sorted(versions.values(), key=lambda version: str(version["at"]))
