"""Tell when two lessons give the same advice, and differ only in what they say about it."""

import re
from typing import NamedTuple

from longmemo.hygiene.sameness import NEGATIONS, essence, essence_of, particulars, tokens
from longmemo.text.terms import GROUP_OF, terms

_EXPLANATION = re.compile(
    r"[,;:.]\s+|\s+[-–—]+\s+|[，；：。]\s*"
    r"|\s+(?=(?:because|otherwise|or else|so that|to avoid|to prevent)\b)|(?=否则|不然|因为)"
)
# What follows these narrows or overturns the advice, and so is part of it.
_QUALIFIES = re.compile(r"\b(?:but|unless|except|only|if|when|then|instead|not|never)\b|但|除|只|如果|然后|而|再", re.I)
_IS_CONDITION = re.compile(
    r"(?i)^(?:if|when|whenever|before|after|on|in|for|while|to|with)\b|^(?:如果|在|当)|[时前后]$"
)
_LEAST_TERMS = 3


class Lesson(NamedTuple):
    advice: tuple[str, ...]
    rest: str  # as it was written


def read_lesson(text: str) -> Lesson | None:
    """None if it has no first clause that stands alone."""
    found = _EXPLANATION.search(text)
    advice, rest = (text[: found.start()], text[found.end() :].strip()) if found else (text, "")
    if len(set(terms(advice))) < _LEAST_TERMS or (rest and (_IS_CONDITION.search(advice) or _QUALIFIES.match(rest))):
        return None
    return Lesson(essence(advice), rest)


def are_related(one: Lesson, other: Lesson) -> bool:
    """Of two with the same advice: not if the rest differs in a number, a name or a negation, or in one word alone."""
    first, second = (tokens(re.sub("^(?:不然|to avoid)", "", lesson.rest)) for lesson in (one, other))
    if not (first and second):
        return True
    if particulars(first) != particulars(second):
        return False
    words, others = set(essence_of(first)), set(essence_of(second))
    if any(word in GROUP_OF or word in NEGATIONS for word in words ^ others):
        return False
    # Sentences that are alike but for a word or two are about two things: staging and production, say.
    return one.rest == other.rest or words < others or others < words or len(words & others) <= len(words | others) / 3
