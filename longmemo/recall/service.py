"""Answering a query from every store that it reaches, here or through the daemon."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from longmemo.core.memory import Memory
from longmemo.recall.query import Hit, Query
from longmemo.store import daemon_link
from longmemo.store.memories import Selection
from longmemo.store.store import Store

if TYPE_CHECKING:
    from longmemo.recall.vector import Vectors

_ARCHIVED_UNASKED = 2


def configured_query(store: Store, text: str, selection: Selection) -> Query:
    config = store.config
    return Query(
        text=text,
        selection=selection,
        limit=config.max_results,
        min_score=config.min_score,
        channels=config.channels,
        fusion=config.fusion,
        package=store.place.package(),
        most_archived=None if selection.other_branches else _ARCHIVED_UNASKED,
    )


def answer(store: Store, query: Query, vectors_for: Callable[[Store], Vectors | None] | None = None) -> list[Hit]:
    from longmemo.recall.search import search  # A hook whose daemon answers never needs it.

    merged: list[Hit] = []
    for each, selection in store.reach(query.selection):
        vectors = vectors_for(each) if vectors_for and "vector" in query.channels else None
        merged = _merge(merged, search(each, query._replace(selection=selection), vectors))
    return merged[: query.limit]


def answer_by_daemon(store: Store, query: Query, timeout: float, *, wait: bool) -> list[Hit] | None:
    """None if the daemon is off, starting or slow. With `wait`, it may take the time to load its model."""
    request = {"do": "recall", "query": query._asdict(), "wait": wait}
    reply = daemon_link.ask_or_start(store.place, request, timeout, wait=wait)
    return [hit_from_json(hit) for hit in reply["hits"]] if reply and "hits" in reply else None


def query_from_json(fields: dict[str, Any]) -> Query:
    query, selection = Query(**fields), Selection(*fields["selection"])
    kinds = None if selection.kinds is None else tuple(selection.kinds)
    return query._replace(selection=selection._replace(kinds=kinds), channels=tuple(query.channels))


def hit_from_json(fields: dict[str, Any]) -> Hit:
    """Of a long record, only the snippet comes back."""
    return Hit(Memory.from_json(fields), fields["score"], fields["text"], fields.get("explain", {}))


def _merge(one: list[Hit], other: list[Hit]) -> list[Hit]:
    """By score, keeping each list's own order, which puts relevant lessons first."""
    merged = []
    while one and other:
        ahead = (one[0].kind == "lesson", one[0].score) >= (other[0].kind == "lesson", other[0].score)
        merged.append((one if ahead else other).pop(0))
    return merged + one + other
