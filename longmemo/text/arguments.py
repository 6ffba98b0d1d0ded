"""Reading the arguments that people and programs spell in more than one way."""

from collections.abc import Iterable
from datetime import date, datetime

from longmemo.core import times

When = str | date | datetime
Several = str | Iterable[str]


def stamp_of(when: When | None, *, end: bool = False) -> str | None:
    """With `end`, a whole day or month stands for its last moment."""
    if when is None:
        return None
    from longmemo.text.dates import parse_time

    text = when if isinstance(when, str) else when.isoformat()
    return times.stamp(parse_time(text, datetime.now().astimezone(), end=end))


def several(values: Several | None) -> tuple[str, ...]:
    return () if values is None else (values,) if isinstance(values, str) else tuple(values)


def names(values: Several | None) -> list[str] | None:
    """Names in a list, or with commas between them."""
    if values is None:
        return None
    return [name for value in several(values) for name in value.replace(",", " ").lower().split()]
