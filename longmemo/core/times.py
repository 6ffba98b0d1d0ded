"""Stored times: UTC to the millisecond, of one width, so that they sort as text."""

from datetime import UTC, date, datetime, time, timedelta


def stamp(moment: datetime) -> str:
    """A moment without a zone is taken as the user's local time."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"


def now() -> str:
    return stamp(datetime.now(UTC))


def ago(span: timedelta) -> str:
    return stamp(datetime.now(UTC) - span)


def shifted(stamped: str, by: timedelta) -> str:
    return stamp(datetime.fromisoformat(stamped) + by)


def start_of(day: date) -> str:
    """Midnight in the user's zone."""
    return stamp(datetime.combine(day, time()))


def local(stamped: str) -> datetime:
    moment = datetime.fromisoformat(stamped)
    try:
        return moment.astimezone()
    except (OSError, OverflowError, ValueError):  # Windows knows no local time before 1970.
        return moment


def local_day(stamped: str) -> date:
    return local(stamped).date()
