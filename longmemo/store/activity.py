"""When memories were last said and used: what ageing and promotion go by."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from longmemo.store.local import ONE_OCCASION
from longmemo.store.sqlite import AMONG


class Activity:
    """What is known of some memories' use. Times are stamps."""

    def __init__(self, db: sqlite3.Connection, local: sqlite3.Connection, ids: Iterable[str]) -> None:
        among = (json.dumps(list(ids)),)
        self._said: dict[str, list[str]] = defaultdict(list)
        self._used: dict[str, list[str]] = defaultdict(list)
        self._latest: dict[str, str] = dict(local.execute(f"SELECT memory, time FROM uses WHERE memory {AMONG}", among))
        self._shelved: dict[str, str] = {}
        for memory_id, time in local.execute(f"SELECT memory, time FROM came_up WHERE memory {AMONG}", among):
            self._used[memory_id].append(time)
        marks = f"SELECT target, body FROM marks WHERE type IN ('reinforce', 'confirm', 'tier') AND target {AMONG}"
        for memory_id, line in db.execute(marks, among):
            mark = json.loads(line)
            if mark["type"] == "reinforce":
                self._said[memory_id].append(mark["at"])
            elif "importance" not in mark:
                # A revival is in the journal, and so outlives local.db.
                into = self._latest if mark.get("tier", "active") == "active" else self._shelved
                into[memory_id] = max(into.get(memory_id, ""), mark["time"])

    def said(self, memory_id: str, at: str) -> list[str]:
        return sorted([at, *self._said.get(memory_id, ())])

    def used(self, memory_id: str) -> list[str]:
        return sorted({*self._used.get(memory_id, ())})

    def last(self, memory_id: str, at: str) -> str:
        """When it was last said, kept, injected or recalled."""
        return max(at, self._latest.get(memory_id, ""), *self._said.get(memory_id, ()), *self._used.get(memory_id, ()))

    def shelved(self, memory_id: str) -> str:
        """When it last left the active tier."""
        return self._shelved.get(memory_id, "")

    def occasions(self, memory_id: str, at: str) -> list[str]:
        """Each time that it was said, and each use that was not part of the same occasion."""
        said = self.said(memory_id, at)

        def is_apart(use: str) -> bool:
            moment = datetime.fromisoformat(use)
            return all(abs(moment - datetime.fromisoformat(time)) >= ONE_OCCASION for time in said)

        return sorted([*said, *filter(is_apart, self.used(memory_id))])
