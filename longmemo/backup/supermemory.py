"""A backup in SuperMemory: a set of parts, each a document that carries its checksum and is never changed."""

import base64
import hashlib
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from longmemo.backup.contents import Contents
from longmemo.core import files
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.events import Event, digest, parse
from longmemo.core.files import locked
from longmemo.core.progress import Progress
from longmemo.providers.supermemory import Listed, Namespace
from longmemo.store.store import Store

_PREFIX = "supermemory"
_CHECKSUM = "longmemo_sha256"
_PART_BYTES = 200_000
_LARGEST_PART = 4_000_000
# The service may respace a text, and doubles one whose upload is retried. Base64 between two marks survives both.
_BEGIN, _END = "BEGIN-LONGMEMO-1", "END-LONGMEMO"


def namespace_of(place: str) -> str | None:
    """The NAME of "supermemory:NAME". None for a file's name."""
    prefix, _, name = place.partition(":")
    if prefix.lower() != _PREFIX:
        return None
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name):
        raise UsageError("Name the backup, as in supermemory:my-shop. A name takes letters, digits, - and _.")
    return name


def upload(store: Store, name: str, contents: Contents, progress: Progress) -> int:
    """Send what is missing, and only then delete the parts that are broken or hold what is withheld."""
    namespace = Namespace(store, name, "backup")
    with locked(store.path("backup.lock"), store.patience):
        receipts = _Receipts(store.path(f"supermemory-{digest(namespace.address, name)[:12]}.json"))
        events = {event.id: event for event in contents.events}
        there, doomed = set[str](), []
        try:
            for checksum, listed in _parts(namespace):
                ids = receipts.verified.get(checksum)
                if ids is None or not contents.withheld.isdisjoint(ids):
                    found = _fetch(namespace, listed, checksum)
                    if found is None:
                        ids = receipts.sent.get(checksum, [])
                    else:
                        ids = receipts.verified[checksum] = [event.id for event in found]
                        # What another machine put in a doomed part has to be carried over.
                        events |= {event.id: event for event in found if event.id not in contents.withheld}
                    if found == [] or not contents.withheld.isdisjoint(ids):
                        receipts.verified.pop(checksum, None)
                        doomed.append(listed.id)
                        continue
                there.update(ids)
            missing, done = [event for id, event in events.items() if id not in there], 0
            for part in _cut(missing):
                receipts.sent[_send(namespace, part)] = [event.id for event in part]
                progress("Uploading", done := done + len(part), len(missing))
        finally:
            receipts.save()
        for id in doomed:
            namespace.delete(id)
    return done


def download(store: Store, name: str, progress: Progress) -> list[Event]:
    namespace = Namespace(store, name, "restore")
    parts, events = _parts(namespace), list[Event]()
    if not parts:
        raise LongMemoError(f"supermemory:{name} holds no backup. Check the name and SUPERMEMORY_API_KEY.")
    for number, (checksum, listed) in enumerate(parts, 1):
        found = _fetch(namespace, listed, checksum)
        if found is None:
            raise LongMemoError("SuperMemory is still processing the backup. Nothing was changed. Try again shortly.")
        if not found:
            raise LongMemoError(
                f"The document {listed.id} in supermemory:{name} does not match its checksum. Nothing was changed. "
                "Delete it there; then back up again if the store still exists, or restore the rest."
            )
        events += found
        progress("Downloading", number, len(parts))
    return events


class _Receipts:
    """The event ids in each part, by checksum, so that a part is read back only once. Losing them costs only time."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.sent: dict[str, list[str]] = {}
        self.verified: dict[str, list[str]] = {}
        with suppress(ValueError, TypeError):
            self.sent, self.verified = map(dict, json.loads(files.read_text(path)))

    def save(self) -> None:
        unverified = {checksum: ids for checksum, ids in self.sent.items() if checksum not in self.verified}
        files.replace(self._path, json.dumps([unverified, self.verified]).encode())


def _parts(namespace: Namespace) -> list[tuple[str, Listed]]:
    """Other documents in the namespace are left alone."""
    return [(str(each.metadata[_CHECKSUM]), each) for each in namespace.list() if _CHECKSUM in each.metadata]


def _cut(events: list[Event]) -> Iterator[list[Event]]:
    """Tombstones go first, so that an upload which is cut short brings nothing back."""
    part, size = [], 0
    for event in sorted(events, key=lambda event: event.type not in ("forget", "purge")):
        part.append(event)
        if (size := size + len(event.line)) >= _PART_BYTES:
            yield part
            part, size = [], 0
    if part:
        yield part


def _send(namespace: Namespace, part: list[Event]) -> str:
    data = b"".join(event.line for event in part)
    checksum = hashlib.sha256(data).hexdigest()
    text = f"{_BEGIN}\n{base64.encodebytes(zlib.compress(data)).decode()}{_END}\n"
    # To reuse the id of a broken part would append to it.
    namespace.add(f"longmemo-{os.urandom(12).hex()}", text, {_CHECKSUM: checksum})
    return checksum


def _fetch(namespace: Namespace, listed: Listed, checksum: str) -> list[Event] | None:
    """Empty for a broken part, and None for one that is still being processed."""
    content = namespace.content(listed.id)
    if not content:
        return [] if listed.status in ("done", "failed") else None
    for copy in content.split(_BEGIN)[1:]:
        with suppress(ValueError, zlib.error, LongMemoError):
            data = zlib.decompressobj().decompress(base64.b64decode(copy.partition(_END)[0]), _LARGEST_PART)
            if hashlib.sha256(data).hexdigest() == checksum:
                return [parse(line + b"\n") for line in data.split(b"\n")[:-1]]
    return []
