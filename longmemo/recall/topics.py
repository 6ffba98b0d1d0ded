"""Read a query as weighted topics: the things it speaks of, each with the ways a memory may spell it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from longmemo.recall import vocabulary
from longmemo.recall.vocabulary import REPLIES
from longmemo.text import names
from longmemo.text.terms import CHINESE_CHARACTERS, is_cjk, is_pair_term, word_terms, words

_IDENTIFIER = 1.3  # or an acronym
_PART = 0.5  # of an identifier
_CHARACTER = 0.15
_LONE_CHARACTER = 0.15
_UNKNOWN_PAIR = 0.6  # about every second one is a word
_STRADDLING_PAIR = 0.15


class Topic(NamedTuple):
    word: str
    weight: float
    terms: tuple[str, ...]  # a memory must hold them all
    synonyms: tuple[tuple[str, ...], ...] = ()
    relatives: tuple[tuple[str, ...], ...] = ()
    fragment: bool = False  # helps to find a word that another topic already stands for

    @property
    def is_empty(self) -> bool:
        return self.weight <= vocabulary.EMPTY_WEIGHT

    def spellings(self) -> tuple[tuple[str, ...], ...]:
        return self.terms, *self.synonyms, *self.relatives


def topics(text: str) -> list[Topic]:
    found: dict[tuple[str, ...], Topic] = {}
    written = list(words(text))
    # "Go" or "Next" in mid-sentence is a name, and a word that is searched for alone is meant.
    meant = {node.partition(":")[2] for node in names.named_in(text)} & {w.lower() for w in written if w.istitle()}
    if len(written) == 1 and written[0].lower() not in REPLIES.split():
        meant.add(written[0].lower())
    for topic in _all_topics(written):
        if topic.word in meant:
            topic = topic._replace(weight=1.0, fragment=False)
        if topic.terms and (topic.terms not in found or found[topic.terms].weight < topic.weight):
            found[topic.terms] = topic
    return list(found.values())


def _all_topics(written: list[str]) -> Iterator[Topic]:
    for word in written:
        yield from _chinese_topics(word) if is_cjk(word) else _word_topics(word)
    for pair in pairwise(written):
        stems = tuple(term for word in pair if word.isascii() for term in word_terms(word)[:1])
        if len(stems) == 2 and any(others := _other_words("_".join(stems))):
            yield Topic(" ".join(pair).lower(), 1.0, stems, *others, fragment=True)


def _other_words(word: str) -> tuple[tuple[tuple[str, ...], ...], tuple[tuple[str, ...], ...]]:
    return vocabulary.synonyms(word), vocabulary.relatives(word)


def _word_topics(word: str) -> Iterator[Topic]:
    is_identifier = "_" in word or word[1:] != word[1:].lower()
    whole, *parts = word_terms(word) or ("",)
    if not whole:
        return
    synonyms, relatives = _other_words(whole)
    if len(parts) > 1:  # "rate-limit" is "rate limit" too.
        synonyms += (tuple(parts), *vocabulary.synonyms("_".join(parts)))
    weight = vocabulary.weight(whole) * (_IDENTIFIER if is_identifier else 1)
    yield Topic(word.lower().removesuffix("'s").removesuffix("’s"), weight, (whole,), synonyms, relatives)
    for part in parts:
        yield Topic(part, vocabulary.weight(part) * _PART, (part,), *_other_words(part), fragment=True)


def _chinese_topics(run: str) -> Iterator[Topic]:
    segments = _segments(run)
    for segment in segments:
        if len(segment) > 1:
            weight = vocabulary.weight(segment)
            yield Topic(segment, weight, vocabulary.spelling(segment), *_other_words(segment))
        for character in segment:
            if character not in CHINESE_CHARACTERS:
                share = weight * _CHARACTER if len(segment) > 1 else _LONE_CHARACTER
                yield Topic(character, share, (character,), fragment=True)
    for left, right in pairwise(segments):
        pair = left[-1] + right[0]
        if is_pair_term(pair):
            may_be_word = len(left) == len(right) == 1 and CHINESE_CHARACTERS.isdisjoint(pair)
            yield Topic(pair, _UNKNOWN_PAIR if may_be_word else _STRADDLING_PAIR, (pair,), fragment=not may_be_word)


def _segments(run: str) -> list[str]:
    """Known words, the longest first, and single characters between them."""
    known = vocabulary.chinese_words()
    segments = []
    start = 0
    while start < len(run):
        options = (run[start : start + length] for length in range(vocabulary.LONGEST_CHINESE_WORD, 1, -1))
        segments.append(next((option for option in options if option in known), run[start]))
        start += len(segments[-1])
    return segments
