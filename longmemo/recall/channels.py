"""Run the keyword, vector and graph channels for one query."""

import math
import sqlite3
from collections.abc import Callable

from longmemo.recall import walk
from longmemo.recall.candidates import Candidate, Candidates
from longmemo.recall.keyword import Keywords
from longmemo.recall.query import Query
from longmemo.recall.question import Reading
from longmemo.recall.vector import NOTHING_NEAR, Vectors
from longmemo.store.search_index import Corpus

_ENOUGH_MATCHES = 50
_VECTOR = 0.6  # One step of closeness, against the best keyword match.
_VECTOR_AROUND = 0.8
_SESSION = 0.7
_IN_PERIOD = 0.1


class Channels:
    """What each channel gives each memory, on a scale where the best keyword match has up to 1."""

    def __init__(
        self, db: sqlite3.Connection, corpus: Corpus, query: Query, reading: Reading, vectors: Vectors | None
    ) -> None:
        self._reading = reading
        self.candidates = Candidates(db, query.selection)
        self.keywords = Keywords(db, corpus, reading.topics if "keyword" in query.channels else [])
        for batch in self.keywords.ranked(reading.period):
            self.candidates.admit(batch)
            wanted = max(_ENOUGH_MATCHES, 2 * query.limit)
            if len(self.candidates.distinct(self.candidates)) >= wanted or len(self.candidates) > 20 * wanted:
                break
        self.nearest = NOTHING_NEAR
        if vectors and "vector" in query.channels:
            self.nearest = vectors.nearest(reading.request, self.candidates, query.limit, cut_from=query.text)
        # The keyword channel already finds a name in the query; without it, the graph starts from there.
        by_name = "graph" in query.channels and "keyword" not in query.channels
        self.named = walk.named(self.candidates, reading.nodes, corpus.memories) if by_name else {}
        if reading.period:
            self.candidates.admit_period(reading.period, max(_ENOUGH_MATCHES, query.limit))
        # Where even the best match is worth less than one rare word, it must not outweigh the other channels.
        fair = math.log(1 + corpus.memories)
        self._best_keyword = max([fair, *map(self.keywords.score, self.candidates)])
        self._best_vector = max(map(self.vector, self.nearest.closeness), default=0)
        self.graph = {seq: sum(rarity**2 for rarity in nodes.values()) for seq, nodes in self.named.items()}
        self._without_graph: dict[int, float] = {}
        self.edges: dict[int, list[walk.Edge]] = {}
        self.around: dict[int, dict[int, float]] = {}

    def keyword(self, seq: int) -> float:
        return self.keywords.score(seq) / self._best_keyword

    def vector(self, seq: int) -> float:
        return _VECTOR * (self.nearest.closeness.get(seq, self.nearest.farthest) - self.nearest.farthest)

    def meaning(self, memory: Candidate) -> float:
        """A memory with no vector yet is taken to be as near as its words suggest."""
        return self.vector(memory.seq) if self.nearest.covers(memory) else self.keyword(memory.seq) * self._best_vector

    def in_period(self, memory: Candidate) -> bool:
        period = self._reading.period
        return period is not None and period[0] <= memory.at < period[1]

    def totals(self) -> dict[int, float]:
        for seq, memory in self.candidates.items():
            if seq not in self._without_graph:
                dated = self.in_period(memory) * (1 if self._reading.only_period else _IN_PERIOD)
                self._without_graph[seq] = self.keyword(seq) + self.meaning(memory) + dated
        return {seq: total + self.graph.get(seq, 0) for seq, total in self._without_graph.items()}

    def walk(self, boost: Callable[[Candidate], float]) -> None:
        """Let the best matches pass some of their score to their neighbours."""
        candidates = self.candidates
        seeds = candidates.best_first({seq: total * boost(candidates[seq]) for seq, total in self.totals().items()})
        self.edges = walk.related(candidates, seeds)
        self.around = walk.surroundings(candidates, seeds)
        direct = self.totals()
        gains = {seq: self._gain_from_turns(seq, shares) for seq, shares in self.around.items()}
        for seq, edges in self.edges.items():
            # An edge closes part of the gap to its seed, so nothing passes the memory that led to it.
            gain = max(edge.share * (direct[edge.seed] - direct[seq]) for edge in edges)
            gains[seq] = max(gains.get(seq, 0), gain)
        self._add(gains)
        self._add(self._gains_from_sessions())

    def _add(self, gains: dict[int, float]) -> None:
        self.graph.update({seq: self.graph.get(seq, 0) + gain for seq, gain in gains.items() if gain > 1e-9})

    def _gain_from_turns(self, seq: int, shares: dict[int, float]) -> float:
        words = self.keywords.score_together({seq: 1.0} | shares) / self._best_keyword - self.keyword(seq)
        rest = math.fsum(share * (self.vector(other) + self.graph.get(other, 0)) for other, share in shares.items())
        return words + _VECTOR_AROUND * rest

    def _gains_from_sessions(self) -> dict[int, float]:
        """A weak match is likelier to matter in a session that holds a strong one."""
        totals = self.totals()
        top = max(totals.values(), default=0) or 1
        sessions = {seq: memory.session for seq, memory in self.candidates.items() if memory.session is not None}
        best: dict[str, float] = {}
        for seq, session in sessions.items():
            best[session] = max(best.get(session, 0), totals[seq])
        return {seq: _SESSION * totals[seq] * (best[session] - totals[seq]) / top for seq, session in sessions.items()}
