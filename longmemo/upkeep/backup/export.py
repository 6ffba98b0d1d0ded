"""The JSON export: current memories for people and programs, and the events that `import` restores."""

import json
import re

from longmemo.capture.importing import Imported
from longmemo.core import times
from longmemo.core.errors import LongMemoError
from longmemo.core.events import Event, MalformedEventError, parse
from longmemo.core.memory import GLOBAL_SCOPE
from longmemo.store import memories
from longmemo.store.memories import Selection
from longmemo.store.store import Store
from longmemo.upkeep.backup.contents import contents, counted, merge, unknown

_KEY = "longmemo_export"
_FORMAT = 1


def export_json(store: Store, scope: str | None = None) -> str:
    return as_json(store, contents(store, scope).events)


def as_json(store: Store, events: list[Event]) -> str:
    scopes = sorted({event.body["scope"] for event in events})
    branch = store.place.branch()
    current = [memory.to_json() for each in scopes for memory in memories.select(store.db, Selection(each, branch))]
    # An event is kept as a string, since its id is the hash of its very bytes, which a JSON tool would respell.
    history = [{"id": event.id, "line": event.line[:-1].decode()} for event in events]
    head = f'{{"{_KEY}": {_FORMAT}, "exported": "{times.now()}",'
    return f'{head}\n"memories": {_row_a_line(current)},\n"events": {_row_a_line(history)}}}\n'


def is_export(text: str) -> bool:
    """A tool may have sorted the keys, so the mark can be anywhere. Inside a string its quotes would be escaped."""
    return text.lstrip()[:1] == "{" and re.search(rf'(?<!\\)"{_KEY}"\s*:', text) is not None


def read_export(text: str, name: str) -> list[Event]:
    """Every event, or an error: a part of a history could bring back what the rest had ended."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise _damaged(name, "it is cut short, or is not JSON") from None
    version = document.get(_KEY) if isinstance(document, dict) else None
    if type(version) is int and version > _FORMAT:
        raise LongMemoError(f"{name} was written by a newer LongMemo. Upgrade; nothing was changed.")
    if version != _FORMAT or not isinstance(document.get("events"), list):
        raise _damaged(name, "it has no list of events")
    return [_event(item, name, number) for number, item in enumerate(document["events"], 1)]


def import_export(store: Store, text: str, name: str, *, dry_run: bool = False) -> Imported:
    events = read_export(text, name)
    if dry_run:
        return Imported(*counted(events, unknown(store, events)))
    return Imported(*merge(home_of(store, events), events))


def home_of(store: Store, events: list[Event]) -> Store:
    """A copy of the global store goes back there, from whichever repository it is restored."""
    if events and store.scope != GLOBAL_SCOPE and all(event.body["scope"] == GLOBAL_SCOPE for event in events):
        from longmemo.upkeep.setup import create_global_store

        return create_global_store(store.place)
    return store


def _event(item: object, name: str, number: int) -> Event:
    if not isinstance(item, dict) or not isinstance(line := item.get("line"), str):
        raise _damaged(name, f"event {number} has no line")
    try:
        event = parse(line.encode(errors="replace") + b"\n")
    except MalformedEventError as error:
        raise _damaged(name, f"event {number} cannot be read: {error}") from None
    if event.id != item.get("id"):
        raise _damaged(name, f"event {number} does not match its checksum")
    return event


def _damaged(name: str, cause: str) -> LongMemoError:
    return LongMemoError(f"{name} is damaged or was edited: {cause}. Nothing was changed. Use another copy.")


def _row_a_line(rows: list[dict[str, str]]) -> str:
    return "[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]"
