"""The memories under consideration for one query: only current ones of its scope get in."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

from longmemo.store.memories import NEWEST, Selection


class Candidate(NamedTuple):
    """What ranking needs of a memory, short of its text."""

    seq: int
    id: str
    kind: str
    importance: float
    at: str
    clock: int
    session: str | None
    repeats: int
    offset: int
    wording: str
    stale: bool
    speaker: str | None
    opens: bool  # its session
    asks: bool
    says_when: bool
    names: int
    long: bool
    package: str | None
    status: str | None
    tier: str

    @property
    def is_record(self) -> bool:
        """A document that governs an area, where other memories make one point."""
        return self.long or self.status is not None


_COLUMNS = """m.seq, m.id, m.kind, m.importance, m.at, m.clock, m.session, m.repeats, m.offset, m.wording,
    EXISTS (SELECT 1 FROM flags WHERE memory = m.id AND flag = 'stale'),
    t.speaker, t.speaker IS NOT NULL AND NOT EXISTS (
        SELECT 1 FROM memories o INDEXED BY memories_by_session
        WHERE o.scope = m.scope AND o.session = m.session AND (o.at, o.clock, o.id) < (m.at, m.clock, m.id)
    ), t.asks, t.says_when, t.names, t.long, t.package, t.status, m.tier"""


class Candidates(dict[int, Candidate]):
    def __init__(self, db: sqlite3.Connection, selection: Selection) -> None:
        self.db = db
        self.scope = selection.scope
        self._where, self._values = selection.where()

    def admit(self, seqs: Iterable[int]) -> None:
        if new := [seq for seq in seqs if seq not in self]:
            self._admit("json_each(?) j CROSS JOIN memories m ON m.seq = j.value", [json.dumps(new)])

    def admit_ids(self, ids: Iterable[str]) -> list[Candidate]:
        return self._admit("json_each(?) j CROSS JOIN memories m ON m.id = j.value", [json.dumps(list(ids))])

    def admit_period(self, period: tuple[str, str], limit: int) -> list[Candidate]:
        return self._admit("memories m", [], f"AND m.at >= ? AND m.at < ? ORDER BY {NEWEST} LIMIT ?", *period, limit)

    def _admit(self, source: str, values: list[Any], rest: str = "", *more: Any) -> list[Candidate]:
        query = f"SELECT {_COLUMNS} FROM {source} CROSS JOIN traits t ON t.memory = m.seq WHERE {self._where} {rest}"
        found = [Candidate(*row) for row in self.db.execute(query, [*values, *self._values, *more])]
        self.update((candidate.seq, candidate) for candidate in found)
        return found

    def distinct(self, seqs: Iterable[int]) -> list[int]:
        """Only the first of each wording, so that an episode that recurs all day crowds nothing out."""
        first: dict[str, int] = {}
        for seq in seqs:
            first.setdefault(self[seq].wording, seq)
        return list(first.values())

    def best_first(self, scores: dict[int, float]) -> list[int]:
        """Those with a score. Of two equals the later comes first, whichever arrived first."""

        def key(seq: int) -> tuple[float, str, int, str]:
            return round(scores[seq], 9), self[seq].at, self[seq].clock, self[seq].id

        return sorted((seq for seq, score in scores.items() if score > 0 and seq in self), key=key, reverse=True)
