"""Matching words against the logs, which have no index: a first look in SQL, and then scores by rarity."""

import math

from longmemo.core.describe import one_line
from longmemo.core.terms import terms

_LONGEST_QUERY = 1000
_MOST_TERMS = 32


def wanted_terms(query: str) -> list[str]:
    return list(dict.fromkeys(terms(query[:_LONGEST_QUERY])))[:_MOST_TERMS]


def first_look(wanted: list[str]) -> tuple[str, list[str]]:
    """SQL that counts the terms which `text` may hold, and its parameters."""
    # A stem may end in a letter that the word lacks, so this goes by its beginning.
    beginnings = [term[: max(3, len(term) - 1)] for term in wanted]
    return " + ".join("(instr(lower(text), ?) > 0)" for _ in wanted), beginnings


def scores(wanted: list[str], held: list[set[str]]) -> list[float]:
    """For each row's terms, their share of the query's weight. Rare ones weigh more."""
    weight = {term: math.log(2 + len(held) / max(1, sum(term in found for found in held))) for term in wanted}
    return [sum(weight[term] for term in found) / sum(weight.values()) if found else 0 for found in held]


def around(text: str, found: set[str], most: int) -> str:
    """One line, from shortly before the first match if the text is too long."""
    first = min((at for term in found if (at := text.lower().find(term[:-1] or term)) >= 0), default=0)
    return one_line(text if len(text) <= most else text[max(0, first - most // 4) :], most)
