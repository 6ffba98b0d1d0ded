"""Answer a query. With no vectors this imports the standard library alone, since it runs on every prompt."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

from longmemo.core.config import CHANNELS, DEFAULT_MIN_SCORE, FUSIONS
from longmemo.core.memory import one_of
from longmemo.recall.channels import Channels
from longmemo.recall.duplicates import gist
from longmemo.recall.fusion import Boosts, Ranked, Ranking
from longmemo.recall.query import Hit, Query
from longmemo.recall.question import read
from longmemo.recall.snippets import snippet
from longmemo.recall.vector import Vectors
from longmemo.store import memories, search_index
from longmemo.store.store import Store

_LEADING_LESSONS = 3  # More would crowd out the best match.


def search(store: Store, query: Query, vectors: Vectors | None) -> list[Hit]:
    """The current memories that bear on a query: relevant lessons first, then the rest from the best down."""
    one_of("fusion", query.fusion, FUSIONS)
    for channel in query.channels:
        one_of("channel", channel, CHANNELS)
    db, selection = store.db, query.selection
    corpus = search_index.corpus(db, selection.scope)
    if corpus is None or query.limit < 1 or not query.text or query.text.isspace():
        return []
    now = datetime.fromisoformat(selection.as_of) if selection.as_of else datetime.now(UTC)
    reading = read(db, query.text, selection.scope, now)
    channels = Channels(db, corpus, query, reading, vectors)
    boosts = Boosts(reading, query.package, now)
    if "graph" in query.channels:
        channels.walk(boosts.factor)
    if not channels.candidates:
        return []
    boosts.note_uses(store.local.uses(memory.id for memory in channels.candidates.values()))
    return list(islice(_hits(store, query, channels, Ranking(channels, boosts, query, reading)), query.limit))


def _hits(store: Store, query: Query, channels: Channels, ranking: Ranking) -> Iterator[Hit]:
    def is_relevant_lesson(ranked: Ranked) -> bool:
        return channels.candidates[ranked.seq].kind == "lesson" and ranked.own_score >= DEFAULT_MIN_SCORE

    passed = [ranked for ranked in ranking.ranked() if ranked.score >= query.min_score]
    leading = {ranked.seq for ranked in islice(filter(is_relevant_lesson, passed), _LEADING_LESSONS)}
    passed.sort(key=lambda ranked: ranked.seq not in leading)
    if query.most_archived is not None:
        archived = [ranked for ranked in passed if channels.candidates[ranked.seq].tier == "archived"]
        relevant = [ranked for ranked in archived if ranked.own_score >= query.min_score]
        passed = [ranked for ranked in passed if ranked not in archived] + relevant[: query.most_archived]
    seen = set()
    for seq, score, _ in passed:
        memory = memories.load(store.db, [seq], query.selection.branch).get(seq)
        if memory is None or (said := gist(memory)) in seen:
            continue
        seen.add(said)
        topics = [(match.topic, match.weight) for match, _ in channels.keywords.held(seq)]
        yield Hit(memory, score, snippet(memory, topics), ranking.explain(seq))
