"""What has been spent, in integer nanodollars, and what the limits still allow."""

import sqlite3
from datetime import date, timedelta
from typing import Any, NamedTuple

from longmemo.core import times
from longmemo.core.config import CONFIG_NAME, Config
from longmemo.core.errors import UnavailableError
from longmemo.store.sqlite import transaction

NANOS = 10**9
# Each strategy, and what its savings are counted in.
STRATEGIES = {
    "embeddingCache": "texts",
    "tieredStorage": "memories",
    "smallModelExtraction": "turns",
    "incrementalGraph": "rows",
}

_LONGEST_CALL = timedelta(minutes=10)  # An older reservation was left by a crash.


class OverBudgetError(UnavailableError):
    """A paid call may not be made."""


class Period(NamedTuple):
    name: str  # 2026-03 or 2026-03-14
    spent: int  # A call in flight may already be billed, so reservations count.
    limit: int
    refused: bool  # A call did not fit under this very limit.

    @property
    def reached(self) -> bool:
        # A limit of zero forbids spending. It does not lock a store that has spent nothing.
        return self.spent > 0 and (self.refused or self.spent >= self.limit)


class Budget(NamedTuple):
    today: date
    day: Period
    month: Period
    threshold: float

    @property
    def mode(self) -> str:
        if self.month.reached:
            return "read-only"
        if self.day.reached:
            return "daily-limit"
        near = any(0 < period.spent >= round(period.limit * self.threshold) for period in (self.day, self.month))
        return "alert" if near else "ok"

    @property
    def message(self) -> str | None:
        day = f"{dollars(self.day.spent)} of today's {dollars(self.day.limit)}"
        month = f"{dollars(self.month.spent)} of this month's {dollars(self.month.limit)}"
        reopens = (self.today.replace(day=1) + timedelta(days=32)).replace(day=1)
        return {
            "alert": f"Memory's budget is running low: {day} and {month} are spent.",
            "daily-limit": f"Paid calls wait for tomorrow: {day} is spent (costBudget.dailyLimitUsd).",
            "read-only": f"Memory is read-only until {reopens}: {month} is spent. "
            f"Raise costBudget.monthlyLimitUsd in {CONFIG_NAME} to write sooner.",
        }.get(self.mode)

    def to_json(self) -> dict[str, Any]:
        return {
            "mode": self.mode,
            "month_usd": self.month.spent / NANOS,
            "day_usd": self.day.spent / NANOS,
            "monthly_limit_usd": self.month.limit / NANOS,
            "daily_limit_usd": self.day.limit / NANOS,
            "message": self.message,
        }


def nanos(usd: float) -> int:
    return round(usd * NANOS)


def budget(db: sqlite3.Connection, config: Config) -> Budget:
    today = date.today()

    def period(name: str, limit: int) -> Period:
        query = "SELECT coalesce(sum(nanos), 0) FROM spending WHERE day >= ?1 AND day < ?1 || '~'"
        refused = db.execute("SELECT 1 FROM limits_reached WHERE period = ? AND nanos = ?", (name, limit)).fetchone()
        return Period(name, db.execute(query, (name,)).fetchone()[0], limit, refused is not None)

    day = period(today.isoformat(), nanos(config.daily_limit_usd))
    month = period(today.isoformat()[:7], nanos(config.monthly_limit_usd))
    return Budget(today, day, month, config.alert_threshold)


def record(db: sqlite3.Connection, amount: int, provider: str, purpose: str, *, reserved: bool = False) -> int:
    row = (times.now(), date.today().isoformat(), provider, purpose, amount, reserved)
    entry = db.execute("INSERT INTO spending VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
    assert entry is not None
    return entry


def reserve(db: sqlite3.Connection, config: Config, worst_case: int, provider: str, purpose: str) -> int:
    """Set money aside before a paid call. A reservation that is never settled stays spent."""
    with transaction(db):
        now = budget(db, config)
        short = [
            period for period in (now.month, now.day) if period.reached or period.spent + worst_case > period.limit
        ]
        if not short:
            return record(db, worst_case, provider, purpose, reserved=True)
        # While calls are in flight there may yet be room, since they settle for less than they reserved.
        in_flight = "SELECT 1 FROM spending WHERE reserved AND day = ? AND time > ?"
        if not db.execute(in_flight, (now.day.name, times.ago(_LONGEST_CALL))).fetchone():
            marks = [(period.name, period.limit) for period in short]
            db.executemany("INSERT OR REPLACE INTO limits_reached VALUES (?, ?)", marks)
    key = "monthlyLimitUsd" if short[0] is now.month else "dailyLimitUsd"
    raise OverBudgetError(
        f"A call that may cost {dollars(worst_case)} does not fit: {dollars(short[0].spent)} of "
        f"{dollars(short[0].limit)} is spent. Raise costBudget.{key} in {CONFIG_NAME}, or wait."
    )


def settle(db: sqlite3.Connection, reservation: int, billed: int) -> None:
    db.execute("UPDATE spending SET nanos = ?, reserved = 0 WHERE id = ?", (billed, reservation))


def record_saving(db: sqlite3.Connection, strategy: str, units: int, amount: int = 0) -> None:
    """Note work that a strategy spared, and the nanodollars that it would have cost."""
    assert strategy in STRATEGIES
    if units:
        db.execute(
            """INSERT INTO savings VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET units = units + ?3, nanos = nanos + ?4""",
            (date.today().isoformat(), strategy, units, amount),
        )


def dollars(amount: int) -> str:
    return f"${amount / NANOS:.2f}" if amount == 0 or amount >= NANOS // 100 else f"${amount / NANOS:.6f}"
