"""The append-only log that is the truth on this machine. Whoever changes it holds the store's lock."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from longmemo.core import events, files
from longmemo.core.errors import NewerStoreError
from longmemo.core.events import Event, MalformedEventError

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
