"""What local.db knows of the Markdown files: which there are, and the lines that each generation had."""

import json
import sqlite3
from datetime import timedelta
from typing import NamedTuple

from longmemo.core import times
from longmemo.core.events import digest
from longmemo.store import ages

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
    db.execute("DELETE FROM generations WHERE retired < ?", (ages.ago(db, _KEPT_FOR),))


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
