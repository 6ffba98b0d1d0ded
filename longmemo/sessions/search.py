"""Searching the logs of sessions by keyword."""

from typing import Any

from longmemo.core.errors import UsageError
from longmemo.core.memory import one_of
from longmemo.recall.logs import around, scores, wanted_terms
from longmemo.sessions.resumption import period_in
from longmemo.store import session_log
from longmemo.store.session_log import TIER_OF
from longmemo.store.store import Store
from longmemo.text.terms import terms

_TYPES = (*TIER_OF, "prompt", "reply", "next", "summary")
_MOST_CANDIDATES = 1000
_LEAST_SCORE = 0.3
_SHOWN = 400


def search(
    store: Store, scope: str, query: str, type: str | None, project: str | None, limit: int
) -> list[dict[str, Any]]:
    """A row scores the share of the query's weight that it holds. A date in the query narrows the search to it."""
    if not query.strip():
        raise UsageError("There is nothing to search for. Give a word or two.")
    type = type and one_of("type", type, _TYPES)
    wanted = wanted_terms(query) or [query.strip().lower()[:100]]
    period = period_in(query)
    rows = (period and _candidates(store, scope, wanted, type, project, period)) or []
    if rows:  # The date's own words are in no row, and must not count against them all.
        wanted = [term for term in wanted if any(_holds(row[3], [term]) for row in rows)]
    rows = rows or _candidates(store, scope, wanted, type, project, ("", "~"))
    held = [_holds(row[3], wanted) for row in rows]
    hits = [
        {"session": session, "time": time, "type": kind, "text": around(text, found, _SHOWN), "score": round(score, 4)}
        for (session, time, kind, text), found, score in zip(rows, held, scores(wanted, held), strict=True)
        if score >= _LEAST_SCORE
    ]
    return sorted(hits, key=lambda hit: (hit["score"], hit["time"]), reverse=True)[:limit]


def _candidates(
    store: Store, scope: str, wanted: list[str], type: str | None, project: str | None, period: tuple[str, str]
) -> list[tuple[str, str, str, str]]:
    among: dict[str, Any] = {"scope": scope, "since": period[0], "until": period[1], "type": type, "project": project}
    return [row[1:] for row in session_log.search(store.local.db, wanted, _MOST_CANDIDATES, **among)]


def _holds(text: str, wanted: list[str]) -> set[str]:
    own, lowered = set(terms(text[:20_000])), text.lower()
    # A single Chinese character, or a sign, is no term of the text that holds it.
    return {term for term in wanted if term in own or (not (term.isascii() and term.isalnum()) and term in lowered)}
