"""`organize`: taking over the memory files that were there first, and keeping the originals."""

import os
from collections import Counter
from itertools import count
from typing import Any

from longmemo.core import files
from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode
from longmemo.core.memory import TYPES, type_of
from longmemo.edits.notes import LARGEST, lines_of, standing
from longmemo.git.command import offline
from longmemo.store import generations
from longmemo.store.generations import SUMMARY_FILE, markdown_in
from longmemo.store.store import Store
from longmemo.views.layout import LEGACY, Layout, is_ours
from longmemo.views.neighbours import protect, survey
from longmemo.views.writer import remove_view


def organize(store: Store, *, dry_run: bool) -> dict[str, Any]:
    """The originals are still followed where they end up, so no step here can lose a line."""
    root = store.place.main().root
    if root is None:
        raise LongMemoError("The global store has no files. Run `longmemo organize` in a repository.")
    if not dry_run:
        if not store.writable:
            raise LongMemoError(f"{store.place.home} is read-only here. Run `longmemo organize` outside the sandbox.")
        survey(store)
    layout = Layout(store.place)
    legacy = f"{layout.folder}/{LEGACY}"
    if any(os.path.islink(path) or os.path.isfile(path) for path in (f"{root}/{layout.folder}", f"{root}/{legacy}")):
        raise LongMemoError(f"{legacy} is a link or a file, so the originals cannot be kept there. Rename it.")
    flat = [name for name in markdown_in(root, layout.folder) if name.count("/") == 1]
    moves: list[dict[str, Any]] = []
    for name in (SUMMARY_FILE, *flat):
        path = os.path.join(root, name)
        if os.path.isfile(path) and not os.path.islink(path) and not is_ours(path):
            target = _free(root, legacy, os.path.basename(name), [move["to"] for move in moves])
            tracked = bool(offline(root, "ls-files", "--", name))
            moves.append({"path": name, "to": target, "tracked": tracked, "memories": _counts(store, path, name)})
    for move in [] if dry_run else moves:
        os.makedirs(os.path.dirname(os.path.join(root, move["to"])), exist_ok=True)
        if move["tracked"]:
            offline(root, "mv", "--", move["path"], move["to"])
        else:
            os.rename(os.path.join(root, move["path"]), os.path.join(root, move["to"]))
    if not dry_run:
        main = store.place.main()
        for row in generations.views(store.local.db, main.worktree).values():
            if row.page and row.page != row.name and not os.path.lexists(os.path.join(root, row.page)):
                remove_view(store, main, row)
        protect(store, survey(store))
    return {"dry_run": dry_run, "files": moves}


def _free(root: str, legacy: str, name: str, taken: list[str]) -> str:
    """A file keeps its name, which may say what kind its lines are. A second of that name gets a folder."""
    candidates = (f"{legacy}/{n}/{name}" if n > 1 else f"{legacy}/{name}" for n in count(1))
    folded = {each.casefold() for each in taken}
    return next(c for c in candidates if c.casefold() not in folded and not os.path.lexists(os.path.join(root, c)))


def _counts(store: Store, path: str, name: str) -> dict[str, int]:
    try:
        if os.path.getsize(path) > LARGEST:
            raise LongMemoError(f"{name} is too large to be indexed. Split it into smaller files.")
        lines = lines_of(store, name, decode(files.read_bytes(path) or b"", name))
    except LongMemoError as error:
        raise LongMemoError(f"Nothing was moved. {error}") from None
    found = (standing(store.db, origin) for origin in lines)
    counted = Counter(type_of(memory.kind) for memory in found if memory and memory.tier != "hidden")
    return {type: counted[type] for type in TYPES}
