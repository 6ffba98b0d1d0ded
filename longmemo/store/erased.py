"""Fingerprints of what was purged, by which it is known at every way in. They never leave this machine.

Each clone keeps its own in the store, and a copy in the user's data folder, which the project's other clones read.
"""

import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from longmemo.core import files, times
from longmemo.core.errors import LongMemoError
from longmemo.core.events import Event, digest
from longmemo.core.files import locked
from longmemo.core.memory import GLOBAL_SCOPE
from longmemo.core.place import global_place
from longmemo.store import data_folder, index, tombstones
from longmemo.store.sessions import Operation
from longmemo.store.store import Store
from longmemo.text.traces import is_telling, letters, loosely, text_of, without_lines

_NAME = "erased"
_OWN_REASON_BYTES = 24
_IN_LOCAL_DB = ("purged origins", "erased lines")  # Where the first release kept its keys.


class _Book(NamedTuple):
    key: str
    prints: dict[str, str]  # each with when it was purged
    starts: dict[str, list[int]]  # For twelve bits of how a text began, how many letters it had.

    def start_of(self, found: str) -> str:
        return str(zlib.crc32(f"{self.key}{found[:4]}".encode(errors="replace")) & 0xFFF)

    def is_within(self, found: str, scope: str) -> bool:
        return bool(self.starts) and any(
            self.when(digest("whole", scope, found[at : at + length]))
            for at in range(len(found))
            for length in self.starts.get(self.start_of(found[at : at + 4]), ())
        )

    def print_of(self, name: str) -> str:
        return digest(self.key, name)[:20]

    def when(self, name: str) -> str | None:
        return self.prints.get(self.print_of(name)) if self.prints else None


class Erased:
    """`in` answers for what this clone purged: an origin key, a document's id or place, or a line of notes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._own = _read(store.path(_NAME))
        origins, lines = (store.local.get(name) for name in _IN_LOCAL_DB)
        if origins or lines or (not self._own.prints and tombstones.purged(store.db)):
            self.note(dict.fromkeys(lines or (), times.now()) | (origins or {}))
            for name in _IN_LOCAL_DB if store.writable else ():
                store.local.put(name, None)

    def __contains__(self, name: str) -> bool:
        return self.when(name) is not None

    def when(self, name: str) -> str | None:
        return self._own.when(name)

    def bars(self, fields: Mapping[str, Any], *, by_heading: bool = True) -> bool:
        """Whether a text that is being read in says what was purged, be it under another heading or among more."""
        if not self._books:
            return False
        scope, found = fields["scope"], letters(fields["text"])
        forms = {found, _bare(fields) if by_heading else ""} - {""}
        whose = ("own", "team") if fields["privacy"] == "team" else ("own",)
        names = [digest(who, scope, form) for who in whose for form in forms]
        return any(map(self._anywhere, names)) or any(book.is_within(found, scope) for book in self._books)

    def without(self, scope: str, text: str) -> str:
        """Less the lines that hold what was purged, from the global store too. An agent may still have it in mind."""
        books = [*((book, scope) for book in self._books), (self._global_book, GLOBAL_SCOPE)]
        books = [(book, whose) for book, whose in books if book.starts]

        def tells(line: str) -> bool:
            found = letters(line)
            return any(book.is_within(found, whose) for book, whose in books)

        return without_lines(text, tells) if books else text

    def has_row(self, session: str, time: str, type: str) -> bool:
        return bool(self._anywhere(digest("row", session, time, type)))

    def note_rows(self, rows: Iterable[Operation]) -> None:
        """These are being erased from the log of sessions, and a backup may hold them."""
        if names := [digest("row", row.session, row.time, row.type) for row in rows]:
            self.note(dict.fromkeys(names, times.now()))

    def covers(self, event: Event) -> bool:
        """Whether an event in a backup was purged, or says what its owner purged afterwards."""
        if not self._books or event.type == "purge":
            return False
        if self.has_event(event.id):
            return True
        body = event.body
        if event.shared or event.type not in ("remember", "state") or index.has_event(self._store.db, event.id):
            return False  # The team's memory goes only by its id, since a tombstone would take it from everyone.
        names = [digest("said", body["scope"], loosely(body["text"])), *_origin_of(event)]
        return body["time"] <= max(map(self._anywhere, names)) and not self._anywhere(f"spared {event.id}")

    def has_event(self, event_id: str) -> bool:
        return bool(self._anywhere(f"event {event_id}"))

    def note_purged(self, own: list[Event], others: Iterable[Event] = (), spared: Iterable[str] = ()) -> None:
        """What went on others' word bars only the team's memory. The `spared` have the same words, and stay."""
        names = [f"spared {memory_id}" for memory_id in spared]
        names += [name for victim in own for name in _names(victim, "own")]
        names += [name for victim in others if victim.shared for name in _names(victim, "team")]
        when = max([times.now(), *(victim.body["time"] for victim in own)])
        self.note(dict.fromkeys(names, when), (found for victim in own for found in _telling_parts(victim)))

    def note(self, names: Mapping[str, str], texts: Iterable[str] = ()) -> None:
        store = self._store
        names = {f"event {target}": times.now() for target in tombstones.purged(store.db)} | {**names}
        if not store.writable:
            return self._own.prints.update({self._own.print_of(name): when for name, when in names.items()})
        with locked(store.path(f"{_NAME}.lock"), store.patience):
            self._own = book = _read(store.path(_NAME))
            book.prints.update({book.print_of(name): when for name, when in names.items()})
            for found in texts:
                book.starts[book.start_of(found)] = sorted({*book.starts.get(book.start_of(found), ()), len(found)})
            data = json.dumps(book).encode()
            try:
                os.makedirs(folder := os.path.join(data_folder.own(store.place), _NAME), 0o700, exist_ok=True)
                files.replace(os.path.join(folder, digest(book.key)), data, durable=True)
            except (OSError, LongMemoError) as error:
                store.log_trouble("purge", f"A new clone will not know of it: {error}")
            files.replace(store.path(_NAME), data, durable=True)
        return None

    def _anywhere(self, name: str) -> str:
        """When a clone on this machine last purged it; empty if none has."""
        return max((book.when(name) or "" for book in self._books), default="")

    @cached_property
    def _global_book(self) -> _Book:
        return _read(os.path.join(global_place().home, _NAME))

    @cached_property
    def _books(self) -> list[_Book]:
        books = [self._own]
        with suppress(OSError):
            for folder in (os.path.join(each, _NAME) for each in data_folder.of_project(self._store.place)):
                books += [_read(os.path.join(folder, name)) for name in files.names_in(folder)]
        return [book for number, book in enumerate(books) if book.prints and book not in books[:number]]


def _read(path: str) -> _Book:
    with suppress(ValueError):
        match json.loads(files.read_text(path)):
            case [str(key), dict(prints), dict(starts)]:
                return _Book(key, prints, starts)
    return _Book(os.urandom(16).hex(), {}, {})


def _names(victim: Event, whose: str) -> Iterator[str]:
    body, text = victim.body, text_of(victim)
    yield f"event {victim.id}"
    if victim.type not in ("remember", "state"):
        return
    yield from _origin_of(victim)
    if places := tombstones.places_of(body):
        yield from (victim.id, *places)
    if letters(text):
        yield from (digest(whose, body["scope"], form) for form in (letters(text), _bare(body)) if form)
    if text and whose == "own":
        yield digest("said", body["scope"], loosely(text))
        yield from (digest("whole", body["scope"], found) for found in _telling_parts(victim))


def _telling_parts(victim: Event) -> list[str]:
    """The letters of its text, and of a reason that is too long to be a stock phrase."""
    text, why = letters(text_of(victim)), letters(text_of(victim, "why"))
    return [found for found in (text, why if len(why.encode()) >= _OWN_REASON_BYTES else "") if is_telling(found)]


def _origin_of(event: Event) -> list[str]:
    body = event.body
    has_one = event.type == "remember" and "origin" in body
    return [index.origin_key(body["scope"], body["privacy"], body["origin"])] if has_one else []


def _bare(fields: Mapping[str, Any]) -> str:
    """Its letters, less the headings that it holds or that were put in front of it."""
    text = re.sub(r"(?m)^(?:#+|=+) .*", "", fields["text"])
    lead = re.match(r"(.+?):\s", text)
    headings = {fields.get("title"), *(tag.rstrip(":：") for tag in fields.get("tags") or ())}
    is_led = lead and (lead[1] in headings or {*lead[1].split(" › ")} <= headings)
    return letters(text[lead.end() :] if lead and is_led else text)
