"""What is known of the Markdown files: the lines that each generation had, and which files have changed since."""

import json
import os
import sqlite3
import time
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from longmemo.core import files, times
from longmemo.core.events import digest
from longmemo.core.place import USUAL_FOLDER, Place, saved_layout
from longmemo.store.local import surely_ago
from longmemo.store.store import Store

_KEPT, _KEPT_FOR = 200, timedelta(days=14)  # The generations of one view, for editors that still show them.


class View(NamedTuple):
    worktree: str
    name: str
    page: str | None
    signature: str = ""
    generation: str = ""
    edits: int = 0
    due: bool = False

    @property
    def key(self) -> str:
        return digest(self.worktree, self.name)[:16]


class Line(NamedTuple):
    id: str | None
    hash: str
    section: str | None


class Generation(NamedTuple):
    lines: list[Line] | None
    applied: dict[str, str]


def views(db: sqlite3.Connection, worktree: str, skipped: tuple[str, str] = ("", "")) -> dict[str, View]:
    """All but those whose names lie between the two of `skipped`."""
    query = "SELECT * FROM views WHERE worktree = ? AND NOT (name > ? AND name < ?)"
    return {row[1]: View(*row) for row in db.execute(query, (worktree, *skipped))}


def view(db: sqlite3.Connection, worktree: str, name: str) -> View | None:
    row = db.execute("SELECT * FROM views WHERE worktree = ? AND name = ?", (worktree, name)).fetchone()
    return View(*row) if row else None


def put(db: sqlite3.Connection, row: View) -> None:
    db.execute("INSERT OR REPLACE INTO views VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def drop(db: sqlite3.Connection, row: View) -> None:
    db.execute("DELETE FROM views WHERE worktree = ? AND name = ?", row[:2])
    _retire(db, row)


def generation(db: sqlite3.Connection, row: View, name: str) -> Generation:
    query = "SELECT lines, applied FROM generations WHERE view = ? AND generation = ?"
    lines, applied = db.execute(query, (row.key, name)).fetchone() or (None, "{}")
    return Generation(lines and [Line(*line) for line in json.loads(lines)], json.loads(applied))


def put_generation(db: sqlite3.Connection, row: View, name: str, lines: list[Line]) -> None:
    _retire(db, row)
    db.execute(
        """INSERT INTO generations (view, generation, lines) VALUES (?1, ?2, ?3)
           ON CONFLICT DO UPDATE SET lines = ?3, retired = NULL, applied = '{}'""",
        (row.key, name, json.dumps(lines, separators=(",", ":"))),
    )
    db.execute(
        """DELETE FROM generations WHERE view = ?1 AND retired <
           (SELECT retired FROM generations WHERE view = ?1 ORDER BY retired DESC LIMIT 1 OFFSET ?2)""",
        (row.key, _KEPT),
    )
    db.execute("DELETE FROM generations WHERE retired < ?", (surely_ago(db, _KEPT_FOR),))


def put_applied(db: sqlite3.Connection, row: View, name: str, applied: dict[str, str]) -> None:
    db.execute(
        "INSERT INTO generations VALUES (?1, ?2, ?3, NULL, ?4) ON CONFLICT DO UPDATE SET applied = ?4",
        (row.key, name, times.now(), json.dumps(applied)),
    )


def count_edit(db: sqlite3.Connection, row: View) -> None:
    db.execute("UPDATE views SET edits = edits + 1 WHERE worktree = ? AND name = ?", row[:2])


def is_elsewhere(db: sqlite3.Connection, row: View, name: str, line: str) -> bool:
    """Whether another file has this line in its current generation of that name."""
    query = "SELECT 1 FROM generations WHERE retired IS NULL AND generation = ? AND view != ? AND instr(lines, ?)"
    return db.execute(query, (name, row.key, line)).fetchone() is not None


def _retire(db: sqlite3.Connection, row: View) -> None:
    db.execute("UPDATE generations SET retired = ? WHERE view = ? AND retired IS NULL", (times.now(), row.key))


STATE_FILE = "SESSION-STATE.md"


SUMMARY_FILE = "MEMORY.md"


DISPLACED = "displaced"


_GRACE_NS = 2_000_000_000


class Displaced(NamedTuple):
    path: str
    since: int
    signature: str
    worktree: str
    name: str

    @property
    def is_old(self) -> bool:
        return abs(time.time_ns() - self.since) > _GRACE_NS


def displaced(home: str) -> list[Displaced]:
    """Oldest first."""
    folder = os.path.join(home, DISPLACED)
    named = ((name, name.removesuffix(".old").split(" ", 3)) for name in files.names_in(folder))
    return [
        Displaced(os.path.join(folder, name), int(parts[0]), parts[1], parts[2], parts[3].replace("%", "/"))
        for name, parts in named
        if len(parts) == 4 and parts[0].isdigit()
    ]


_RECENT = timedelta(days=14)


class Change(NamedTuple):
    place: Place
    name: str
    row: View | None


def changes(store: Store, folder: str, quick: bool) -> list[Change]:
    """Each worktree has its state file, and the main one has the rest."""
    main, found = store.place.main(), []
    old = (f"{folder}/1", f"{folder}/{date.today() - _RECENT}") if quick else ("", "")
    for place in [store.place] if main.root == store.place.root else [store.place, main]:
        root, rows = place.root or "", views(store.local.db, place.worktree, old)
        for name, row in rows.items():
            is_watched = row.page != STATE_FILE or place is store.place
            if is_watched and row.signature != (files.signature(f"{root}/{name}") or ""):
                found.append(Change(place, name, row))
        names = [SUMMARY_FILE, *markdown_in(root, folder, old)] if place.root == main.root else []
        if place is store.place:
            names.append(STATE_FILE)
        found += [Change(place, name, None) for name in names if name not in rows and os.path.lexists(f"{root}/{name}")]
    return found


def may_be_edited(store: Store, quick: bool) -> bool:
    """False if there is surely nothing to take in. It costs a stat for each file."""
    if store.place.root is None or not store.writable or store.has_scratch_local:
        return False
    is_same_project = store.local.get(f"project {store.place.worktree}") == project_stamp(store.place)
    folder = saved_layout(store.place).get("folder", USUAL_FOLDER)
    return not is_same_project or bool(changes(store, folder, quick) or saved_late(store))


def project_stamp(place: Place) -> str:
    """It changes with any file that may tell a packaging tool to take a view."""
    layout = saved_layout(place)
    folder, found = layout.get("folder", USUAL_FOLDER), []
    for root in {place.root or "", place.main().root or ""}:
        names = [*files.names_in(root), *layout.get("tracked", ()), f"{folder}/.gitignore", f"{folder}/.npmignore"]
        paths = (os.path.join(root, name) for name in names if not name.endswith(".md"))
        found += [f"{path} {files.signature(path)}" for path in paths if os.path.isfile(path)]
    return digest(*sorted(found))


def saved_late(store: Store) -> list[Displaced]:
    """The replaced views that hold an edit. The others are removed once nobody can be writing to them."""
    found = []
    for copy in displaced(store.place.home):
        if files.signature(copy.path) not in (copy.signature, None):
            is_state = copy.name.startswith(STATE_FILE.removesuffix(".md"))
            if copy.worktree == (store.place if is_state else store.place.main()).worktree:
                found.append(copy)
        elif copy.is_old:
            files.remove(copy.path)
    return found


def markdown_in(root: str, ours: str, skipped: tuple[str, str] = ("", "")) -> list[str]:
    """The Markdown files in our folder, from the root, but for names between two. Links are not followed."""
    found, folders = [], [] if os.path.islink(os.path.join(root, ours)) else [ours]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(os.path.join(root, folder)) as listing:
            for item in listing:
                name = f"{folder}/{item.name}"
                if skipped[0] < name < skipped[1]:
                    continue
                if item.name.startswith(".") or name == f"{ours}/vectors" or not name.isprintable():
                    continue
                if item.is_dir(follow_symlinks=False):
                    folders.append(name)
                elif name.lower().endswith((".md", ".markdown")) and item.is_file(follow_symlinks=False):
                    found.append(name)
    return sorted(found)
