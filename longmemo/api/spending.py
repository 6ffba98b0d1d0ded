"""The verbs about money."""

from __future__ import annotations

from typing import Any

from longmemo.api.base import Verbs, verb
from longmemo.upkeep import spending


class SpendingVerbs(Verbs):
    @verb
    def budget(self) -> dict[str, Any]:
        """What is spent, and the `mode`: ok, alert, daily-limit or read-only."""
        return self._store.budget().to_json()

    @verb
    def record_spending(self, usd: float, *, purpose: str = "recorded by hand") -> dict[str, Any]:
        """Enter money that was spent elsewhere, so that it counts against the limits."""
        return spending.record(self._store, usd, purpose).to_json()
