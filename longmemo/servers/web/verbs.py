"""The facade as routes use it, with the few verbs that only they need."""

import builtins
import os
from collections import Counter
from functools import cache
from typing import Any

from longmemo.api import LongMemo, verb
from longmemo.core.memory import TYPES
from longmemo.servers.web import pages
from longmemo.store import memories, session_log
from longmemo.store.memories import Selection
from longmemo.text.arguments import Several
from longmemo.text.labels import headline

_MOST_SCOPES = 5000
_MINUTE, _HOUR = len("2026-03-21T09:00"), len("2026-03-21T09")


class Served(LongMemo):
    @verb
    def page(
        self,
        limit: int,
        cursor: str | None = None,
        *,
        scope: str | None,
        kind: Several | None = None,
        type: Several | None = None,
        as_of: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> dict[str, Any]:
        return pages.page(self._store, self._selection(scope, kind, type, as_of, since, until), limit, cursor)

    @verb
    def counts(self, scope: str | None, as_of: str | None = None) -> dict[str, int]:
        """How many memories of each kind hold, now or then."""
        found: Counter[str] = Counter()
        for each, selection in self._store.reach(self._selection(scope, as_of=as_of)):
            found.update(memories.count(each.db, selection))
        return {kind: found[kind] for kinds in reversed(TYPES.values()) for kind in kinds if found[kind]}

    @verb
    def beginnings(self, scope: str | None) -> builtins.list[tuple[str, int]]:
        """How many memories began in each hour, or each minute if all fall in a few hours. Superseded ones count."""

        def grouped(width: int) -> Counter[str]:
            found: Counter[str] = Counter()
            for each, selection in self._store.reach(Selection(self._scope(scope))):
                found.update(memories.beginnings(each.db, selection.scope, width))
            return found

        hours = grouped(_HOUR)
        if len(hours) > 100:
            return sorted((f"{hour}:00Z", count) for hour, count in hours.items())
        return sorted((f"{minute}Z", count) for minute, count in grouped(_MINUTE).items())

    @verb
    def inbox(self, scope: str | None, reason: str | None, limit: int) -> dict[str, Any]:
        """What waits for review, each with the memories that it conflicts with, and a count for each reason."""
        waiting, db = self.review(scope=scope), self._home_of(scope).db
        shown = [(memory, reasons) for memory, reasons in waiting if reason is None or reason in reasons]
        results = []
        for memory, reasons in shown[:limit]:
            rivals = filter(None, (memories.get(db, rival, memory.branch) for rival in memory.conflicts))
            results.append(memory.to_json() | {"reasons": reasons, "rivals": [rival.to_json() for rival in rivals]})
        counts = Counter(word for _, reasons in waiting for word in reasons)
        return {"results": results, "total": len(waiting), "more": len(shown) - len(results), "reasons": counts}

    @verb
    def injections(self, scope: str | None) -> builtins.list[dict[str, Any]]:
        """What agents were given lately, newest first. A memory that is forgotten since is only counted."""
        scope, branch = self._scope(scope), self._store.place.branch()
        homes = [(each.db, selection.scope) for each, selection in self._store.reach(Selection(scope))]

        @cache
        def find(id: str) -> dict[str, Any] | None:
            found = ((memories.get(db, id, branch), wanted) for db, wanted in homes)
            shown = next((memory for memory, wanted in found if memory and memory.scope == wanted), None)
            return shown and shown._replace(text=headline(shown, 500)).to_json()

        return [
            injection._asdict() | {"memories": [*filter(None, map(find, injection.ids))]}
            for injection in session_log.injections(self._store.local.db, scope, limit=100)
        ]

    @verb
    def require_session(self, id: str, scope: str) -> None:
        session_log.require(self._store.local.db, scope, id)

    @verb
    def whereabouts(self) -> dict[str, Any]:
        """What only the store's owner may know: the project, and which scopes there are."""
        place = self._store.place
        own = [self._store.scope] + (["global"] if self._store.beside() is not None else [])
        return {
            "project": os.path.basename(place.main().root or ""),
            "branch": place.branch(),
            "scopes": list(dict.fromkeys([*own, *memories.scopes(self._store.db)[:_MOST_SCOPES]])),
        }
