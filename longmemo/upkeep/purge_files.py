"""Taking purged text out of the plain files: Markdown views, their edited copies, waiting writes and logs."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from longmemo.core.decoding import decode
from longmemo.core.errors import LongMemoError
from longmemo.core.events import Event
from longmemo.core.memory import SHORT_ID
from longmemo.core.traces import Traces, short_ids, text_of
from longmemo.store import files, journal, waiting
from longmemo.store.erased import Erased
from longmemo.store.locks import locked
from longmemo.store.place import Place, find_place
from longmemo.store.state_file import write_state_file
from longmemo.store.store import Store
from longmemo.upkeep.curated import write_curated
from longmemo.upkeep.pages.scrubbing import scrub_views


def worktrees(place: Place) -> list[Place]:
    """Those that are on this disk now, the given one first."""
    admin = os.path.join(place.common_dir, "worktrees")
    pointers = [os.path.join(admin, name) for name in files.names_in(admin)]
    roots = [os.path.dirname(os.path.join(at, files.read_text(os.path.join(at, "gitdir")))) for at in pointers]
    others = (find_place(root) for root in (place.main().root, *roots) if root and os.path.isdir(root))
    found = {each.root: each for each in others if each and each.common_dir == place.common_dir}
    return [place, *(each for root, each in found.items() if root != place.root)]


def worktree_stores(store: Store) -> Iterator[Store]:
    yield store
    for place in worktrees(store.place)[1:]:
        other = Store(place, patience=store.patience)
        try:
            yield other
        finally:
            other.close()


def clear_files(store: Store, victims: list[Event], own: list[Event]) -> None:
    """Only the words of the user's `own` victims are looked for. Of the rest, just the labelled lines go.

    The index hides the victims by now, but must still know them, or their days' logs would be passed over.
    """
    traces, labels = Traces.of(own), {victim.id[:SHORT_ID] for victim in victims}

    def tells(line: str) -> bool:
        return not labels.isdisjoint(short_ids(line)) or traces.within(line)

    for each in worktree_stores(store):
        write_state_file(each)
        if each.place.root and each.place.main().root == each.place.root:
            write_curated(each, everything=True)
        with locked(store.path("markdown.lock"), store.patience), each.lock():
            scrub_views(each, labels)
    with locked(store.path("markdown.lock"), store.patience), store.lock():
        for name in files.names_in(store.path("edited")):
            _drop_lines(os.path.join(store.path("edited"), name), tells)
        _drop_lines(store.path("troubles.log"), traces.within)
        for name in files.names_in(store.place.home) if own else ():
            # Nothing can be cut out of a damaged database, and a killed writer's file is of no use.
            if name.startswith(("local.db.damaged-", ".journal.", ".troubles.log.")):
                files.remove(store.path(name))
        for path in _unnamed_waiting(store):
            if traces.within((files.read_bytes(path) or b"").decode(errors="ignore")):
                files.remove(path)
    ids, scopes = {victim.id for victim in victims}, {victim.body["scope"] for victim in own}
    quoted = Traces(map(text_of, own), whole=True)
    texts = {text_of(victim) for victim in own} - {""}

    def repeats(event: Event) -> bool:
        text = text_of(event)
        return text in texts or (bool(event.body.get("captured")) and quoted.within(text))

    drop_waiting(store, lambda event: event.id in ids or (event.body["scope"] in scopes and repeats(event)))


def drop_waiting(store: Store, doomed: Callable[[Event], bool]) -> None:
    with store.lock():
        paths = {path for place in worktrees(store.place) for path in waiting.paths(place)}
        for path in (*paths, *_unnamed_waiting(store)):
            batch = list(waiting.read(path))
            kept = [event for event in batch if event.type in ("forget", "purge") or not doomed(event)]
            if len(kept) < len(batch):
                Erased(store).note_purged([event for event in batch if event not in kept])  # A backup may hold them.
                files.replace(path, journal.encode(kept), durable=True) if kept else files.remove(path)


def _unnamed_waiting(store: Store) -> list[str]:
    """A write that was cut off before it had its name was never acknowledged, but holds its text, or part of it."""
    spools = (os.path.join(place.root, waiting.SPOOL) for place in worktrees(store.place) if place.root)
    folders = [folder for folder in (store.path("waiting"), *spools) if not os.path.islink(folder)]
    return [os.path.join(at, name) for at in folders for name in files.names_in(at) if name.endswith(files.TEMPORARY)]


def _drop_lines(path: str, tells: Callable[[str], bool]) -> None:
    lines = _read(path).split("\n")
    kept = [line for line in lines if not tells(line)]
    if tells("\n".join(kept)):  # An editor wrapped it, so no one line shows it.
        kept = [part for part in "\n".join(kept).split("\n\n") if not tells(part)]
    if kept != lines:
        files.replace(path, "\n".join(kept).encode(), durable=True)


def _read(path: str) -> str:
    data = files.read_bytes(path) or b""
    with suppress(LongMemoError):
        return decode(data, path)
    return data.decode(errors="replace")
