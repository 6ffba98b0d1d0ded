"""Searching the prompt log. Prompts are not memories: they are found only when asked for, and never injected."""

import math

from longmemo.core.describe import one_line
from longmemo.core.events import blob_id
from longmemo.core.memory import Memory
from longmemo.core.terms import terms
from longmemo.recall.query import Hit, Query
from longmemo.store.store import Store

SOURCE = "prompt-log"
_MOST_TERMS = 32
_MOST_CANDIDATES = 500
_SHOWN = 1000


def search(store: Store, query: Query) -> list[Hit]:
    """A prompt scores the share of the query's weight that it holds, rare words weighing more."""
    selection = query.selection
    wanted = list(dict.fromkeys(terms(query.text[:_SHOWN])))[:_MOST_TERMS]
    if not wanted or (selection.kinds is not None and "episode" not in selection.kinds):
        return []
    # A stem may end in a letter that the word lacks, so the first look goes by its beginning.
    beginnings = [term[: max(3, len(term) - 1)] for term in wanted]
    matches = " + ".join("(instr(lower(text), ?) > 0)" for _ in wanted)
    latest = min(filter(None, (selection.until, selection.as_of)), default="9")
    rows = store.local.db.execute(
        f"""SELECT id, session, time, text, {matches} AS n FROM prompts
            WHERE scope = ? AND time BETWEEN ? AND ? AND n > 0 ORDER BY n DESC, id DESC LIMIT {_MOST_CANDIDATES}""",
        (*beginnings, selection.scope, selection.since or "", latest),
    ).fetchall()
    held = [set(terms(row[3])).intersection(wanted) for row in rows]
    weight = {term: math.log(2 + len(rows) / max(1, sum(term in found for found in held))) for term in wanted}

    hits = []
    for (number, session, time, text, _), found in zip(rows, held, strict=True):
        score = sum(weight[term] for term in found) / sum(weight.values())
        if found and score >= query.min_score:
            name = blob_id(f"prompt {number} {time}".encode())
            memory = Memory(
                name, text, "episode", 0, time, time, selection.scope, "private", session=session, source=SOURCE
            )
            hits.append(Hit(memory, round(score, 4), _around(text, found), {"prompt log": {"terms": sorted(found)}}))
    return sorted(hits, key=lambda hit: -hit.score)[: query.limit]


def _around(text: str, found: set[str]) -> str:
    if len(text) <= _SHOWN:
        return text
    first = min((at for term in found if (at := text.lower().find(term[:-1] or term)) >= 0), default=0)
    return one_line(text[max(0, first - _SHOWN // 4) :], _SHOWN)
