"""The memories that are tied to a file."""

import json

from longmemo.core.memory import Memory
from longmemo.store import memories
from longmemo.store.memories import Selection
from longmemo.store.store import Store

_KINDS = ("decision", "constraint", "lesson", "procedure")
_MOST = 8


def about_files(store: Store, selection: Selection, paths: list[str]) -> list[Memory]:
    """Those that name a path, the end of it (`pay.py`), or a folder above it. Lessons come first."""
    nodes = [f"file:{name}" for names in spellings(paths) for name in names]
    return memories.select(
        store.db,
        selection._replace(kinds=_KINDS),
        also="""m.id IN (SELECT t.id FROM mentions n JOIN memories t ON t.seq = n.memory
                         WHERE n.scope = ? AND n.node IN (SELECT value FROM json_each(?))
                         UNION SELECT target FROM marks WHERE other IN (SELECT value FROM json_each(?)))""",
        values=[selection.scope, json.dumps(nodes), json.dumps(nodes)],
        order=f"m.kind != 'lesson', {memories.WEIGHTIEST}",
        limit=_MOST,
    )


def spellings(paths: list[str]) -> tuple[set[str], set[str]]:
    """The ways in which a memory may name these files, and the folders above them."""
    names: set[str] = set()
    folders: set[str] = set()
    for parts in (path.split("/") for path in paths):
        names.update("/".join(parts[start:]) for start in range(len(parts)))
        folders.update("/".join(parts[:end]) for end in range(1, len(parts)))
    return names, folders
