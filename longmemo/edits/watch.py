"""Taking in edits only when a stat for each file shows that there are some. This is on the hook's path."""

from longmemo.edits.changes import changes, saved_late
from longmemo.store.store import Store
from longmemo.views.layout import Layout


def take_in_edits(store: Store, *, quick: bool = False, rewrite: bool = True) -> bool:
    """True if that wrote events. `quick` passes over old daily logs. Without `rewrite`, views are left as saved."""
    if store.place.root is None or not store.writable or store.has_scratch_local:
        return False
    layout = Layout(store.place)
    key, shipped = f"shipped {store.place.worktree}", _shipped(store, layout)
    is_repacked = rewrite and shipped != store.local.get(key, [])
    if not (is_repacked or changes(store, layout, quick) or saved_late(store)):
        return False
    from longmemo.edits.intake import take_in

    wrote = take_in(store, layout, quick and not is_repacked, rewrite, everything=is_repacked)
    if is_repacked:
        store.local.put(key, shipped)
    return wrote


def _shipped(store: Store, layout: Layout) -> list[str]:
    """It changes when a checkout or a new file, such as .npmignore, changes which views may hold memory."""
    roots = dict.fromkeys(filter(None, (store.place.root, store.place.main().root)))
    return [f"{root} {name} {packer}" for root in roots for name, packer in layout.shipped(root).items()]
