"""Count what redaction takes out during one call, so that whoever made the call can be told."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# By the text that is left, since one text may be redacted several times on its way.
_counts: ContextVar[dict[str, int] | None] = ContextVar("redactions", default=None)


def note(left: str, count: int) -> None:
    if (counts := _counts.get()) is not None:
        counts[left] = count


@contextmanager
def watched() -> Iterator[Callable[[], str]]:
    """Gives a function that words the notice, or "". Only the outermost watcher has anything to tell."""
    counts: dict[str, int] = {}
    outer = _counts.get()
    token = _counts.set(counts if outer is None else outer)
    try:
        yield lambda: notice(sum(counts.values()))
    finally:
        _counts.reset(token)


def notice(count: int) -> str:
    what = "1 secret was" if count == 1 else f"{count:,} secrets were"
    advice = 'If that was no secret, say it again in words that name what it is, such as "the id is ...".'
    return f"{what} replaced by [redacted]. {advice}" if count else ""
