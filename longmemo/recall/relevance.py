"""How likely a memory is to bear on a query, on one scale for every query and every store.

Evidence is counted in shared words: 1 is one telling word in common between a short query and a short memory.
"""

import math

from longmemo.core.config import DEFAULT_MIN_SCORE
from longmemo.recall.candidates import Candidate
from longmemo.recall.keyword import Keywords
from longmemo.recall.question import Reading
from longmemo.recall.topics import Topic
from longmemo.recall.vector import Nearest

ENOUGH = 0.5  # The evidence that scores the default minScore.

_SHORT_MEMORY = 30  # terms; a longer memory shares a word by chance more easily
_SATURATION = 0.7
_QUERY_POWER = 0.4  # and so does a longer query
_RECORD_QUERY_POWER = 0.3  # A record is already discounted for its length.
_WHOLE_QUERY = 0.8
_TEXTBOOK = 0.6

# A memory's lead is how far its closeness passes a bar, which rises with the closeness of the next nearest.
_LOWEST_BAR = 0.68
_CROWD = 0.55
_DENSEST_CROWD = 1.2  # Nearer than this, they are all relevant.
_SELF_CONTAINED = 0.95  # A query nearer than this to prompts that need no memory raises the bar by the excess.
_SUPPORT, _MOST_SUPPORT = 3.0, 1.0  # evidence for each step above the bar, and in all
_DOUBT, _MOST_DOUBT = 0.25, 0.35  # and below it
_DETAILED = 0.25  # added to the lead of the best record
_FULL_DETAIL = 4.0  # telling words


def score(evidence: float) -> float:
    return round(1 - math.pow(1 - DEFAULT_MIN_SCORE, max(evidence, 0) / ENOUGH), 4)


class WordEvidence:
    def __init__(self, keywords: Keywords, reading: Reading) -> None:
        self._trust = _TEXTBOOK if reading.textbook else 1.0
        self._keywords = keywords
        self._parts = []
        for part in reading.parts:
            known = [topic for topic in part if topic.terms in keywords.matches]
            worth = {topic.terms: topic.weight * keywords.matches[topic.terms].rarity for topic in known}
            self._parts.append((worth, sum(worth[t.terms] for t in known if _counts(t)), _substance(part)))

    def of(self, memory: Candidate, meaning: float) -> float:
        """That of the part of the query which the memory answers best, with the evidence of its meaning."""
        held = self._keywords.held(memory.seq)
        if not held:
            return meaning
        dilution = math.sqrt(max(1, self._keywords.length(memory.seq) / _SHORT_MEMORY))
        power = _RECORD_QUERY_POWER if memory.is_record else _QUERY_POWER
        best = meaning
        for worth, total, said in self._parts:
            shared = covered = 0.0
            for match, count in held:
                value = worth.get(match.topic.terms, 0)
                shared += value * (1 + _SATURATION) * count / (count + _SATURATION * dilution)
                covered += value if _counts(match.topic) else 0
            # A memory that holds the whole query answers it, however long it is and whatever the model thinks.
            whole = _WHOLE_QUERY * said**dilution * (covered / total) ** 3 if total else 0
            best = max(best, self._trust * shared / max(total, 1) ** power + meaning, whole + max(meaning, 0))
        return best


def _counts(topic: Topic) -> bool:
    """Whether it is part of what the query is about."""
    return not (topic.fragment or topic.is_empty)


def _substance(topics: list[Topic]) -> float:
    """From 0 for "ok, go on" to 1 for a query that names anything."""
    return min(1.0, _mass(topics))


def _mass(topics: list[Topic]) -> float:
    return sum(topic.weight for topic in topics if not topic.fragment)


class MeaningEvidence:
    def __init__(self, nearest: Nearest, reading: Reading) -> None:
        topics = reading.topics
        self._nearest = nearest
        self._said = _substance(topics) ** 3 * (_TEXTBOOK if reading.textbook else 1)
        self._detail = min(sum(topic.weight for topic in topics if _counts(topic)) / _FULL_DETAIL, 1)
        # The more memories are about as near, the less it means. A small store is padded with typical ones.
        crowd = nearest.crowd[1:10] + [0.1] * 2
        density = min(max(sum(crowd) / len(crowd), 0), _DENSEST_CROWD)
        self._bar = _LOWEST_BAR + _CROWD * density + max(nearest.self_contained - _SELF_CONTAINED, 0)

    def of(self, memory: Candidate, standing: float) -> float:
        """Negative when the model doubts what the words suggest. `standing` is 1 for the query's best match."""
        if not self._nearest.covers(memory):
            return 0.0
        lead = self._nearest.closeness.get(memory.seq, self._nearest.farthest) - self._bar
        if memory.is_record:
            # A task seldom uses the words of the record that governs it, but a detailed one is embedded reliably.
            lead += _DETAILED * self._detail * standing**2
        # A query that says nothing is near to everything.
        return min(_SUPPORT * lead, _MOST_SUPPORT) * self._said if lead > 0 else max(_DOUBT * lead, -_MOST_DOUBT)


def name_evidence(rarities: dict[str, float]) -> float:
    return max(_WHOLE_QUERY, sum(rarities.values())) if rarities else 0.0
