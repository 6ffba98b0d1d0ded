"""What local.db knows of agents' sessions: their prompts, their operations, and what they were told."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from longmemo.core import times
from longmemo.core.actor import actor
from longmemo.core.events import digest
from longmemo.store import ages

SUMMARY_TURNS = 30
SIDE_LOG = "side log"  # With a session's id, the key in local.db of the other session in which its model logs.
LOGGING_LAG = timedelta(seconds=30)  # A hook logs a prompt just after it has stored what the prompt stated.

_INJECTIONS_KEPT, _TRIMMED_EVERY = 1000, 100


class Operation(NamedTuple):
    id: int
    time: str
    type: str
    text: str
    detail: str | None


class Session:
    """One conversation. Text that is passed in has been redacted."""

    def __init__(self, db: sqlite3.Connection, id: str, scope: str) -> None:
        self._db = db
        self.id = id
        self.scope = scope
        self.turns = 0  # Since its last summary, as of `heard_from`.
        self.prompt_time: str | None = None  # Of the prompt that this object logged.

    def heard_from(self, agent: str | None, worktree: str, *, turn: bool = False) -> None:
        """With no agent it keeps the one that it had."""
        [(self.turns,)] = self._db.execute(
            """INSERT INTO sessions (id, agent, scope, worktree, time, turns)
               VALUES (?1, coalesce(?2, 'manual'), ?3, ?4, ?5, ?6)
               ON CONFLICT DO UPDATE SET agent = coalesce(?2, agent), time = ?5, turns = turns + ?6 RETURNING turns""",
            (self.id, agent, self.scope, worktree, times.now(), turn),
        ).fetchall()

    def summarized(self) -> None:
        self.turns = 0
        self._db.execute("UPDATE sessions SET turns = 0 WHERE id = ?", (self.id,))

    def silence(self) -> tuple[bool, bool]:
        """Whether it is paused, and whether the turn in progress is off the record."""
        row = self._db.execute("SELECT paused, muted FROM sessions WHERE id = ?", (self.id,)).fetchone()
        return (bool(row[0]), bool(row[1])) if row else (False, False)

    def set_silence(self, paused: bool, muted: bool) -> None:
        self._db.execute("UPDATE sessions SET paused = ?, muted = ? WHERE id = ?", (paused, muted, self.id))

    def log_prompt(self, text: str, context: dict[str, Any] | None) -> None:
        """With a context, the second pass of capture will read it."""
        self.prompt_time = times.now()
        row = (self.id, self.scope, self.prompt_time, text, context and json.dumps(context))
        self._db.execute("INSERT INTO prompts VALUES (NULL, ?, ?, ?, ?, ?)", row)

    def prompts(self, limit: int) -> list[tuple[str, str]]:
        """The times and texts of the last prompts, newest first."""
        query = "SELECT time, text FROM prompts WHERE session = ? AND scope = ? ORDER BY id DESC LIMIT ?"
        return self._db.execute(query, (self.id, self.scope, limit)).fetchall()

    def log(self, type: str, text: str, detail: str | None = None) -> None:
        if type == "turn" and actor().is_model and self._has_hooks():  # They alone know where its turns begin.
            return
        row = (self.id, self.scope, times.now(), type, text, detail)
        self._db.execute("INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def operations(self, limit: int, *types: str) -> list[Operation]:
        """Newest first."""
        rows = self._db.execute(
            f"""SELECT id, time, type, text, detail FROM operations
                WHERE session = ? AND scope = ? AND +type IN ({", ".join("?" * len(types))})
                ORDER BY id DESC LIMIT ?""",
            (self.id, self.scope, *types, limit),
        )
        return list(map(Operation._make, rows))

    def turn(self) -> str | None:
        """A name for the turn in progress, which tells nothing about it."""
        return next((digest(self.id, mark.time, str(mark.id))[:16] for mark in self.operations(1, "turn")), None)

    def drop(self, operation: Operation) -> None:
        self._db.execute("DELETE FROM operations WHERE id = ?", (operation.id,))

    def erase_since(self, time: str) -> None:
        """Delete prompts, operations and snapshots. The marks of where turns began hold no text, and stay."""
        self._db.execute("DELETE FROM snapshots WHERE session = ? AND time >= ?", (self.id, time))
        self._db.execute("DELETE FROM prompts WHERE session = ? AND time >= ?", (self.id, time))
        self._db.execute("DELETE FROM operations WHERE session = ? AND time >= ? AND type != 'turn'", (self.id, time))

    def previous(self, worktree: str) -> list["Session"]:
        """The other sessions lately heard from in this scope and worktree, newest first."""
        query = "SELECT id FROM sessions WHERE id != ? AND scope = ? AND worktree = ? ORDER BY time DESC LIMIT 10"
        return [Session(self._db, id, self.scope) for (id,) in self._db.execute(query, (self.id, self.scope, worktree))]

    def told(self, subagent: str | None = None) -> set[str]:
        """The memories that are in this context already."""
        rows = self._db.execute("SELECT memory FROM injected WHERE context = ?", (self._context(subagent),))
        return {memory for (memory,) in rows}

    def tell(self, ids: Iterable[str], subagent: str | None = None) -> None:
        rows = [(self._context(subagent), memory) for memory in ids]
        self._db.executemany("INSERT OR IGNORE INTO injected VALUES (?, ?)", rows)

    def log_injection(self, moment: str, ids: Iterable[str], tokens: int) -> None:
        row = (self.id, self.scope, times.now(), moment, self.prompt_time, " ".join(ids), tokens)
        number = self._db.execute("INSERT INTO injections VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0
        if number % _TRIMMED_EVERY == 0:
            self._db.execute("DELETE FROM injections WHERE id <= ?", (number - _INJECTIONS_KEPT,))

    def forget_what_was_told(self) -> None:
        self._db.execute("DELETE FROM injected WHERE context = ?", (self._context(None),))

    def _has_hooks(self) -> bool:
        return bool(
            self._db.execute("SELECT 1 FROM sessions WHERE id = ? AND agent != 'manual'", (self.id,)).fetchone()
        )

    def _context(self, subagent: str | None) -> str:
        return f"{self.id}\n{subagent or ''}"


def resume_all(db: sqlite3.Connection) -> None:
    db.execute("UPDATE sessions SET paused = 0 WHERE paused")


def count_paused(db: sqlite3.Connection, scope: str) -> int:
    """Sessions that were paused in plain words, and heard from in the last day."""
    query = "SELECT count(*) FROM sessions WHERE paused AND scope = ? AND time > ?"
    return int(db.execute(query, (scope, times.ago(timedelta(days=1)))).fetchone()[0])


def last_heard(db: sqlite3.Connection) -> dict[str, str]:
    """When each agent's hook last fired."""
    return dict(db.execute("SELECT agent, max(time) FROM sessions GROUP BY agent"))


def expiring(prompt_days: int, db: sqlite3.Connection) -> tuple[str, str]:
    """A condition on operations that go when prompts do, and its parameter. With no retention, all of them."""
    before = ages.ago(db, timedelta(days=max(prompt_days, 1)))
    return "time <= ?" + (" AND type IN ('reply', 'delegation')" if prompt_days else ""), before


def expire(db: sqlite3.Connection, prompt_days: int) -> None:
    """Delete the conversation's own words once they are too old. The rest of the log waits for hygiene."""
    condition, before = expiring(prompt_days, db)
    db.execute("DELETE FROM prompts WHERE time <= ?", (ages.ago(db, timedelta(days=prompt_days)),))
    db.execute(f"DELETE FROM operations WHERE {condition}", (before,))
    db.execute("DELETE FROM notices WHERE time <= ?", (ages.ago(db, timedelta(days=2)),))
