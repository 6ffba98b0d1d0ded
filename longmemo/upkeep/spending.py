"""Entering spending by hand, and telling the user where the budget stands."""

from longmemo.capture.drafts import storable
from longmemo.core.errors import UsageError
from longmemo.store import ledger
from longmemo.store.store import Store

_MOST_USD = 1_000_000


def record(store: Store, usd: float, purpose: str) -> ledger.Budget:
    if not 0 <= usd <= _MOST_USD:
        raise UsageError(f"{usd} is no amount that can be spent. Give dollars from 0 to {_MOST_USD:,}, such as 1.25.")
    ledger.record(store.local.db, ledger.nanos(usd), "other", storable(purpose, store.config.secret_patterns))
    return store.budget()


def daily_notice(store: Store) -> str | None:
    """The budget's message, once a day for each mode."""
    budget = store.budget()
    due = budget.message and store.writable and store.local.first_time(f"budget {budget.today} {budget.mode}")
    return budget.message if due else None
