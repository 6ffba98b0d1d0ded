"""Fuse the channels into one order, and give each memory in it a score."""

from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from longmemo.core.config import DEFAULT_MIN_SCORE
from longmemo.recall import relevance
from longmemo.recall.boosts import Boosts
from longmemo.recall.channels import Channels
from longmemo.recall.query import Query
from longmemo.recall.reading import Reading

RRF_K = 60

_DEPTH = 60
_NEGLIGIBLE = 0.1
_MOST_PASSED = 1.5  # However sure a match is, a memory that merely followed it stays below the gate.
_LAG_POWER = 0.5  # Beside a far better match, a match is more often an accident.
# Most records of a project touch on any task in it, so past the first few, only those about as sure are worth showing.
_LEADERS = 5


class Ranked(NamedTuple):
    seq: int
    score: float
    own_score: float  # before it was raised to that of a memory below it


class Ranking:
    def __init__(self, channels: Channels, boosts: Boosts, query: Query, reading: Reading) -> None:
        self._channels, self._boosts, self._query, self._reading = channels, boosts, query, reading
        self._candidates = channels.candidates
        self._totals = channels.totals()
        self._top = max(self._totals.values(), default=0) or 1
        self._boost = {seq: boosts.factor(memory) for seq, memory in self._candidates.items()}
        self._words = relevance.WordEvidence(channels.keywords, reading)
        self._meaning = relevance.MeaningEvidence(channels.nearest, reading)
        self._own_evidence = cache(self._direct_evidence)
        self._fused = self._reciprocal_ranks() if query.fusion == "rrf" else self._boosted(self._totals)

    def ranked(self) -> list[Ranked]:
        """Best first. What ranks above a relevant memory is at least as relevant, so no score is above the last."""
        order = self._candidates.distinct(self._candidates.best_first(self._fused))[
            : max(_DEPTH, 3 * self._query.limit)
        ]
        evidence = {seq: self._evidence(seq) for seq in order}
        own = {}
        surest = max(evidence.values(), default=0)
        for place, seq in enumerate(order):
            memory = self._candidates[seq]
            share = (self._totals[seq] / self._top * self._boosts.currency(memory)) ** _LAG_POWER
            if place >= _LEADERS and memory.is_record and evidence[seq] > 0:
                share *= evidence[seq] / surest
            own[seq] = relevance.score(evidence[seq] * share)
        # No boost may carry a memory with next to no evidence through the gate.
        last = max((place for place, seq in enumerate(order) if own[seq] >= DEFAULT_MIN_SCORE), default=0)
        order[: last + 1] = sorted(order[: last + 1], key=lambda seq: evidence[seq] < _NEGLIGIBLE)
        scores = list(accumulate((own[seq] for seq in reversed(order)), max))[::-1]
        return [Ranked(seq, score, own[seq]) for seq, score in zip(order, scores, strict=True)]

    def explain(self, seq: int) -> dict[str, Any]:
        """A channel that gave nothing is left out."""
        channels = self._channels
        found: dict[str, Any] = {}
        if held := channels.keywords.held(seq):
            words = [match.topic.word for match, _ in sorted(held, key=lambda pair: -pair[0].weight)]
            found["keyword"] = {"score": round(channels.keyword(seq), 4), "words": words[:10]}
        if seq in channels.nearest.cosines:
            cosine = round(channels.nearest.cosines[seq], 4)
            found["vector"] = {"score": round(channels.vector(seq), 4), "cosine": cosine}
        if seq in channels.graph:
            via = [*channels.named.get(seq, ()), *(edge.label for edge in channels.edges.get(seq, ()))]
            via += ["session"] if seq in channels.around or not via else []
            found["graph"] = {"score": round(channels.graph[seq], 4), "via": list(dict.fromkeys(via))[:5]}
        boosts = {name: round(factor, 3) for name, factor in self._boosts.of(self._candidates[seq]).items()}
        return found | {"boosts": boosts, "fusion": self._query.fusion, "fused": round(self._fused[seq], 4)}

    def _boosted(self, scores: dict[int, float]) -> dict[int, float]:
        return {seq: score * self._boost[seq] for seq, score in scores.items()}

    def _reciprocal_ranks(self) -> dict[int, float]:
        """Boosts go into each channel's order: on the narrow range of the sums they would outweigh everything."""
        channels = self._channels
        words = {seq: channels.keyword(seq) for seq in self._candidates}
        lists = [words, {seq: channels.meaning(memory) for seq, memory in self._candidates.items()}]
        if "graph" in self._query.channels or self._reading.period:
            lists.append(self._totals)  # As in any walk with restarts, the seeds keep their own share.
        fused: dict[int, float] = {}
        for scores in lists:
            for rank, seq in enumerate(self._candidates.best_first(self._boosted(scores)), 1):
                fused[seq] = fused.get(seq, 0) + 1 / (RRF_K + rank)
        return fused

    def _evidence(self, seq: int) -> float:
        sources = [(edge.seed, edge.share) for edge in self._channels.edges.get(seq, ())]
        sources += self._channels.around.get(seq, {}).items()
        passed = (share * min(self._own_evidence(other), _MOST_PASSED) for other, share in sources)
        return max([self._own_evidence(seq), *passed])

    def _direct_evidence(self, seq: int) -> float:
        memory = self._candidates[seq]
        named = relevance.name_evidence(self._channels.named.get(seq, {}))
        dated = self._reading.only_period and self._channels.in_period(memory)
        meaning = self._meaning.of(memory, self._totals[seq] / self._top)
        return max(self._words.of(memory, meaning), named, float(dated))
