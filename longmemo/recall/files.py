"""The memories that are tied to a file."""

from longmemo.core.memory import Memory
from longmemo.store import marks, memories, search_index
from longmemo.store.memories import Selection
from longmemo.store.store import Store

_KINDS = ("decision", "constraint", "lesson", "procedure")
_MOST = 8


def about_files(store: Store, selection: Selection, paths: list[str]) -> list[Memory]:
    """Those that name a path, the end of it (`pay.py`), or a folder above it. Lessons come first."""
    nodes = [f"file:{name}" for names in spellings(paths) for name in names]
    db = store.db
    named = memories.ids(db, seq=[seq for seq, _ in search_index.mentions(db, selection.scope, nodes)])
    named += [mark.target for mark in marks.find(db, other=nodes)]
    return memories.select(db, selection._replace(kinds=_KINDS), id=named, order=memories.LESSONS_FIRST, limit=_MOST)


def spellings(paths: list[str]) -> tuple[set[str], set[str]]:
    """The ways in which a memory may name these files, and the folders above them."""
    names: set[str] = set()
    folders: set[str] = set()
    for parts in (path.split("/") for path in paths):
        names.update("/".join(parts[start:]) for start in range(len(parts)))
        folders.update("/".join(parts[:end]) for end in range(1, len(parts)))
    return names, folders
