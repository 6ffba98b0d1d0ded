"""Searching the logs, which have no index. Prompts are not memories: they are found only when asked for."""

import math
from typing import Any

from longmemo.core.events import blob_id
from longmemo.core.memory import Memory
from longmemo.recall.query import Hit, Query
from longmemo.store import session_log
from longmemo.store.store import Store
from longmemo.text.labels import one_line
from longmemo.text.terms import terms

_LONGEST_QUERY = 1000
_MOST_TERMS = 32


def wanted_terms(query: str) -> list[str]:
    return list(dict.fromkeys(terms(query[:_LONGEST_QUERY])))[:_MOST_TERMS]


def scores(wanted: list[str], held: list[set[str]]) -> list[float]:
    """For each row's terms, their share of the query's weight. Rare ones weigh more."""
    weight = {term: math.log(2 + len(held) / max(1, sum(term in found for found in held))) for term in wanted}
    return [sum(weight[term] for term in found) / sum(weight.values()) if found else 0 for found in held]


def around(text: str, found: set[str], most: int) -> str:
    """One line, from shortly before the first match if the text is too long."""
    first = min((at for term in found if (at := text.lower().find(term[:-1] or term)) >= 0), default=0)
    return one_line(text if len(text) <= most else text[max(0, first - most // 4) :], most)


SOURCE = "prompt-log"
_MOST_CANDIDATES = 500
_SHOWN = 1000


def search(store: Store, query: Query) -> list[Hit]:
    """A prompt scores the share of the query's weight that it holds, rare words weighing more."""
    selection = query.selection
    wanted = wanted_terms(query.text)
    if not wanted or (selection.kinds is not None and "episode" not in selection.kinds):
        return []
    latest = min(filter(None, (selection.until, selection.as_of)), default="9")
    among: dict[str, Any] = {"scope": selection.scope, "since": selection.since or "", "until": latest}
    rows = session_log.search(store.local.db, wanted, _MOST_CANDIDATES, type="prompt", **among)
    held = [set(terms(row[4])).intersection(wanted) for row in rows]

    hits = []
    for (number, session, time, _, text), found, score in zip(rows, held, scores(wanted, held), strict=True):
        if found and score >= query.min_score:
            name = blob_id(f"prompt {number} {time}".encode())
            memory = Memory(
                name, text, "episode", 0, time, time, selection.scope, "private", session=session, source=SOURCE
            )
            shown = text if len(text) <= _SHOWN else around(text, found, _SHOWN)
            hits.append(Hit(memory, round(score, 4), shown, {"prompt log": {"terms": sorted(found)}}))
    return sorted(hits, key=lambda hit: -hit.score)[: query.limit]
