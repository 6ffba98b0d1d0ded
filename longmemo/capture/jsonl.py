"""Read memories from JSON Lines, or from one JSON array of the same objects."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from longmemo.capture.import_files import read_bytes
from longmemo.core.dates import parse_time
from longmemo.core.decoding import clean, decode
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.memory import KINDS, PRIVACIES, Draft, checked_scope, one_of
from longmemo.core.times import stamp

_MAX_MEGABYTES = 500
_MAX_LINE = 2_000_000
_EXAMPLE = 'Write one object a line, like {"text": "Deploys run on Tuesdays"}.'
_NOT_ENTRIES = ("#", "//", "```")  # comments, and the fence around a model's answer
_TOO_DEEP = "The JSON is nested too deeply. Remove the nested values; only the top-level keys are read."

# Numbers stay as they were written, so that the ids 1.1 and 1.10 differ. NaN is how data frames write "absent".
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant={"Infinity": "inf"}.get, strict=False)
_BETWEEN_VALUES = re.compile(r"[\s,]*")

_Times = Callable[[str], datetime]


class Problem(NamedTuple):
    line: int
    message: str


def read_lines(path: str, now: datetime) -> Iterator[Draft | Problem]:
    """A draft or a problem for each entry, in order. A file that cannot be read at all raises LongMemoError."""
    times = lru_cache(maxsize=1024)(partial(parse_time, now=now))
    for entry in _entries(read_bytes(Path(path), path, _MAX_MEGABYTES), path):
        if isinstance(entry, Problem):
            yield entry
            continue
        line, value = entry
        try:
            yield _draft(value, times)
        except UsageError as error:
            yield Problem(line, str(error))


def _entries(data: bytes, name: str) -> Iterator[tuple[int, Any]]:
    try:
        text = decode(data, name)
    except LongMemoError:
        if not re.match(rb'(?:\xef\xbb\xbf)?\s*\{ *"[^\0]', data):
            raise
        return _by_line(map(_decoded_line, data.splitlines()))  # one damaged line must not cost the others
    if re.match(r'\s*(?:\[\s*[{\]]|\{\s*\n\s*")', text):
        return _by_value(text)
    return _by_line(text.split("\n"))


def _decoded_line(data: bytes) -> str | None:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def _by_line(lines: Iterable[str | None]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, 1):
        if line is None:
            yield Problem(number, "The line is not valid UTF-8. Mend it and save the file as UTF-8.")
        elif len(line) > _MAX_LINE:
            yield Problem(number, f"The line is longer than {_MAX_LINE:,} characters. Split it into several memories.")
        # Joined files carry a byte order mark in the middle, and DOS tools end one with Ctrl-Z.
        elif (entry := line.strip().strip("\ufeff\x1a,")) and not entry.startswith(_NOT_ENTRIES):
            try:
                yield number, _JSON.decode(entry)
            except json.JSONDecodeError as error:
                yield Problem(number, f"Not JSON ({error.msg.removesuffix(' at')} at column {error.colno}). {_EXAMPLE}")
            except RecursionError:
                yield Problem(number, _TOO_DEEP)


def _by_value(text: str) -> Iterator[tuple[int, Any]]:
    """An array, or objects spread over several lines, each with the line it starts on."""
    position, counted, line, in_array = 0, 0, 1, False
    while (position := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        try:
            value, position = _JSON.raw_decode(text, position)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            yield Problem(error.lineno, f"Not JSON ({cause}), so the rest was not read. Mend it and import again.")
            return
        except RecursionError:
            yield Problem(line, f"{_TOO_DEEP} The rest of the file was not read.")
            return
        if position - counted > _MAX_LINE:
            yield Problem(line, f"The entry is longer than {_MAX_LINE:,} characters. Split it into several memories.")
        else:
            yield line, value
    if in_array:
        yield Problem(line, "The array has no closing ]. If the file was cut short, export it again.")


def _draft(value: Any, times: _Times) -> Draft:
    if not isinstance(value, dict):
        raise UsageError(f"Not a JSON object. {_EXAMPLE}")
    fields = {key.strip().lower(): item for key, item in value.items() if item is not None} | value
    text = _string(fields, "text")
    if not text:
        raise UsageError(f'There is no "text". {_EXAMPLE}')
    scope, privacy = _string(fields, "scope"), _string(fields, "privacy")
    at, due = _time(fields, "at", times), _time(fields, "due", times)
    return Draft(
        text=text,
        kind=one_of("kind", (_string(fields, "kind") or "fact").lower()[:80], KINDS),
        importance=_importance(_string(fields, "importance")),
        why=_string(fields, "why"),
        tags=_strings(fields, "tags"),
        files=_strings(fields, "files"),
        scope=checked_scope(scope) if scope else None,
        privacy=one_of("privacy", privacy.lower()[:80], PRIVACIES) if privacy else None,
        at=stamp(at) if at else None,
        due=due.date().isoformat() if due else None,
        session=_string(fields, "session"),
        source=_string(fields, "id") or _string(fields, "source"),
        title=_string(fields, "title"),
    )


def _string(fields: dict[str, Any], key: str) -> str | None:
    value = fields.get(key)
    if value is None:
        return None
    if not isinstance(value, str):
        found = "a list" if isinstance(value, list) else "an object" if isinstance(value, dict) else "true or false"
        raise UsageError(f'"{key}" is {found}. Write it as a string or a number.')
    return clean(value).strip() or None


def _strings(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    value = fields.get(key)
    if value is None:
        return ()
    items = re.split("[,;，；、]", value) if isinstance(value, str) else value
    if not isinstance(items, list) or not all(item is None or isinstance(item, str) for item in items):
        raise UsageError(f'"{key}" is not a list of strings. Write it like ["one", "two"].')
    return tuple(dict.fromkeys(filter(None, (clean(item or "").strip() for item in items))))


def _time(fields: dict[str, Any], key: str, times: _Times) -> datetime | None:
    value = _string(fields, key)
    if value and key == "due" and not re.search(r"\d{4}", value):
        # An open date is read as the latest one past, which is wrong for a deadline.
        raise UsageError(f'"due": {value[:80]!r} has no year. Write it like 2024-03-05.')
    try:
        return times(value) if value else None
    except UsageError as error:
        raise UsageError(f'"{key}": {error}') from None


def _importance(value: str | None) -> float | None:
    if value is None:
        return None
    try:
        importance = float(value.replace(",", ".").removesuffix("%")) / (100 if value.endswith("%") else 1)
    except ValueError:
        importance = -1
    if not 0 <= importance <= 1:
        raise UsageError(f'"importance" is {value[:80]!r}. Use a number from 0 to 1, such as 0.8.')
    return importance
