"""The keyword channel: BM25 over a query's topics, with the statistics of one scope."""

import math
import sqlite3
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from longmemo.recall.query import Topic
from longmemo.store import search_index
from longmemo.store.search_index import AGE_MASK, LENGTH_MASK, SEQ_SHIFT, Corpus

_K1 = 0.8
_B = 0.5
_SYNONYM = 0.7
_RELATIVE = 0.4
_TOPIC_POWER = 0.25  # A word's worth in general counts for much at the gate, and for little in the order.
_EMPTY_SHARE = 0.4
_MOST_POSTINGS = 6_000
_MOST_COMMON_TOPICS = 6
_IMAGINED_MEMORIES = 10  # In a store of one memory every word is in all of them, and still not common.


class Match(NamedTuple):
    topic: Topic
    weight: float  # in the ranking
    rarity: float  # from 0 to 1, in a store of any size
    counts: dict[int, float]  # by row; a synonym counts for less than the word


class _Spelling(NamedTuple):
    terms: tuple[str, ...]
    share: float
    memories: int
    cost: int


class Keywords:
    """What the index holds of a query's topics."""

    def __init__(self, db: sqlite3.Connection, corpus: Corpus, topics: list[Topic]) -> None:
        average = max(corpus.terms / corpus.memories, 1)
        self._norm = cache(lambda root: 1 - _B + _B * search_index.length_of(root) / average)
        self.matches = {match.topic.terms: match for match in _restrained(list(_matches(db, corpus, topics)))}
        self._scores: dict[int, float] = {}
        scores, norm = self._scores, self._norm
        for match in self.matches.values():
            weight = match.weight
            for row, count in match.counts.items():
                scores[row] = scores.get(row, 0) + weight * count / (count + _K1 * norm(row & LENGTH_MASK))
        self._rows = {row >> SEQ_SHIFT: row for row in scores}
        self._held: dict[int, list[tuple[Match, float]]] = {}

    def ranked(self, period: tuple[str, str] | None) -> Iterator[list[int]]:
        """Memories in ever larger batches, best first. No tie is split, since that would favour early arrivals."""
        scores = self._scores
        if period:
            days = range(search_index.day_number(period[0]) - 1, search_index.day_number(period[1]) + 2)
            scores = {row: score * (2 if search_index.day_of(row) in days else 1) for row, score in scores.items()}
        values = sorted(scores.values(), reverse=True)
        above, size = (math.inf, 0), 100
        while values:
            floor = values[min(size, len(values)) - 1]
            keys = {row: (score, row & AGE_MASK) for row, score in scores.items() if score >= floor}
            last = sorted(keys.values(), reverse=True)[min(size, len(values)) - 1]
            yield [row >> SEQ_SHIFT for row, key in keys.items() if last <= key < above]
            if size >= len(values):
                return
            above, size = last, size * 4

    def score(self, seq: int) -> float:
        return self._scores.get(self._rows.get(seq, 0), 0.0)

    def score_together(self, shares: dict[int, float]) -> float:
        """The score of several memories read as one, each counting for its share."""
        counts: dict[tuple[str, ...], float] = {}
        for seq, share in shares.items():
            for match, count in self.held(seq):
                scaled = share * count / self._norm(self._rows[seq] & LENGTH_MASK)
                counts[match.topic.terms] = counts.get(match.topic.terms, 0) + scaled
        return sum(self.matches[terms].weight * count / (count + _K1) for terms, count in counts.items())

    def held(self, seq: int) -> list[tuple[Match, float]]:
        """The topics that a memory holds, and how often."""
        if seq not in self._held:
            row = self._rows.get(seq, 0)
            self._held[seq] = [(match, match.counts[row]) for match in self.matches.values() if row in match.counts]
        return self._held[seq]

    def length(self, seq: int) -> float:
        return search_index.length_of(self._rows.get(seq, 0))


def rarity(memories: int, among: int) -> float:
    size = among + _IMAGINED_MEMORIES
    return math.sqrt(math.log(size / max(memories, 1)) / math.log(size))


def _restrained(matches: list[Match]) -> Iterator[Match]:
    """In "fix the payments" the subject leads, even where half the memories are on payments and one says "fix"."""
    leading = max((match.weight for match in matches if match.counts and not match.topic.is_empty), default=math.inf)
    for match in matches:
        yield match._replace(weight=min(match.weight, _EMPTY_SHARE * leading)) if match.topic.is_empty else match


def _matches(db: sqlite3.Connection, corpus: Corpus, topics: list[Topic]) -> Iterator[Match]:
    """Rare topics are read in full. Common ones, in a large store, only tell apart what the rare ones found."""
    wanted = {term for topic in topics for terms in topic.spellings() for term in terms}
    frequencies = search_index.frequencies(db, corpus, wanted)
    spelt = [(topic, _spellings(topic, frequencies)) for topic in topics]
    spelt.sort(key=lambda pair: (sum(spelling.cost for spelling in pair[1]) / pair[0].weight, pair[0].terms))
    budget, common = _MOST_POSTINGS, _MOST_COMMON_TOPICS
    held = [topic for topic, spellings in spelt if spellings]
    subject = max(held, key=lambda topic: min(topic.weight, 1), default=None)  # is read however common it is
    read: list[tuple[str, ...]] = []
    for topic, spellings in spelt:
        cost = sum(spelling.cost for spelling in spellings)
        if cost <= budget or topic is subject:
            budget -= cost
            counts = _counts(db, corpus, spellings)
            memories = len(counts)
            read += [spelling.terms for spelling in spellings]
        elif common and read and not topic.fragment:
            common -= 1
            rows = search_index.rows_holding(db, corpus, [spelling.terms for spelling in spellings], read)
            counts = dict.fromkeys(rows, max(spelling.share for spelling in spellings))
            memories = min(sum(spelling.memories for spelling in spellings), corpus.memories)
        else:
            counts, memories = {}, max((spelling.memories for spelling in spellings), default=0)
        idf = math.log(1 + (corpus.memories - memories + 0.5) / (memories + 0.5))
        yield Match(topic, topic.weight**_TOPIC_POWER * idf, rarity(memories, corpus.memories), counts)


def _spellings(topic: Topic, frequencies: dict[str, tuple[int, int]]) -> list[_Spelling]:
    """Those that the scope may hold."""
    shares = dict.fromkeys(topic.relatives, _RELATIVE) | dict.fromkeys(topic.synonyms, _SYNONYM) | {topic.terms: 1.0}
    found = []
    for terms, share in shares.items():
        if all(term in frequencies for term in terms):
            known = [frequencies[term] for term in terms]
            cost = sum(memories + (times - memories) // 4 for memories, times in known)
            found.append(_Spelling(terms, share, min(known)[0], cost))
    return found


def _counts(db: sqlite3.Connection, corpus: Corpus, spellings: list[_Spelling]) -> dict[int, float]:
    counts: dict[int, float] = {}
    for spelling in spellings:
        held = search_index.postings(db, corpus, spelling.terms[0])
        for term in spelling.terms[1:]:
            other = search_index.postings(db, corpus, term)
            held = {row: min(count, other[row]) for row, count in held.items() if row in other}
        counts.update({row: counts.get(row, 0) + spelling.share * count for row, count in held.items()})
    return counts
