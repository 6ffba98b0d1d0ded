"""How likely a memory is to bear on a query, on one scale for every query and every store.

Evidence is counted in shared words: 1 is one telling word in common between a short query and a short memory.
"""

import math

from longmemo.recall.candidates import Candidate
from longmemo.recall.keyword import Keywords
from longmemo.recall.query import DEFAULT_MIN_SCORE
from longmemo.recall.topics import Topic
from longmemo.recall.vector import Nearest

ENOUGH = 0.5  # The evidence that scores the default minScore.

_SHORT_MEMORY = 30  # terms; a longer memory shares a word by chance more easily
_SATURATION = 0.7
_QUERY_POWER = 0.4  # and so does a longer query
_WHOLE_QUERY = 0.8

# A memory's lead is its closeness less a share of the closeness of the next nearest.
_CROWD = 0.7
_DENSEST_CROWD = 1.2  # Nearer than this, they are all relevant.
_NEUTRAL_LEAD = 0.3
_CHANCE_LEAD = 0.7  # Off-topic prompts often come this far, and seldom further.
_SUPPORT, _PROOF = 0.4, 1.4  # evidence for each step of lead above those two
_BRIEF = 2.0  # telling words
_DETAILED = 0.35
_MOST_DOUBT = 0.15


def score(evidence: float) -> float:
    return round(1 - math.pow(1 - DEFAULT_MIN_SCORE, max(evidence, 0) / ENOUGH), 4)


class WordEvidence:
    def __init__(self, keywords: Keywords, parts: list[list[Topic]]) -> None:
        self._keywords = keywords
        self._parts = []
        for part in parts:
            known = [topic for topic in part if topic.terms in keywords.matches]
            worth = {topic.terms: topic.weight * keywords.matches[topic.terms].rarity for topic in known}
            self._parts.append((worth, sum(worth[t.terms] for t in known if _counts(t)), substance(part)))

    def of(self, seq: int) -> float:
        """That of the part of the query which the memory answers best."""
        held = self._keywords.held(seq)
        if not held:
            return 0.0
        dilution = math.sqrt(max(1, self._keywords.length(seq) / _SHORT_MEMORY))
        best = 0.0
        for worth, total, said in self._parts:
            shared = covered = 0.0
            for match, count in held:
                value = worth.get(match.topic.terms, 0)
                shared += value * (1 + _SATURATION) * count / (count + _SATURATION * dilution)
                covered += value if _counts(match.topic) else 0
            # A memory that holds the whole query answers it, however long it is and however common the words.
            whole = _WHOLE_QUERY * said**dilution * (covered / total) ** 3 if total else 0
            best = max(best, shared / max(total, 1) ** _QUERY_POWER, whole)
        return best


def _counts(topic: Topic) -> bool:
    """Whether it is part of what the query is about."""
    return not (topic.fragment or topic.is_empty)


def substance(topics: list[Topic]) -> float:
    """From 0 for "ok, go on" to 1 for a query that names anything."""
    return min(1.0, _mass(topics))


def _mass(topics: list[Topic]) -> float:
    return sum(topic.weight for topic in topics if not topic.fragment)


class MeaningEvidence:
    def __init__(self, nearest: Nearest, topics: list[Topic]) -> None:
        self._nearest = nearest
        self._said = substance(topics) ** 3
        self._detail = min(max((_mass(topics) - _BRIEF) / _BRIEF, 0), 1)
        # The more memories are about as near, the less it means. A small store is padded with typical ones.
        crowd = nearest.crowd[1:10] + [0.1] * 2
        self._handicap = _CROWD * min(max(sum(crowd) / len(crowd), 0), _DENSEST_CROWD)

    def of(self, memory: Candidate) -> float:
        """Negative when the model doubts what the words suggest."""
        if not self._nearest.covers(memory):
            return 0.0
        lead = self._nearest.closeness.get(memory.seq, self._nearest.farthest) - self._handicap
        evidence = _SUPPORT * (lead - _NEUTRAL_LEAD) + _PROOF * max(lead - _CHANCE_LEAD, 0)
        if memory.long:
            # A detailed request is embedded reliably, and its words are spread thin in a record, if they are there.
            evidence += _DETAILED * self._detail * min(max(lead / _NEUTRAL_LEAD - 1, 0), 1)
        # A query that says nothing is near to everything.
        return evidence * self._said if evidence > 0 else max(evidence, -_MOST_DOUBT)


def name_evidence(rarities: dict[str, float]) -> float:
    return max(_WHOLE_QUERY, sum(rarities.values())) if rarities else 0.0
