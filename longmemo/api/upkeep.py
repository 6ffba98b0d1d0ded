"""The verbs that look after a store."""

from __future__ import annotations

from typing import Any

from longmemo.api.base import Verbs, verb
from longmemo.core.arguments import Several, names
from longmemo.core.progress import Progress, silent
from longmemo.upkeep import health, rounds


class UpkeepVerbs(Verbs):
    @verb
    def index(self, rebuild: bool = False, *, progress: Progress = silent) -> None:
        """Bring every view up to date and wait for it, downloading the model if it is missing."""
        rounds.index_all(self._store, self._meaning, progress, rebuild=rebuild)

    @verb
    def hygiene(
        self, steps: Several | None = None, *, dry_run: bool = False, deep: bool = False, scope: str | None = None
    ) -> dict[str, Any]:
        """Merge, promote, age and compact, in every scope unless one is named. Returns what it did, or would do."""
        from longmemo.upkeep.hygiene.routine import hygiene

        return hygiene(self._store, names(steps), dry_run=dry_run, deep=deep, scope=scope)

    @verb
    def status(self, *, scope: str | None = None) -> dict[str, Any]:
        """What the store holds, and which parts are on. With a scope, it names no other."""
        return health.status(self._home_of(scope), self._scope(scope), every_scope=scope is None)

    def check(self) -> dict[str, Any]:
        """Verify the journal and the views. Returns `ok`, `problems` and `warnings`."""
        return self._store.recovering(lambda: health.check(self._store))
