"""The JSON values in a transcript's bytes, each with its line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from longmemo.capture.transcripts.model import Entry
from longmemo.core.decoding import decode
from longmemo.core.errors import LongMemoError

JSON = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_BETWEEN = re.compile(r"[\s,\ufeff\x1a]*")
_DEEPEST = 100


class Entries(NamedTuple):
    values: list[Entry]
    problems: list[tuple[int, str]]
    in_array: bool


def entries(data: bytes, name: str) -> Entries:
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
    return Entries(values, problems, in_array)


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


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _values(text: str, position: int, problems: list[tuple[int, str]]) -> Iterator[Entry]:
    line, counted = 1, 0
    while (position := _skip(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == "]":
            position += 1
            continue
        # Values that begin in the same column are siblings, so a broken one ends where the next begins.
        margin = text[max(text.rfind("\n", max(position - 40, 0), position), position - 40, -1) + 1 : position]
        sibling = text.find("\n" + " " * len(margin) + "{", position) if margin == " " * len(margin) else -1
        if sibling < 0 and margin:
            sibling = text.find("\n" + margin.strip("[") + "{", position)
        end = len(text) if sibling < 0 else sibling
        try:
            value, used = _value(text, position, end, exact=not margin)
            position += used
            yield Entry(line, value)
        except json.JSONDecodeError as error:
            cause = f"Not JSON ({error.msg.removesuffix(' at')})."
            problems.append((line + error.doc.rstrip().count("\n", 0, error.pos), cause))
            position = end
        except (RecursionError, ValueError):
            problems.append((line, "The JSON is nested too deeply, or has a number that is too long."))
            position = end


def _value(text: str, start: int, end: int, exact: bool) -> tuple[Any, int]:
    if not exact or text[end - 1] == "[":  # An error in the whole text costs a count of its lines.
        with suppress(json.JSONDecodeError):
            value, stop = JSON.raw_decode(text, start)
            return value, stop - start
    return JSON.raw_decode(text[start:end])


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [inner for items in nested for inner in items]):
            return False
    return True
