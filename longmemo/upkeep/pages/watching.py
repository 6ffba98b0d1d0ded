"""Noticing, with a stat for each, which Markdown files someone has changed. This is on the hook's path."""

import os
from datetime import date, timedelta
from typing import NamedTuple

from longmemo.store import files, swapping, view_rows
from longmemo.store.layout import STATE_FILE, SUMMARY_FILE, Layout
from longmemo.store.place import Place
from longmemo.store.store import Store
from longmemo.store.view_rows import View

_RECENT = timedelta(days=14)


class Change(NamedTuple):
    place: Place
    name: str
    row: View | None


def take_in_edits(store: Store, *, quick: bool = False, rewrite: bool = True) -> bool:
    """True if that wrote events. `quick` passes over old daily logs. Without `rewrite`, views are left as saved."""
    if store.place.root is None or not store.writable or store.has_scratch_local:
        return False
    layout = Layout(store.place)
    key, shipped = f"shipped {store.place.worktree}", _shipped(store, layout)
    is_repacked = rewrite and shipped != store.local.get(key, [])
    if not (is_repacked or changes(store, layout, quick) or saved_late(store)):
        return False
    from longmemo.upkeep.pages.intake import take_in

    wrote = take_in(store, layout, quick and not is_repacked, rewrite, everything=is_repacked)
    if is_repacked:
        store.local.put(key, shipped)
    return wrote


def _shipped(store: Store, layout: Layout) -> list[str]:
    """It changes when a checkout or a new file, such as .npmignore, changes which views may hold memory."""
    roots = dict.fromkeys(filter(None, (store.place.root, store.place.main().root)))
    return [f"{root} {name} {packer}" for root in roots for name, packer in layout.shipped(root).items()]


def changes(store: Store, layout: Layout, quick: bool) -> list[Change]:
    """Each worktree has its state file, and the main one has the rest."""
    main, found = store.place.main(), []
    old = (f"{layout.folder}/1", f"{layout.folder}/{date.today() - _RECENT}") if quick else ("", "")
    for place in [store.place] if main.root == store.place.root else [store.place, main]:
        root, rows = place.root or "", view_rows.views(store.local.db, place.worktree, old)
        for name, row in rows.items():
            if row.page != STATE_FILE or place is store.place:
                found += [Change(place, name, row)] * (row.signature != (swapping.signature(f"{root}/{name}") or ""))
        names = [SUMMARY_FILE, *layout.markdown_in(root, old)] if place.root == main.root else []
        names += [STATE_FILE] * (place is store.place)
        found += [Change(place, name, None) for name in names if name not in rows and os.path.lexists(f"{root}/{name}")]
    return found


def saved_late(store: Store) -> list[swapping.Displaced]:
    """The replaced views that hold an edit. The others are removed once nobody can be writing to them."""
    found = []
    for copy in swapping.displaced(store.place.home):
        if swapping.signature(copy.path) not in (copy.signature, None):
            is_state = copy.name.startswith(STATE_FILE.removesuffix(".md"))
            found += [copy] * (copy.worktree == (store.place if is_state else store.place.main()).worktree)
        elif copy.is_old:
            files.remove(copy.path)
    return found
