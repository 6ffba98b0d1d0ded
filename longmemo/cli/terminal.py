"""Laying text out: fitted and coloured for a person at a terminal, whole and plain for a pipe."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TextIO

from longmemo.core import times
from longmemo.core.files import clean

BOLD, DIM, RED, YELLOW = "1", "2", "1;31", "33"

_GAP = "  "
_NARROWEST_TEXT = 24
# Chinese has no spaces: a line may end after any character, but the next does not begin with punctuation.
_HAN = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_WORD = rf"\s*(?:[{_HAN}][，。、；：！？）」』》”,.;:)]*|[^\s{_HAN}]+[，。、；：！？）]*)"


class Styled(NamedTuple):
    """Style stands beside the text and never in it, so nothing that a memory says can be taken for markup."""

    text: str
    style: str = ""


Row = Sequence[str | Styled]


def is_dumb() -> bool:
    return os.environ.get("TERM") == "dumb"


def paint(text: str, style: str, stream: TextIO) -> str:
    # The old Windows console, which sets neither variable, would print the codes.
    understands = os.name != "nt" or "WT_SESSION" in os.environ or "TERM" in os.environ
    wanted = stream.isatty() and understands and not is_dumb() and not os.environ.get("NO_COLOR")
    return f"\x1b[{style}m{text}\x1b[0m" if text and style and wanted else text


def width_of(stream: TextIO) -> int | None:
    """None for a pipe or a file, where nothing is wrapped."""
    if not stream.isatty():
        return None
    columns = os.environ.get("COLUMNS", "")
    try:
        return (int(columns) if columns.isdecimal() else 0) or os.get_terminal_size(stream.fileno()).columns or 80
    except OSError:
        return 80


def cells(text: str) -> int:
    """How many columns it takes: two for a Chinese character or an emoji."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrap(text: str, width: int, *, chop: bool = True) -> list[str]:
    """Without `chop`, a long path or a `command` overflows in one piece, so that it can be copied."""
    if cells(text) <= width:
        return [text]
    lines = [""]
    for word in re.findall(_WORD if chop else r"\s*`[^`]*`\S*|\s*\S+", text):
        if cells(lines[-1] + word) <= width:
            lines[-1] += word
            continue
        pieces = [word.lstrip()]
        if chop and cells(pieces[0]) > width:
            from rich.cells import chop_cells

            pieces = chop_cells(pieces[0], max(width, 2))
        lines += pieces
    return [line for line in lines if line]


def table(rows: Sequence[Row], stream: TextIO, width: int | None, indent: str = "") -> list[str]:
    """The lines of rows of one length. The last column wraps, and goes below the others if there is no room."""
    styled = [[_cell(cell) for cell in row] for row in rows]
    sizes = [max(cells(cell.text) for cell in column) for column in zip(*(row[:-1] for row in styled), strict=True)]
    margin = cells(indent) + sum(size + len(_GAP) for size in sizes if size)
    lines = []
    for *leading, (text, style) in styled:
        start = indent + "".join(
            paint(*cell, stream) + " " * (size - cells(cell.text)) + _GAP
            for cell, size in zip(leading, sizes, strict=True)
            if size
        )
        if width is None or margin + cells(text) <= width:
            lines.append(start + paint(text, style, stream))
        elif width - margin >= _NARROWEST_TEXT:
            first, *rest = (paint(line, style, stream) for line in wrap(text, width - margin))
            lines += [start + first, *(" " * margin + line for line in rest)]
        else:
            if start.strip():
                lines.append(start)
            lines += [f"    {paint(line, style, stream)}" for line in wrap(text, width - 4)]
    return [line.rstrip() for line in lines]


def relative(stamp: str) -> str:
    """Beyond two months a date says more."""
    seconds = (datetime.now(UTC) - datetime.fromisoformat(stamp)).total_seconds()
    minutes = round(abs(seconds) / 60)
    if minutes < 1:
        return "just now"
    if minutes > 60 * 24 * 60:
        return str(times.local_day(stamp))
    unit, size = ("min", 1) if minutes < 60 else ("hour", 60) if minutes < 23.5 * 60 else ("day", 24 * 60)
    count = round(minutes / size)
    span = f"{count} {unit}{'s' if count > 1 and unit != 'min' else ''}"
    return f"{span} ago" if seconds > 0 else f"in {span}"


def _cell(cell: str | Styled) -> Styled:
    text, style = cell if isinstance(cell, Styled) else (cell, "")
    return Styled(clean(text).replace("\n", " ").replace("\t", " "), style)
