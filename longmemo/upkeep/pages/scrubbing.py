"""Taking purged lines out of views that nothing writes any more."""

import os

from longmemo.core.decoding import decode
from longmemo.core.errors import LongMemoError
from longmemo.core.traces import short_ids
from longmemo.store import files, swapping, view_rows
from longmemo.store.layout import Layout, is_ours
from longmemo.store.store import Store
from longmemo.upkeep.pages.watching import take_in_edits


def scrub_views(store: Store, labels: set[str]) -> None:
    """Such as one under an earlier name, a copy, or one that was just replaced. The caller holds the store's locks."""
    root, layout = store.place.root, Layout(store.place)
    if root is None:
        return
    take_in_edits(store, rewrite=False)
    names = [*files.names_in(root), *layout.markdown_in(root)]
    for name in names:
        path = os.path.join(root, name)
        if name.endswith(".md") and not layout.is_tracked(root, name) and is_ours(path):
            _scrub(store, name, path, labels)
    for folder in {os.path.join(root, os.path.dirname(name)) for name in names}:
        for name in files.names_in(folder):
            if name.endswith(files.TEMPORARY) and ".md." in name:
                files.remove(os.path.join(folder, name))
    for name in files.names_in(store.path(swapping.FOLDER)):
        files.remove(os.path.join(store.path(swapping.FOLDER), name))


def _scrub(store: Store, name: str, path: str, labels: set[str]) -> None:
    data = files.read_bytes(path) or b""
    try:
        lines = decode(data, name).split("\n")
    except LongMemoError:
        lines = data.decode(errors="replace").split("\n")
    kept: list[str] = []
    is_purged = False
    for line in lines:
        if is_purged and "<!--" not in line and not line[:1].strip():  # Its steps follow it, indented.
            kept += [line] * (not line.strip())
            continue
        is_purged = not labels.isdisjoint(short_ids(line.rpartition("<!--")[2]))
        if not is_purged:
            kept.append(line)
            continue
        while kept and not line.startswith("- ") and kept[-1].strip() and "-->" not in kept[-1]:  # It was wrapped.
            line = kept.pop()
    if kept != lines:
        files.replace(path, "\n".join(kept).encode(), durable=True)
        if row := view_rows.view(store.local.db, store.place.worktree, name):
            view_rows.put(store.local.db, row._replace(signature=swapping.signature(path) or ""))
