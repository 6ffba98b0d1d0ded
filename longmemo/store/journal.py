"""The append-only log that is the truth on this machine. Whoever changes it holds the store's lock.

A write that cannot enter yet, since the budget is spent or the store is locked or read-only, waits in a file of its
own. Its events are finished, so taking it in twice adds nothing.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from longmemo.core import events, files
from longmemo.core.errors import NewerStoreError
from longmemo.core.events import Event, MalformedEventError
from longmemo.core.place import Place

_MAGIC = b"longmemo-journal"
_ID_AND_SPACE = 41


class Position(NamedTuple):
    epoch: int
    offset: int


class Record(NamedTuple):
    """One line. It has no event if it is damaged."""

    start: int
    end: int
    event: Event | None


def encode(batch: Iterable[Event]) -> bytes:
    # The id in front doubles as the line's checksum.
    return b"".join(event.id.encode() + b" " + event.line for event in batch)


def decode(line: bytes) -> Event | None:
    try:
        event = events.parse(line[_ID_AND_SPACE:])
    except MalformedEventError:
        return None
    return event if line.startswith(event.id.encode()) else None


def events_in(data: bytes) -> list[Event] | None:
    """Of a whole journal's bytes. None if they are something else."""
    header, _, body = data.partition(b"\n")
    if not _is_header(header):
        return None
    return [record.event for line in body.split(b"\n") if line for record in _records(line, 0, 0) if record.event]


class Journal:
    def __init__(self, home: str) -> None:
        self.path = os.path.join(home, "journal")
        self.last_appended: list[Event] = []

    def exists(self) -> bool:
        return os.path.isfile(self.path) and os.path.getsize(self.path) > 0

    def end(self) -> Position:
        with open(self.path, "rb") as file:
            header = file.readline(200).split()
            size = os.fstat(file.fileno()).st_size
        if len(header) < 3 or header[0] != _MAGIC or not (header[1].isdigit() and header[2].isdigit()):
            return Position(0, size)  # A damaged header costs no event.
        if int(header[1]) > events.FORMAT:
            raise NewerStoreError
        return Position(int(header[2]), size)

    def rewrite(self, records: bytes = b"") -> None:
        """Start a new epoch, which tells every view that its position means nothing any more."""
        epoch = max(time.time_ns() // 1000, self.end().epoch + 1 if self.exists() else 0)
        files.replace(self.path, b"%s %d %d\n" % (_MAGIC, events.FORMAT, epoch) + records, durable=True)

    def body(self) -> bytes:
        """All but the header, with a torn tail closed. A damaged header is kept like any damaged line."""
        data = files.read_bytes(self.path) or b""
        first, _, rest = data.partition(b"\n")
        body = rest if _is_header(first) else data
        return body + (b"\n\n" if body[-1:] not in b"\n" else b"")

    def append(self, batch: list[Event]) -> None:
        """On return the events survive a power cut. On an error, none of them is there."""
        descriptor = os.open(self.path, os.O_RDWR | os.O_APPEND | files.BINARY)
        try:
            size = os.lseek(descriptor, -1, os.SEEK_END) + 1
            torn = os.read(descriptor, 1) != b"\n"
            try:
                files.write_all(descriptor, (b"\n\n" if torn else b"") + encode(batch))
                files.flush(descriptor)
                self.last_appended = batch
            except OSError:
                with suppress(OSError):
                    os.ftruncate(descriptor, size)
                raise
        finally:
            os.close(descriptor)

    def read(self, offset: int = 0) -> Iterator[Record]:
        with open(self.path, "rb") as file:
            file.seek(offset)
            for line in file:
                start, offset = offset, offset + len(line)
                if line.strip() and not (start == 0 and _is_header(line)):
                    yield from _records(line, start, offset)

    def is_torn(self, damaged: Record) -> bool:
        """True for a write that a crash cut short, and that was never acknowledged. An empty line follows one."""
        with open(self.path, "rb") as file:
            file.seek(damaged.end - 1)
            after = file.read(2)
        return after == b"\n\n" or (len(after) == 1 and after != b"\n")

    def fetch(self, offsets: Iterable[int]) -> Iterator[Event]:
        with open(self.path, "rb") as file:
            for offset in offsets:
                file.seek(offset)
                if event := decode(_whole(file.readline())):
                    yield event


def _is_header(line: bytes) -> bool:
    return line.startswith(_MAGIC) and len(line.split()) == 3


def _whole(line: bytes) -> bytes:
    return line.rstrip(b"\r\n") + b"\n"


def _records(line: bytes, start: int, end: int) -> Iterator[Record]:
    event = decode(_whole(line))
    # Damage that took a line feed has glued the next, healthy record to this one.
    glued = -1 if event else line.rfind(b' {"', _ID_AND_SPACE) - _ID_AND_SPACE + 1
    while glued > 0 and not (event := decode(_whole(line[glued:]))):
        glued = line.rfind(b' {"', _ID_AND_SPACE, glued + _ID_AND_SPACE - 1) - _ID_AND_SPACE + 1
    if glued > 0:
        yield Record(start, start + glued, None)
    yield Record(start + max(glued, 0), end, event)


SPOOL = ".longmemo-spool"


def put_waiting(place: Place, batch: list[Event]) -> None:
    """Beside the journal, or else in the worktree, which an agent's sandbox leaves writable."""
    name = f"{_key(place)}-{time.time_ns()}-{batch[0].id[:8]}"
    try:
        _write_waiting(os.path.join(place.home, "waiting"), name, batch)
    except OSError:
        if place.root is None or os.path.islink(spool := os.path.join(place.root, SPOOL)):
            raise
        _write_waiting(spool, name, batch)
        from longmemo.git import stashes

        if not stashes.holds(place, SPOOL, place.root, f"{SPOOL}/.gitignore"):
            with suppress(OSError):  # For npm, it has the last word.
                files.replace(os.path.join(spool, ".gitignore"), b"*\n")


def waiting_paths(place: Place) -> list[str]:
    """Oldest first. The key in the name keeps out of the spool files that came with a clone."""
    own, spool = os.path.join(place.home, "waiting"), os.path.join(place.root or "", SPOOL)
    found = [(name, own) for name in files.names_in(own) if not name.startswith(".") and "-" in name]
    found += [(name, spool) for name in files.names_in(spool) if place.root and name.startswith(f"{_key(place)}-")]
    return [os.path.join(folder, name) for name, folder in sorted(found, key=lambda pair: pair[0].partition("-")[2])]


def spooled_paths(place: Place) -> list[str]:
    return [path for path in waiting_paths(place) if os.path.basename(os.path.dirname(path)) == SPOOL]


def read_waiting(path: str) -> Iterator[Event]:
    for line in (files.read_bytes(path) or b"").split(b"\n"):
        if event := decode(line + b"\n"):
            yield event


def make_key(place: Place) -> None:
    if not _key(place):
        files.replace(os.path.join(place.home, "key"), os.urandom(8).hex().encode(), durable=True)


def _key(place: Place) -> str:
    """Empty if the file is damaged."""
    key = files.read_text(os.path.join(place.home, "key"))
    return key if len(key) == 16 and key.isascii() and key.isalnum() else ""


def _write_waiting(folder: str, name: str, batch: list[Event]) -> None:
    if not os.path.isdir(folder):
        os.makedirs(folder, 0o700, exist_ok=True)
        files.flush_folder(os.path.dirname(folder))
    files.replace(os.path.join(folder, name), encode(batch), durable=True)
