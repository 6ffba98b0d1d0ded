"""Keeping the journal and the local notes ref in step, in both directions."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from longmemo.core.errors import LongMemoError
from longmemo.core.events import Event, MalformedEventError
from longmemo.store import index, refs, tombstones, troubles
from longmemo.store.locks import locked
from longmemo.store.packing import pack_when_due
from longmemo.store.place import NOTES_REF
from longmemo.store.store import Store

if TYPE_CHECKING:
    from longmemo.store.notes import Notes

BAD_NOTES = "bad notes"

_BATCH = 1000
_NOTES_A_COMMIT = 50_000


def mirror_notes(store: Store) -> list[Event]:
    """Write new shared events as notes, and take in notes that a fetch brought. Returns what came in."""
    with locked(store.path("notes.lock"), store.patience):
        store.refresh()
        seen_tip, offset = index.get(store.db, "notes", (None, 0))
        tip = store.place.resolve(NOTES_REF)
        if tip == seen_tip and not _shared_from(store, offset, 1):
            return []

        from longmemo.store.notes import Notes, libgit2_errors  # pygit2 takes 100 ms to import.

        notes = Notes(store.place)
        try:
            if notes.is_whole(deep=seen_tip is None):
                with libgit2_errors():
                    return _exchange(store, notes, seen_tip, offset)
        except (LongMemoError, OSError):
            if Notes(store.place).is_whole(deep=True):
                raise
        with libgit2_errors():
            return _start_afresh(store, notes) + _exchange(store, Notes(store.place), None, 0)


def _exchange(store: Store, notes: Notes, seen_tip: str | None, offset: int) -> list[Event]:
    tip, arrived = store.place.resolve(NOTES_REF), []
    if tip != seen_tip:
        arrived = take_in(store, *read_notes(store, notes, notes.ids(tip, since=seen_tip)))
        tombstones.notice_copies(store, notes)
        offset = 0  # Whoever moved the ref may have dropped notes of ours.
    while offsets := _shared_from(store, offset, _NOTES_A_COMMIT):
        tip = notes.add(store.journal.fetch(offsets))
        offset = offsets[-1] + 1
        pack_when_due(store)
    with store.lock():
        index.put(store.db, "notes", (tip, offset))
    return arrived


def _start_afresh(store: Store, notes: Notes) -> list[Event]:
    """Take in what is left of damaged notes, and drop the ref."""
    arrived = take_in(store, read_notes(store, notes, notes.survivors())[0], {})
    refs.delete(store.place, NOTES_REF)
    troubles.log(store.place.home, NOTES_REF, "It was damaged, and is written again from the journal.")
    return arrived


def notes_moved(store: Store) -> bool:
    """True once a fetch, or anything but us, has changed the ref."""
    return bool(store.place.resolve(NOTES_REF) != index.get(store.db, "notes", (None, 0))[0])


def read_notes(store: Store, notes: Notes, ids: Iterable[str]) -> tuple[list[Event], dict[str, str]]:
    """The events that the journal lacks, and why each of the other notes is no event."""
    db, events, refused = store.db, [], {}
    for note_id in ids:
        if not (index.has_event(db, note_id) or index.is_purged(db, note_id)):
            try:
                events.append(notes.read(note_id))
            except MalformedEventError as error:
                refused[note_id] = str(error)
    return events, refused


def take_in(store: Store, events: list[Event], refused: dict[str, str]) -> list[Event]:
    """Append events from notes, and set the refused notes aside for `check` to report."""
    before, readable = store.local.get(BAD_NOTES, {}), {event.id for event in events}
    bad = {note_id: reason for note_id, reason in (before | refused).items() if note_id not in readable}
    if bad != before:
        store.local.put(BAD_NOTES, bad)
    # Purges go first, so that what they name never enters.
    in_order = iter(sorted(events, key=lambda event: (event.type != "purge", event.body["clock"], event.id)))
    arrived = store.append([event for event in events if event.type == "purge"])
    while batch := list(islice(in_order, _BATCH)):
        arrived += store.append(batch)
    return arrived


def _shared_from(store: Store, offset: int, limit: int) -> list[int]:
    query = "SELECT offset FROM events WHERE shared AND offset >= ? ORDER BY offset LIMIT ?"
    return [found for (found,) in store.db.execute(query, (offset, limit))]
