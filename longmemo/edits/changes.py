"""Noticing, with a stat for each, which Markdown files someone has changed. This is on the hook's path."""

import os
from datetime import date, timedelta
from typing import NamedTuple

from longmemo.core import files
from longmemo.core.place import Place
from longmemo.store import generations
from longmemo.store.generations import View
from longmemo.store.store import Store
from longmemo.views import swap
from longmemo.views.layout import STATE_FILE, SUMMARY_FILE, Layout

_RECENT = timedelta(days=14)


class Change(NamedTuple):
    place: Place
    name: str
    row: View | None


def changes(store: Store, layout: Layout, quick: bool) -> list[Change]:
    """Each worktree has its state file, and the main one has the rest."""
    main, found = store.place.main(), []
    old = (f"{layout.folder}/1", f"{layout.folder}/{date.today() - _RECENT}") if quick else ("", "")
    for place in [store.place] if main.root == store.place.root else [store.place, main]:
        root, rows = place.root or "", generations.views(store.local.db, place.worktree, old)
        for name, row in rows.items():
            is_watched = row.page != STATE_FILE or place is store.place
            if is_watched and row.signature != (files.signature(f"{root}/{name}") or ""):
                found.append(Change(place, name, row))
        names = [SUMMARY_FILE, *layout.markdown_in(root, old)] if place.root == main.root else []
        if place is store.place:
            names.append(STATE_FILE)
        found += [Change(place, name, None) for name in names if name not in rows and os.path.lexists(f"{root}/{name}")]
    return found


def saved_late(store: Store) -> list[swap.Displaced]:
    """The replaced views that hold an edit. The others are removed once nobody can be writing to them."""
    found = []
    for copy in swap.displaced(store.place.home):
        if files.signature(copy.path) not in (copy.signature, None):
            is_state = copy.name.startswith(STATE_FILE.removesuffix(".md"))
            if copy.worktree == (store.place if is_state else store.place.main()).worktree:
                found.append(copy)
        elif copy.is_old:
            files.remove(copy.path)
    return found
