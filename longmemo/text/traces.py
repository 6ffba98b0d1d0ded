"""Recognising a purged text elsewhere: quoted, escaped, respaced or cut short."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from longmemo.core.events import Event
from longmemo.core.memory import SHORT_ID
from longmemo.text.terms import wording

_PIECE = 48  # Letters from each end, since a log or a view may keep only one of them.
_TELLING_BYTES = 12  # A text with fewer turns up inside other words by chance.
_ANCHOR = 4


def letters(text: str) -> str:
    """What is left of a text however a shell, JSON or Markdown spelt it."""
    return re.sub(r"[\W_]+", "", text.casefold())


def loosely(text: str) -> str:
    """Looser than a repetition: a secret is given away in any case."""
    return wording(text.casefold())


def is_telling(found: str) -> bool:
    return len(found) >= _ANCHOR and len(found.encode()) >= _TELLING_BYTES


class Traces:
    """Thousands of texts are looked for in one pass."""

    def __init__(self, texts: Iterable[str], *, whole: bool = False) -> None:
        self._by_anchor: dict[str, set[str]] = defaultdict(set)
        short = set()
        for text in texts:
            found = letters(text)
            if is_telling(found):
                for piece in (found,) if whole else (found[:_PIECE], found[-_PIECE:]):
                    middle = (len(piece) - _ANCHOR) // 2
                    self._by_anchor[piece[middle : middle + _ANCHOR]].add(piece)
            elif text.strip() and not whole:
                short.add(re.escape(" ".join(text.casefold().split())))
        self._short = re.compile(f"(?<![a-z0-9])(?:{'|'.join(sorted(short))})(?![a-z0-9])") if short else None

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Traces":
        """Their text, and their reason and title where these say enough to be told from other text."""
        texts = []
        for event in events:
            texts.append(text_of(event))
            texts += [more for key in ("why", "title") if is_telling(letters(more := text_of(event, key)))]
        return cls(texts)

    def within(self, text: str) -> bool:
        if self._short and self._short.search(" ".join(text.casefold().split())):
            return True
        found = letters(text)
        anchors = self._by_anchor.keys() & {found[at : at + _ANCHOR] for at in range(len(found))}
        return any(piece in found for anchor in anchors for piece in self._by_anchor[anchor])


def without_lines(text: str, tells: Callable[[str], bool]) -> str:
    kept = "\n".join(line for line in text.split("\n") if not tells(line))
    if tells(kept):  # An editor wrapped it, so no one line shows it.
        return "\n".join(part for part in kept.split("\n\n") if not tells(part))
    return kept


def text_of(event: Event, key: str = "text") -> str:
    """An event of an unknown type may hold anything under any key."""
    value = event.body.get(key)
    return value if isinstance(value, str) else ""


def short_ids(text: str) -> set[str]:
    """The ids that a view or a note labels its lines with."""
    return set(re.findall(rf"(?<![0-9a-f])[0-9a-f]{{{SHORT_ID}}}", text))
