"""The verbs about money."""

from __future__ import annotations

from typing import Any

from longmemo.api.base import Verbs, verb
from longmemo.upkeep import spending


class SpendingVerbs(Verbs):
    @verb
    def budget(self) -> dict[str, Any]:
        """What is spent, and the `mode`: ok, alert, daily-limit or read-only. Breakdowns are this month's."""
        return spending.report(self._store)

    @verb
    def record_spending(self, usd: float, *, purpose: str = "recorded by hand") -> dict[str, Any]:
        """Enter money that was spent elsewhere, so that it counts against the limits."""
        spending.record(self._store, usd, purpose)
        return spending.report(self._store)

    def trust(self, approve: dict[str, Any] | None = None) -> dict[str, Any]:
        """Approve what memory-config.json asks for. Returns `asked`, `effects`, `embedding_usd` and `approved`.

        To ask a person first, pass {} to only look, and then the `asked` that they saw: if the file has changed
        since, nothing is approved.
        """
        from longmemo.upkeep import consent

        self._store.recovering(lambda: self._store.settings_news("command"))  # The result tells it.
        return verb(lambda _: consent.trust(self._store, approve))(self)
