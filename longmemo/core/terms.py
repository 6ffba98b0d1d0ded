"""Turn text into the terms that the keyword index holds."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from longmemo.core import stopwords
from longmemo.core.simplified import simplified
from longmemo.core.stems import stem

_LONGEST_WORD = 80
_WORD = re.compile(r"\w+(?:[.'’-]\w+)*(?:\+\+|#(?!\w))?")


def terms(text: str) -> list[str]:
    """Stems, the parts and the whole of each identifier, and Chinese characters alone and in pairs, in text order."""
    found: list[str] = []
    for word in words(text):
        found += chinese_terms(word) if is_cjk(word) else word_terms(word)
    return found


def words(text: str) -> Iterator[str]:
    """Words and identifiers as written, and unbroken runs of Chinese."""
    for word in _WORD.findall(text if text.isascii() else simplified(unicodedata.normalize("NFKC", text))):
        if word.isascii():
            yield word
        else:
            yield from filter(None, ("".join(run).strip(".'’-") for _, run in groupby(word, is_cjk)))


def is_cjk(word: str) -> bool:
    """Chinese, Japanese and Korean are all searched by characters and their pairs."""
    return "\u2e80" <= word[0] <= "\ud7ff" or "\uf900" <= word[0] <= "\ufaff" or word[0] >= "\U00020000"


def chinese_terms(run: str) -> list[str]:
    found = []
    for index, character in enumerate(run):
        if character not in stopwords.CHINESE_CHARACTERS:
            found.append(character)
        pair = run[index : index + 2]
        if len(pair) == 2 and is_pair_term(pair):
            found.append(pair)
    return found


def is_pair_term(pair: str) -> bool:
    if pair in stopwords.CHINESE_WORDS or stopwords.CHINESE_CHARACTERS.issuperset(pair):
        return False
    return stopwords.CHINESE_PARTICLES.isdisjoint(pair) or pair in stopwords.CHINESE_PARTICLE_WORDS


def word_terms(word: str) -> tuple[str, ...]:
    """The whole word first, then its parts: `getUserId` and `get_user_id` give the same terms."""
    # What is longer is a hash or encoded data, which its start identifies.
    return _word_terms(word[:_LONGEST_WORD])


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> tuple[str, ...]:
    if not word.isascii():
        word = _without_accents(word).replace("’", "'")
    if "'" in word:
        head, _, tail = word.rpartition("'")
        if tail.lower() == "t":
            return ()
        word = (head if tail.lower() in ("s", "d", "m", "re", "ve", "ll") else word).replace("'", "")
    if word.endswith(("+", "#")):
        name = word.rstrip("+#")
        return (word.lower(),) if len(name) == 1 else _word_terms(name)
    if word.replace(".", "").isdigit():
        return (word,)
    parts = _parts(word)
    whole = "".join(parts)
    if not whole or whole in stopwords.ENGLISH:
        return ()
    kept = (stem(part) for part in parts if len(part) > 1 and part not in stopwords.ENGLISH)
    return tuple(dict.fromkeys((stem(whole), *kept)))


def _parts(word: str) -> list[str]:
    parts = []
    for chunk in word.replace(".", " ").replace("-", " ").replace("_", " ").split():
        start = 0
        if not (chunk[1:].islower() or chunk.removesuffix("s").isupper()):
            for index in range(1, len(chunk)):
                ends_capitals = index - start > 2 and chunk[index + 1 : index + 2].islower()
                if chunk[index].isupper() and (not chunk[index - 1].isupper() or ends_capitals):
                    parts.append(chunk[start:index].casefold())
                    start = index
        plural_acronym = len(chunk) > 2 and chunk.endswith("s") and chunk[start:-1].isupper()
        parts.append(chunk[start : -1 if plural_acronym else None].casefold())
    return parts


def _without_accents(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
