"""Markdown as people write it, read as a list of entries: bullets and paragraphs under headings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from longmemo.core.events import digest
from longmemo.text.headings import is_subject

OPENERS = ("#", ">", "```", "~~~", "[ ]", "[x]", "[X]")  # These are markup at the start of a line.

_MARKER = r"([-*+]|\d{1,3}[.)])(?:\s+|$)|([•·]|\d{1,3}、|-(?=[^\x00-\x7f]))\s*"
TAG = r"(?<!\\)<!--\s*([0-9a-f]{8})\s*-->"
_BOXES = {"[ ]": False, "[x]": True, "[X]": True}
_LONE = "#"
_FENCES = ("```", "~~~")
_CONFLICT = ("<<<<<<<", "|||||||", ">>>>>>>")


class Entry(NamedTuple):
    text: str  # As written, with its line breaks, but without its marker, box and tag.
    headings: tuple[str, ...]  # Outermost first.
    marker: str = ""  # "-", "1." and so on; empty for a paragraph.
    indent: int = 0
    ticked: bool | None = None  # None where there is no box.
    tag: str | None = None  # The id in its comment.


def entries(text: str, *, lone_headings: bool = False) -> list[Entry]:
    """With `lone_headings`, one that has nothing under it and is long enough to be a statement is a paragraph."""
    found = []
    for headings, marker, indent, lines in _blocks(text):
        if marker == _LONE:
            if lone_headings and _is_statement(lines[0]):
                found.append(Entry(lines[0], headings))
            continue
        written, tag = "\n".join(lines).strip(), None
        ticked = _BOXES.get(written[:3]) if marker and written[3:4] != "(" else None
        if "<!--" in written and (match := re.search(TAG, written)):
            written, tag = f"{written[: match.start()].rstrip()} {written[match.end() :].lstrip()}", match[1]
        if written := written[3 * (ticked is not None) :].strip():
            found.append(Entry(written, headings, marker, indent, ticked, tag))
    return found


def with_steps(found: list[Entry]) -> list[Entry]:
    """In a view, the numbered lines nested under a memory's line are the rest of its text."""
    whole: list[Entry] = []
    for entry in found:
        last = whole[-1] if whole else entry
        is_nested = last.tag and not entry.tag and entry.indent > last.indent and entry.headings == last.headings
        if is_nested and entry.marker[:1].isdigit() and last.ticked is None:
            whole[-1] = last._replace(text=f"{last.text}\n{entry.marker} {entry.text}")
        else:
            whole.append(entry)
    return whole


def has_conflict(text: str) -> bool:
    return any(line.startswith(_CONFLICT) for line in text.split("\n"))


def unwrapped(text: str) -> str:
    """Lines that were broken to fit a width, joined again. Chinese is broken where it has no space."""
    if "\n" not in text or any(fence in text for fence in _FENCES):
        return text
    return re.sub(r"\s*\n\s*", " ", re.sub(r"(?<=[\u2e80-\uffef])\s*\n\s*(?=[\u2e80-\uffef])", "", text))


def fingerprint(text: str) -> str:
    """Equal for a line however it was wrapped or a formatter escaped it."""
    words = text.replace("\\_", "_").replace("\\*", "*").split()
    line = " ".join(words)
    return digest(line if line.isascii() else re.sub(r" (?=[^ -~])|(?<=[^ -~]) ", "", line))[:8]


def _is_statement(heading: str) -> bool:
    return (len(heading.split()) > 2 or sum(each >= "\u2e80" for each in heading) > 5) and is_subject(heading)


def _blocks(text: str) -> Iterator[tuple[tuple[str, ...], str, int, list[str]]]:
    path: list[tuple[int, str]] = []
    marker, indent, fence = "", 0, ""
    lines: list[str] = []
    markers, is_lone = re.compile(_MARKER), False
    for line in [*text.split("\n"), None]:
        bare = (line or "").strip()
        if line is not None and (fence or bare.startswith(_FENCES)) and not line.startswith(_CONFLICT):
            if lines and not fence and lines[-1].endswith("-->"):
                yield tuple(title for _, title in path), marker, indent, lines
                marker, lines = "", []
            lines.append(line.rstrip())
            is_lone = False
            opens = not fence and bare.count(bare[:3]) == 1
            fence = bare[:3] if opens else "" if bare.startswith(fence) else fence
            continue
        depth = len(line or "") - len((line or "").lstrip())
        level = len(bare) - len(bare.lstrip("#"))
        is_heading = 0 < level <= 6 and (bare[level : level + 1] in ("", " ") or level > 1) and "-->" not in bare
        is_rule = len(bare) > 2 and not bare.strip(bare[0] + " ") and bare[0] in "-=*_"
        is_gap = not bare or is_rule or bare.startswith(_CONFLICT)
        start = None if is_gap else markers.match(bare)
        # A tag closes its line, so what is typed below it at the margin is a new one.
        if lines and (is_gap or is_heading or start or (lines[-1].endswith("-->") and depth <= indent)):
            if is_rule and bare[0] in "-=" and len(lines) == 1 and not marker and bare != "=======":
                underlined = 1 + (bare[0] == "-")
                path = [*(above for above in path if above[0] < underlined), (underlined, lines[0])]
            else:
                yield tuple(title for _, title in path), marker, indent, lines
            marker, lines = "", []
        if is_lone and (line is None or (is_heading and level <= path[-1][0])):
            yield tuple(title for _, title in path[:-1]), _LONE, 0, [path[-1][1]]
        is_lone = is_heading or (is_lone and is_gap)
        if is_heading:
            path = [*(above for above in path if above[0] < level), (level, bare[level:].strip(" #"))]
        elif start:
            marker, indent, lines = start[1] or start[2], depth, [bare[start.end() :]]
        elif not is_gap:
            indent = indent if lines else depth
            lines.append(bare)
