"""Sorting changed files into views and other people's notes, and taking each in."""

import os
import re
import time

from longmemo.core import files
from longmemo.edits.notes import follow_notes
from longmemo.edits.saved_views import Save, absorb, read_save
from longmemo.store import generations
from longmemo.store.generations import Change, Displaced, View, changes, displaced, saved_late
from longmemo.store.store import Store
from longmemo.text.redact import safe_text
from longmemo.views import swap
from longmemo.views.layout import Layout, has_mark, is_ours
from longmemo.views.neighbours import exclude, survey
from longmemo.views.pages import write_curated
from longmemo.views.state_file import write_state_file
from longmemo.views.writer import is_git_busy, lost_its_mark

_HURRIED_SECONDS, _HURRIED_BYTES = 0.5, 50_000


def take_in(store: Store, layout: Layout, quick: bool, rewrite: bool, *, everything: bool) -> bool:
    store.refresh()
    # Under the lock, two processes cannot apply two saves of one file in the wrong order.
    with store.lock():
        start = store.journal.end()
        late = [(copy, save) for copy in saved_late(store) if (save := _read_late(store, copy))]
        changed, live, notes = changes(store, layout.folder, quick), [], []
        for change in changed:
            try:
                if not _is_view(store, layout, change):
                    notes.append(change)
                elif save := _read_live(store, change):
                    live.append(save)
            except OSError as error:
                _pass_over(store, change, error)
        saves = [*(save for _, save in late), *live]
        stale = absorb(store, saves)
        for copy, save in late:
            swap.mark_read(copy, save.signature)
        for save in live:
            row = generations.view(store.local.db, *save.view[:2])
            edits = row.edits if row else 1
            generations.put(store.local.db, save.view._replace(signature=save.signature, edits=edits, due=True))
    followed = _follow(store, layout, notes)
    wrote = store.journal.end() != start
    if everything:
        survey(store)
    if rewrite and (everything or wrote or late or followed or len(changed) > len(notes)):
        write_state_file(store)
        write_curated(store, everything=everything)
        _drop_secrets(store, saves, stale)
    return wrote


def _follow(store: Store, layout: Layout, notes: list[Change]) -> int:
    """A hook leaves what would keep the agent waiting to the daemon or the next command."""
    deadline, followed = time.monotonic() + _HURRIED_SECONDS, []
    for change in notes:
        path = os.path.join(change.place.root or "", change.name)
        try:
            is_large = os.path.isfile(path) and os.path.getsize(path) > _HURRIED_BYTES
            if not (store.in_a_hurry and (is_large or time.monotonic() > deadline)):
                with store.lock():
                    follow_notes(store, layout, change)
                followed.append(change)
        except OSError as error:
            _pass_over(store, change, error)
    if any(change.row is None for change in followed):  # A rule for our views must not hide a new file from git.
        exclude(store, layout)
    return len(followed)


def _is_view(store: Store, layout: Layout, change: Change) -> bool:
    place, name, row = change
    path, was_view = os.path.join(place.root or "", name), bool(row and row.page)
    if not os.path.lexists(path):
        return was_view
    if layout.is_tracked(place.root or "", name):
        return False
    if is_ours(path):
        return was_view or has_mark(path)
    return lost_its_mark(store, place, name) or (was_view and is_git_busy(place))


def _read_live(store: Store, change: Change) -> Save | None:
    place, name, row = change
    path = os.path.join(place.root or "", name)
    row = row if row and row.page else View(place.worktree, name, _page_of(name))
    if not os.path.lexists(path):
        generations.put(store.local.db, row._replace(signature="", due=True))
        return None
    save = None if is_git_busy(place) and not is_ours(path) else read_save(store, place, row, path)
    if save and change.row and not change.row.page:  # Git tracked it until now, so its gaps may be any commit's.
        return save._replace(difference=save.difference._replace(removed=[]))
    return save


def _read_late(store: Store, copy: Displaced) -> Save | None:
    place = store.place if copy.worktree == store.place.worktree else store.place.main()
    row = generations.view(store.local.db, copy.worktree, copy.name) or View(copy.worktree, copy.name, None)
    return read_save(store, place, row._replace(page=_page_of(copy.name)), copy.path)


def _page_of(name: str) -> str:
    return re.sub(r"\.longmemo\d*\.md$", ".md", name)


def _pass_over(store: Store, change: Change, error: OSError) -> None:
    """A file that cannot be read fails no command, and is tried again when it changes."""
    place, name, row = change
    store.log_trouble(name, f"It cannot be read: {error.strerror}. Mend that, then save it again.")
    if not (row and row.page):
        signature = files.signature(os.path.join(place.root or "", name)) or ""
        generations.put(store.local.db, (row or View(place.worktree, name, None))._replace(signature=signature))


def _drop_secrets(store: Store, saves: list[Save], stale: list[Save]) -> None:
    """A replaced file that holds a secret or purged words does not wait out its time."""
    secret = [each for each in saves if safe_text(each.text, store.config.secret_patterns) != each.text.strip()]
    telling = {(each.view.name, each.signature) for each in secret + stale}
    for copy in displaced(store.place.home) if telling else ():
        if (copy.name, files.signature(copy.path)) in telling:
            files.remove(copy.path)
