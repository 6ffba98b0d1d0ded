"""Bringing outside records in. Each carries an origin key, so importing twice, or in two clones, adds nothing."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from longmemo.capture import decision_records, jsonl
from longmemo.capture.commit import commit
from longmemo.capture.decision_records import Record
from longmemo.capture.drafts import Whereabouts, memory_fields
from longmemo.capture.remember import link, readable, remember_event, supersede
from longmemo.core.decoding import clean, decode
from longmemo.core.errors import LongMemoError, ReadOnlyError, UsageError
from longmemo.core.events import Event, digest
from longmemo.core.memory import Draft, Memory
from longmemo.core.progress import Progress, silent
from longmemo.store import files, index, memories
from longmemo.store.store import Store

_BATCH = 1000


class Imported(NamedTuple):
    added: int = 0
    known: int = 0
    problems: tuple[str, ...] = ()

    def plus(self, other: "Imported") -> "Imported":
        return Imported(self.added + other.added, self.known + other.known, self.problems + other.problems)


def import_path(store: Store, path: str, scope: str | None = None, progress: Progress = silent) -> Imported:
    if not os.path.exists(path):
        raise UsageError(f"{path} does not exist. Give a JSON Lines file or a folder of decision records.")
    if os.path.isdir(path):
        imported = import_records(store, path, progress, scope)
        if imported == Imported():
            raise LongMemoError(f"{path} holds no decision records, such as 0001-use-postgres.md. Check the folder.")
        return imported
    if path.lower().endswith(tuple(decision_records.SUFFIXES)):
        folder = os.path.dirname(os.path.abspath(path))
        records, problems = decision_records.read_file(path, datetime.now().astimezone())
        return _import_documents(store, folder, records, problems, scope)
    return import_drafts(store, _numbered(path), scope, progress)


def import_records(store: Store, folder: str, progress: Progress, scope: str | None = None) -> Imported:
    records, problems = decision_records.read_folder(folder, datetime.now().astimezone())
    imported = _import_documents(store, folder, records, problems, scope)
    if records:
        progress("Importing", len(records), len(records))
    return imported


def import_notes(store: Store, root: str, names: list[str]) -> Imported:
    """Free-form Markdown files, each as one long memory."""
    records, problems = [], []
    for name in names:
        try:
            text = decode(files.read_bytes(os.path.join(root, name)) or b"", name)
        except (LongMemoError, OSError) as error:
            problems.append(str(error))
            continue
        if text.strip():
            records.append(Record(name, Draft(text, source=name, title=name)))
    return _import_documents(store, root, records, problems, None)


def import_drafts(
    store: Store, drafts: Iterator[tuple[str, Draft | str]], scope: str | None, progress: Progress
) -> Imported:
    """Each item is the name of a place in the input, with the draft or the problem that was found there."""
    where, patterns = Whereabouts(store.place.author()), store.config.secret_patterns
    total, held = Imported(), None
    while chunk := list(islice(drafts, _BATCH)):
        rows, problems = [], []
        for place, draft in chunk:
            try:
                if isinstance(draft, str):
                    raise UsageError(draft)
                fields = memory_fields(store, draft._replace(scope=scope or draft.scope), where, patterns)
                # Only what the input itself says counts, and not when it happens to be imported.
                when = None if draft.source else draft.at  # A time with no zone differs between clones.
                origin = digest(fields["source"], fields["text"], when, fields["session"], fields["kind"])
                rows.append((place, fields | {"origin": origin}))
            except UsageError as error:
                problems.append(f"{place}: {error}")
        failed_before = len(problems)
        try:
            added = len(commit(store, _new_rows(store, rows, problems)).events)
        except ReadOnlyError as error:
            added, held = 0, error  # Every batch is held before anyone is told.
        total = total.plus(Imported(added, len(rows) - added - len(problems) + failed_before, tuple(problems)))
        progress("Importing", total.added + total.known, 0)
    if held:
        raise held
    return total


def _numbered(path: str) -> Iterator[tuple[str, Draft | str]]:
    for number, item in enumerate(jsonl.read_lines(path, datetime.now().astimezone()), 1):
        yield (f"{path}, entry {number}", item) if isinstance(item, Draft) else (f"{path}:{item.line}", item.message)


def _new_rows(
    store: Store, rows: list[tuple[str, dict[str, Any]]], problems: list[str]
) -> Callable[[sqlite3.Connection | None], list[Event]]:
    def plan(db: sqlite3.Connection | None) -> list[Event]:
        batch: dict[tuple[str, str, str], Event] = {}
        for place, fields in rows:
            key = (fields["scope"], fields["privacy"], fields["origin"])
            if key not in batch and not (db and _with_origin(db, fields)):
                try:
                    batch[key] = remember_event(store, fields)
                except UsageError as error:
                    problems.append(f"{place}: {error}")
        return list(batch.values())

    return plan


def _with_origin(db: sqlite3.Connection, fields: dict[str, Any]) -> str | None:
    key = index.origin_key(fields["scope"], fields["privacy"], fields["origin"])
    row = db.execute("SELECT id FROM memories WHERE origin = ? ORDER BY clock, id", (key,)).fetchone()
    return row[0] if row else None


def _import_documents(
    store: Store, folder: str, records: list[Record], problems: list[str], scope: str | None
) -> Imported:
    where, patterns = Whereabouts(store.place.author()), store.config.secret_patterns
    prepared = []
    for record in records:
        path = clean(store.place.relative(os.path.abspath(os.path.join(folder, record.path))))
        try:
            fields = memory_fields(store, record.draft._replace(scope=scope), where, patterns)
        except UsageError as error:
            problems.append(f"{record.path}: {error}")
            continue
        # A path outside the repository would tell teammates about this machine.
        document = digest(path) if os.path.isabs(path) else path
        prepared.append((record, fields | {"document": document, "origin": digest(record.path, fields["text"])}))

    def plan(db: sqlite3.Connection | None) -> list[Event]:
        batch: list[Event] = []
        current = {record.path: _version(store, readable(db), fields, batch) for record, fields in prepared}
        for record, _ in prepared:
            batch += _relations(store, readable(db), record, current)
        return batch

    added = sum(event.type == "remember" for event in commit(store, plan).events) if prepared else 0
    return Imported(added, len(prepared) - added, tuple(problems))


def _version(store: Store, db: sqlite3.Connection, fields: dict[str, Any], batch: list[Event]) -> Memory | None:
    """The memory that stands for a document as it reads now; None if that was forgotten."""
    last = db.execute(
        """SELECT id, json_extract(body, '$.text'), json_extract(body, '$.origin') FROM memories
           WHERE document = ? AND +scope = ? ORDER BY clock DESC, id DESC""",
        (fields["document"], fields["scope"]),
    ).fetchone()
    if last and last[1] == fields["text"]:
        return memories.get(db, last[0])
    known = _with_origin(db, fields)
    if known and last:  # The document went back to an earlier wording, whose memory has ended.
        fields = fields | {"origin": digest(fields["origin"], last[2])}
        known = _with_origin(db, fields)
    if known:
        return memories.get(db, known)
    event = remember_event(store, fields)
    memory = index.memory_of(event.id, event.body)
    batch.append(event)
    if last and (earlier := memories.get(db, last[0])):
        batch.append(supersede(store, earlier, memory, min(memory.at, memory.recorded)))
    return memory


def _relations(store: Store, db: sqlite3.Connection, record: Record, current: dict[str, Memory | None]) -> list[Event]:
    def is_new(target: Memory, other: Memory, rel: str | None) -> bool:
        query = "SELECT 1 FROM marks WHERE target = ? AND other = ? AND rel IS ?"
        pairs = [(one, two, rel) for one in index.twins(db, target.id) for two in index.twins(db, other.id)]
        return not any(db.execute(query, pair).fetchone() for pair in pairs)

    def found(paths: tuple[str, ...]) -> list[Memory]:
        return [other for path in paths if (other := current.get(path))]

    memory = current[record.path]
    if memory is None:
        return []
    batch = [supersede(store, old, memory) for old in found(record.supersedes) if is_new(old, memory, None)]
    for rel, paths in (("depends_on", record.depends_on), ("related", record.related)):
        batch += [link(store, memory, rel, other) for other in found(paths) if is_new(memory, other, rel)]
    return batch
