"""What someone did to a view: its lines now, against those of the generation that they started from."""

import re
from collections.abc import Callable
from typing import NamedTuple

from longmemo.edits.line_text import likeness
from longmemo.store.generations import Line
from longmemo.text.labels import phrase
from longmemo.text.outline import TAG, Entry, entries, fingerprint, has_conflict, unwrapped, with_steps
from longmemo.views.layout import MARK
from longmemo.views.lines import NO_MEMORY
from longmemo.views.writer import body_digest, line_of

ALIKE = 0.55
_MOST_PAIRS = 2500
_MOST_PIECES = 4
_WRAPPED = 64


class Saved(NamedTuple):
    generation: str | None  # None if the first comment is gone.
    entries: list[Entry]
    is_untouched: bool
    is_whole: bool  # Only then does a missing line mean anything.
    is_dated: bool  # It has the line with which the state file ends.


class Difference(NamedTuple):
    tagged: list[tuple[Entry, Line | None]]  # The lines that name something, each with how it was, if it was there.
    added: list[Entry]
    removed: list[Line]


def read_view(text: str) -> Saved:
    text = text.replace("\xa0", " ")
    headers = re.compile(rf"(?<!\\){MARK}\s+([0-9a-f-]+)(?:(?!\n\n|<!--).)*?(?:-->|$(?=\n\n))|^{MARK}.*?$", re.S | re.M)
    header = headers.search(text)
    generation, body = header and header[1], headers.sub("", text)
    is_untouched = generation is not None and generation.partition("-")[0] == body_digest(body)

    def either(key: str) -> str:
        return "|".join(r"\s*".join(map(re.escape, phrase(key, each).split())) for each in ("en", "zh"))

    # What is typed below the last line belongs to no section.
    body, dates = re.subn(rf"(?m)^[^\S\n]*(?:{either('updated')}|\?+):\s*[-\d:TZ]*(?:\s+[\d:]+)?\s*$", "\n#\n", body)
    body = re.sub(rf"(?m)^.*`longmemo\s+list`.?\s*<!-- {NO_MEMORY} -->", "\n#\n", body)
    # A line that was commented out is removed.
    comment = rf"(?ms)^[ \t]*(?!{TAG})<!--(?:{TAG}|(?!-->).)*+(?:-->)?"
    body = re.sub(comment, lambda found: "" if found[2] and found[0].endswith("-->") else found[0], body)
    body = re.sub(rf"(?m)^[^\S\n]*(?:- )?(?:{either('none')}|{either('more')})\s*$", "\n", body)
    found = with_steps(entries(body, lone_headings=True))
    if found and not found[0].headings and body.lstrip().startswith(f"# {found[0].text}"):
        del found[0]  # The title of a page that has lost all its lines.
    return Saved(generation, found, is_untouched, bool(body.strip()) and not has_conflict(text), dates > 0)


def compare(now: list[Entry], before: list[Line], shown: Callable[[str], str]) -> Difference:
    """`shown` gives the text behind an id, by which a line that has lost its comment is known again."""
    hashes = {line.hash for line in before}
    by_id = {line.id: line for line in before if line.id != NO_MEMORY}
    found: dict[str, Entry] = {}
    loose = []
    # Of a line and its changed copy, the copy is the new one.
    for entry in sorted(_rejoined(now, hashes), key=lambda entry: fingerprint(entry.text) not in hashes):
        if _is_struck_out(entry) and fingerprint(entry.text) not in hashes:
            continue
        if entry.tag and entry.tag != NO_MEMORY and entry.tag not in found:
            found[entry.tag] = entry
        elif entry.tag != NO_MEMORY or (before and "??" not in entry.text):
            loose.append(entry._replace(tag=None))
    missing = {key: line for key, line in by_id.items() if key and key not in found}
    added = []
    for entry in loose:
        if (hashed := fingerprint(entry.text)) not in hashes:
            added.append(entry)
        elif key := next((key for key, line in missing.items() if line.hash == hashed), None):
            found[key] = entry._replace(tag=key)
            del missing[key]
    texts = {key: shown(key) for key in missing} if added else {}
    for key, index in pair_up(texts, [unwrapped(entry.text) for entry in added]).items():
        found[key] = added[index]._replace(tag=key)
        del missing[key]
    taken = {entry._replace(tag=None) for entry in found.values()}
    tagged = [(entry, by_id.get(key)) for key, entry in found.items()]
    new = [line for entry in added if entry not in taken for line in _apart(entry)]
    return Difference(tagged, new, [*missing.values()])


def is_same(entry: Entry, before: Line | None) -> bool:
    return line_of(entry) == before and not entry.ticked


def pair_up(old: dict[str, str], new: list[str]) -> dict[str, int]:
    """Which of the new texts each old one most likely became."""
    if len(old) * len(new) > _MOST_PAIRS:
        return {}
    scored = ((likeness(text, other), key, index) for key, text in old.items() for index, other in enumerate(new))
    pairs: dict[str, int] = {}
    for score, key, index in sorted(scored, reverse=True):
        if score >= ALIKE and key not in pairs and index not in pairs.values():
            pairs[key] = index
    return pairs


def _is_struck_out(entry: Entry) -> bool:
    return bool(entry.tag and re.fullmatch(r"(?:[-\d]+ |[^~]{,24} · )?~~[^~]+~~(?: \(.*\))?", entry.text))


def _apart(entry: Entry) -> list[Entry]:
    """Short lines with no bullets were typed one by one. Long ones are a paragraph that an editor wrapped."""
    lines = entry.text.split("\n")
    is_short = all(len(line.encode()) < _WRAPPED for line in lines[:-1])
    is_list = is_short and not entry.marker and not any(line[:1].islower() or line[:1] in "`~|" for line in lines[1:])
    return [entry._replace(text=line) for line in lines] if is_list else [entry]


def _rejoined(now: list[Entry], hashes: set[str]) -> list[Entry]:
    """Wrapping can leave a dash or a number at the start of a line, where it looks like a bullet."""
    whole: list[Entry] = []
    for entry in now:
        joined = entry
        for count, earlier in enumerate(reversed(whole[-_MOST_PIECES:]) if entry.tag else (), 1):
            if earlier.tag or fingerprint(entry.text) in hashes:
                break
            joined = earlier._replace(text=f"{earlier.text}\n{joined.marker} {joined.text}", tag=entry.tag)
            if fingerprint(joined.text) in hashes:
                whole[-count:], entry = [], joined
                break
        whole.append(entry)
    return whole
