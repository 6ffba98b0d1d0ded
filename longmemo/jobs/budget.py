"""Entering spending by hand, and the report on it."""

import calendar
from typing import Any

from longmemo.core.config import SETTINGS
from longmemo.core.errors import UsageError
from longmemo.store import ledger
from longmemo.store.store import Store
from longmemo.write.drafts import storable

_MOST_USD = 1_000_000


def record(store: Store, usd: float, purpose: str) -> None:
    if not 0 <= usd <= _MOST_USD:
        raise UsageError(f"{usd} is no amount that can be spent. Give dollars from 0 to {_MOST_USD:,}, such as 1.25.")
    ledger.record(store.local.db, ledger.nanos(usd), "other", storable(purpose, store.config.secret_patterns))


def report(store: Store) -> dict[str, Any]:
    """The budget, and this month's spending and savings. The projection goes on at the month's daily mean."""
    db, budget = store.local.db, store.budget()

    def by(column: str) -> list[dict[str, Any]]:
        rows = ledger.spent_by(db, budget.month.name, column)
        return [{column: name, "calls": calls, "usd": spent / ledger.NANOS} for name, calls, spent in rows]

    def saved(strategy: str, unit: str) -> dict[str, Any]:
        units, amount = ledger.saved(db, budget.month.name, strategy)
        is_on = getattr(store.config, SETTINGS[f"costBudget.strategies.{strategy}"].field)
        return {"on": is_on, "count": int(units), "unit": unit, "usd": amount / ledger.NANOS}

    days = calendar.monthrange(budget.today.year, budget.today.month)[1]
    unsettled = sum(spent for is_open, _, spent in ledger.spent_by(db, budget.month.name, "reserved") if is_open)
    return budget.to_json() | {
        "projected_month_usd": budget.month.spent * days // budget.today.day / ledger.NANOS,
        "unsettled_usd": unsettled / ledger.NANOS,
        "by_day": sorted(by("day"), key=lambda row: row["day"]),
        "by_provider": by("provider"),
        "by_purpose": by("purpose"),
        "savings": {strategy: saved(strategy, unit) for strategy, unit in ledger.STRATEGIES.items()},
    }
