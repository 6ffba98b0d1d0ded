"""Cut a Markdown file into the blocks that can each stand as a memory."""

import re
from typing import NamedTuple

from longmemo.text.outline import Entry, entries

_OUR_BLOCK = "<!-- longmemo: begin -->", "<!-- longmemo: end -->"
_LONGEST = 8000
_LONGEST_HEADING = 120


class Block(NamedTuple):
    heading: str  # the nearest one above, unless that is the document's title
    text: str


def outline(text: str) -> tuple[str | None, list[Block]]:
    """The title, and each paragraph, bullet or numbered list, with its code and what its closing colon announces."""
    text = _without_spans(text)
    first = re.match(r"\s*+# +(.+)", text)
    title = first[1].strip(" #") if first else None
    groups: list[list[Entry]] = []
    size = 0
    for entry in entries(text):
        if groups and size < _LONGEST and _belongs(entry, groups[-1]):
            groups[-1].append(entry)
            size += len(entry.text)
        else:
            groups.append([entry])
            size = len(entry.text)
    blocks = [Block(_heading(group[0], title), _written(group)) for group in groups]
    return title and title[:_LONGEST_HEADING], [block for block in blocks if re.search(r"\w", block.text)]


def _belongs(entry: Entry, group: list[Entry]) -> bool:
    first, last = group[0], group[-1]
    if entry.headings != first.headings:
        return False
    if entry.indent > first.indent or entry.text.startswith(("```", "~~~")):
        return True
    if first.marker:
        return first.marker[0].isdigit() and entry.marker[:1].isdigit()
    return last.text.rstrip("*_").endswith((":", "：")) or bool(entry.marker and last.marker)


def _heading(entry: Entry, title: str | None) -> str:
    nearest = entry.headings[-1] if entry.headings and entry.headings != (title,) else ""
    return nearest.strip("*:： ")[:_LONGEST_HEADING]


def _written(group: list[Entry]) -> str:
    lines = []
    for entry in group:
        is_plain = entry is group[0] and not entry.marker[:1].isdigit()
        marker = "" if is_plain or not entry.marker else f"{' ' * entry.indent}{entry.marker} "
        lines.append(marker + {None: "", True: "[x] ", False: "[ ] "}[entry.ticked] + entry.text)
    return "\n".join(lines)


def _without_spans(text: str) -> str:
    """Less the instructions that `install` wrote, and comments that stand on lines of their own."""
    for opening, closing in (_OUR_BLOCK, ("<!--", "-->")):
        first, *rest = f"\n{text}".split(f"\n{opening}")
        spans = (part.partition(closing) for part in rest)
        kept = (f"\n{after}" if end else f"\n{opening}{cut}" for cut, end, after in spans)
        text = (first + "".join(kept))[1:]
    return text
