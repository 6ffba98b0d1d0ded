"""A memory on one line."""

from datetime import UTC, datetime, timedelta

from longmemo.core import times
from longmemo.core.memory import SHORT_ID, Memory
from longmemo.core.phrases import phrase

_CLOCK_SKEW = timedelta(minutes=10)


def one_line(text: str, most: int) -> str:
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most and len(text) <= most * 4 else line[: most - 1].rstrip() + "…"


def headline(memory: Memory, most: int) -> str:
    """A whole document goes by its title."""
    return one_line(memory.title if memory.title and len(memory.text) > most else memory.text, most)


def labels(memory: Memory, language: str) -> list[str]:
    """What a reader must know in order not to misread it."""
    soon = times.stamp(datetime.now(UTC) + _CLOCK_SKEW)
    found = [
        memory.due and phrase("due", language, memory.due),
        memory.why and phrase("why", language, one_line(memory.why, 200)),
        memory.status not in ("accepted", "superseded") and memory.status,
        memory.bound and phrase("branch", language, memory.branch),
        memory.stale and phrase("stale", language),
        memory.at > max(soon, memory.recorded) and phrase("from", language, times.local_day(memory.at)),
        memory.until and memory.until > soon and phrase("until", language, times.local_day(memory.until)),
        memory.until and memory.until <= soon and phrase("superseded", language),
        memory.conflicts and phrase("conflict", language, ", ".join(rival[:SHORT_ID] for rival in memory.conflicts)),
    ]
    return [one_line(label, 220) for label in found if isinstance(label, str)]


def describe(memory: Memory, language: str, most: int = 500, text: str | None = None) -> str:
    """`text` is a snippet to show in place of the headline."""
    shown = one_line(text, most) if text else headline(memory, most)
    notes = labels(memory, language)
    return f"{shown} ({'; '.join(notes)})" if notes else shown
