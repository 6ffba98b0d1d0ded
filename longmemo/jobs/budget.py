"""Entering spending by hand, and telling the user where the budget stands."""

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
    in_month, month = "day >= ?1 AND day < ?1 || '~'", (budget.month.name,)

    def by(column: str, order: str = "3 DESC, 1") -> list[dict[str, Any]]:
        query = f"SELECT {column}, count(*), sum(nanos) FROM spending WHERE {in_month} GROUP BY 1 ORDER BY {order}"
        return [{column: name, "calls": n, "usd": spent / ledger.NANOS} for name, n, spent in db.execute(query, month)]

    def saved(strategy: str, unit: str) -> dict[str, Any]:
        query = f"SELECT total(units), total(nanos) FROM savings WHERE {in_month} AND strategy = ?2"
        units, amount = db.execute(query, (*month, strategy)).fetchone()
        is_on = getattr(store.config, SETTINGS[f"costBudget.strategies.{strategy}"].field)
        return {"on": is_on, "count": int(units), "unit": unit, "usd": amount / ledger.NANOS}

    days = calendar.monthrange(budget.today.year, budget.today.month)[1]
    [unsettled] = db.execute(f"SELECT total(nanos) FROM spending WHERE {in_month} AND reserved", month).fetchone()
    return budget.to_json() | {
        "projected_month_usd": budget.month.spent * days // budget.today.day / ledger.NANOS,
        "unsettled_usd": unsettled / ledger.NANOS,
        "by_day": by("day", "1"),
        "by_provider": by("provider"),
        "by_purpose": by("purpose"),
        "savings": {strategy: saved(strategy, unit) for strategy, unit in ledger.STRATEGIES.items()},
    }


def daily_notice(store: Store) -> str | None:
    """The budget's message, once a day for each mode."""
    budget = store.budget()
    due = budget.message and store.writable and store.local.first_time(f"budget {budget.today} {budget.mode}")
    return budget.message if due else None
