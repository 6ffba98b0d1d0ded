"""Searching the prompt log. Prompts are not memories: they are found only when asked for, and never injected."""

from longmemo.core.events import blob_id
from longmemo.core.memory import Memory
from longmemo.core.terms import terms
from longmemo.recall.log_matching import around, first_look, scores, wanted_terms
from longmemo.recall.query import Hit, Query
from longmemo.store.store import Store

SOURCE = "prompt-log"
_MOST_CANDIDATES = 500
_SHOWN = 1000


def search(store: Store, query: Query) -> list[Hit]:
    """A prompt scores the share of the query's weight that it holds, rare words weighing more."""
    selection = query.selection
    wanted = wanted_terms(query.text)
    if not wanted or (selection.kinds is not None and "episode" not in selection.kinds):
        return []
    matches, beginnings = first_look(wanted)
    latest = min(filter(None, (selection.until, selection.as_of)), default="9")
    rows = store.local.db.execute(
        f"""SELECT id, session, time, text, {matches} AS n FROM prompts
            WHERE scope = ? AND time BETWEEN ? AND ? AND n > 0 ORDER BY n DESC, id DESC LIMIT {_MOST_CANDIDATES}""",
        (*beginnings, selection.scope, selection.since or "", latest),
    ).fetchall()
    held = [set(terms(row[3])).intersection(wanted) for row in rows]

    hits = []
    for (number, session, time, text, _), found, score in zip(rows, held, scores(wanted, held), strict=True):
        if found and score >= query.min_score:
            name = blob_id(f"prompt {number} {time}".encode())
            memory = Memory(
                name, text, "episode", 0, time, time, selection.scope, "private", session=session, source=SOURCE
            )
            shown = text if len(text) <= _SHOWN else around(text, found, _SHOWN)
            hits.append(Hit(memory, round(score, 4), shown, {"prompt log": {"terms": sorted(found)}}))
    return sorted(hits, key=lambda hit: -hit.score)[: query.limit]
