"""What is known of a word before any store is asked: how much it says, and what else it is called.

The lists are searched as text. Stemming them all would cost the prompt hook more than the search itself.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

from longmemo.core import stopwords
from longmemo.core.stems import stem
from longmemo.core.terms import chinese_terms, is_cjk, word_terms
from longmemo.recall.common_words import BROAD, EMPTY, ROUTINE
from longmemo.recall.glossary import FAMILIES, GLOSSARY

EMPTY_WEIGHT = 0.05
BROAD_WEIGHT = 0.35
ROUTINE_WEIGHT = 0.6
LONGEST_CHINESE_WORD = 4


@lru_cache(maxsize=4096)
def weight(word: str) -> float:
    """How surely a memory that shares this stem or Chinese word is on the same subject, from 0 to 1."""
    if word in stopwords.CHINESE_WORDS or any(_places(EMPTY, word)):
        return EMPTY_WEIGHT
    if len(word) == 1 or (word.isdigit() and len(word) < 3) or any(_places(BROAD, word)):
        return BROAD_WEIGHT
    return ROUTINE_WEIGHT if any(_places(ROUTINE, word)) else 1.0


@lru_cache(maxsize=4096)
def synonyms(word: str) -> tuple[tuple[str, ...], ...]:
    """Other names for a stem, two stems joined by an underscore, or a Chinese word; each as the terms it needs."""
    return _spellings(word, (name for line in _lines(GLOSSARY, word) for name in line.split()))


@lru_cache(maxsize=4096)
def relatives(word: str) -> tuple[tuple[str, ...], ...]:
    """The things of this kind, or of the same kind as this thing."""
    names = (name for line in _lines(FAMILIES, word) for name in line.rpartition(":")[2].split())
    return tuple(terms for terms in _spellings(word, names) if terms not in synonyms(word))


def spelling(name: str) -> tuple[str, ...]:
    """The terms that a memory holds if it holds this word or phrase."""
    if is_cjk(name):
        return tuple(term for term in chinese_terms(name) if len(term) == 2)
    parts = [word_terms(part) for part in name.split("_")]
    return tuple(part[0] for part in parts) if all(parts) else word_terms(name)[:1]


@cache
def chinese_words() -> frozenset[str]:
    return frozenset((GLOSSARY + FAMILIES + EMPTY + BROAD).split()) | stopwords.CHINESE_WORDS


def _spellings(word: str, names: Iterator[str]) -> tuple[tuple[str, ...], ...]:
    return tuple(filter(None, dict.fromkeys(spelling(name) for name in names if _key(name) != word)))


def _lines(listing: str, word: str) -> Iterator[str]:
    for place in _places(listing, word):
        yield listing[listing.rfind("\n", 0, place) : listing.find("\n", place)]


def _places(listing: str, word: str) -> Iterator[int]:
    first = word.partition("_")[0]
    start = " " + (first[:-1] if len(first) > 3 and first.isascii() else first)  # A stem's last letter may be new.
    place = listing.find(start)
    while place >= 0:
        if _key(listing[place : place + 40].split(maxsplit=1)[0]) == word:
            yield place + 1
        place = listing.find(start, place + 1)


def _key(name: str) -> str:
    return "_".join(map(stem, name.split("_")))
