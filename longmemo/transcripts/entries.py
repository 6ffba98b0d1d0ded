"""The JSON values in a transcript's bytes, each with its line, and reading values whose shape is not sure."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode
from longmemo.transcripts.model import Wire

JSON = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_BETWEEN = re.compile(r"[\s,\ufeff\x1a]*")
_DEEPEST = 100


class Entry(NamedTuple):
    line: int
    value: Any


class BadEntryError(ValueError):
    """One record cannot be read. The others still can."""


def entries(data: bytes, name: str) -> tuple[list[Entry], list[tuple[int, str]], bool]:
    """The values, the problems by line, and whether the values stand in an array."""
    problems: list[tuple[int, str]] = []
    text = _text(data, name, problems)
    start = _skip(text, 0)
    in_array = text.startswith("[", start)
    values = []
    for entry in _values(text, start + in_array, problems):
        if _is_too_deep(entry.value):
            problems.append((entry.line, f"The JSON is nested more than {_DEEPEST} deep."))
        else:
            values.append(entry)
    return values, problems, in_array


def text_in(value: Any, *keys: str) -> str:
    """The string under these nested keys; empty where there is something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def object_in(value: Any, *keys: str) -> Wire:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Wire]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def total(counts: Wire, *keys: str) -> int | None:
    return sum(counts[key] for key in keys if isinstance(counts.get(key), int)) or None


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _text(data: bytes, name: str, problems: list[tuple[int, str]]) -> str:
    try:
        return decode(data, name)
    except LongMemoError:
        if not re.match(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"[^\0]', data):
            raise
    lines = []  # A client that is killed, or still writing, may stop in the middle of a character.
    for number, line in enumerate(data.splitlines(), 1):
        try:
            lines.append(decode(b"\xef\xbb\xbf" + line, name))
        except LongMemoError:
            lines.append("")
            problems.append((number, "The line is not valid UTF-8."))
    return "\n".join(lines)


def _values(text: str, position: int, problems: list[tuple[int, str]]) -> Iterator[Entry]:
    line, counted, end = 1, 0, -1
    while (position := _skip(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == "]":
            position += 1
            continue
        opens_line = position > end
        if opens_line:
            end = found if (found := text.find("\n", position)) >= 0 else len(text)
        try:
            value, position = _value(text, position, end) if opens_line else JSON.raw_decode(text, position)
            yield Entry(line, value)
        except (RecursionError, ValueError) as error:
            spread = opens_line and text[position:end].strip() == "{"
            if isinstance(error, json.JSONDecodeError):
                problems.append((error.lineno if spread else line, f"Not JSON ({error.msg.removesuffix(' at')})."))
            else:
                problems.append((line, "The JSON is nested too deeply, or has a number that is too long."))
            position = _next_sibling(text, position) if spread else end


def _value(text: str, start: int, end: int) -> tuple[Any, int]:
    """Its own line is tried first, since an error in the whole text costs a count of all the lines before it."""
    own = text[start:end].rstrip()
    try:
        value, length = JSON.raw_decode(own)
    except json.JSONDecodeError as error:
        if error.pos < len(own):
            raise
        return JSON.raw_decode(text, start)
    return value, start + length


def _next_sibling(text: str, start: int) -> int:
    """In indented JSON, it begins in the same column."""
    margin = text[text.rfind("\n", 0, start) + 1 : start]
    found = text.find(f"\n{margin}{{", start)
    return found if found >= 0 else len(text)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [inner for items in nested for inner in items]):
            return False
    return True
