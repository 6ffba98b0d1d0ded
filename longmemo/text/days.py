"""Calendar arithmetic on runs of whole days. Weeks start on Monday."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

FIRST_YEAR, LAST_YEAR = 1900, 2199
DAY = timedelta(days=1)

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Days(NamedTuple):
    first: date
    after: date  # the day after the last

    @property
    def last(self) -> date:
        return self.after - DAY

    @property
    def length(self) -> int:
        return (self.after - self.first).days


class Outlook(NamedTuple):
    """From where, and in which direction, an open phrase such as "Friday" or "March" is read."""

    today: date
    forward: bool

    def nearest(self, candidate: Callable[[int], Days]) -> Days:
        """The closest of a recurring run of days; `candidate` builds the one so many periods away."""
        for distance in range(9):  # 29 February can be eight years off
            try:
                days = candidate(distance if self.forward else -distance)
            except ValueError:
                continue
            if days.after > self.today if self.forward else days.first <= self.today:
                return days
        raise ValueError("no such day")


def run(first: date, length: int = 1) -> Days:
    return Days(first, first + length * DAY)


def months(year: int, month: int, length: int = 1) -> Days:
    first = date(year, month, 1)
    return Days(first, shifted(first, length, "month"))


def shifted(day: date, count: int, unit: str) -> date:
    """A month after 31 January is the last day of February."""
    if unit not in _MONTHS_IN:
        return day + count * (1 if unit == "day" else 7) * DAY
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    last = date(year + (month == 11), (month + 1) % 12 + 1, 1) - DAY
    return last.replace(day=min(day.day, last.day))


def around(day: date, unit: str, offset: int = 0) -> Days:
    """The day, weekend, week, month, quarter or year that is `offset` of them away from `day`."""
    day = shifted(day, offset, unit)
    if unit in _MONTHS_IN:
        length = _MONTHS_IN[unit]
        return months(day.year, day.month - (day.month - 1) % length, length)
    monday = day - day.weekday() * DAY
    return {"day": run(day), "week": run(monday, 7), "weekend": run(monday + 5 * DAY, 2)}[unit]


def third(days: Days, index: int) -> Days:
    """The early (0), middle (1) or late (2) part: of a month, days 1-10, 11-20 and the rest."""
    size = 10 if 28 <= days.length <= 31 else days.length // 3
    first = days.first + index * size * DAY
    return Days(first, days.after) if index == 2 else run(first, size)
