"""Sharing the vectors of team memories: one machine publishes them, and the others take them in place of embedding."""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from longmemo.core.errors import LongMemoError, UnavailableError
from longmemo.core.progress import Progress
from longmemo.store import index
from longmemo.store.store import Store
from longmemo.upkeep.audience import Audience
from longmemo.upkeep.sharing import judge
from longmemo.upkeep.vector_rows import texts_of

if TYPE_CHECKING:
    from longmemo.providers.embedder import Embedder
    from longmemo.providers.shared_vectors import SharedVectors
    from longmemo.upkeep.embedding import Meaning

_log = logging.getLogger("longmemo")
_READ_SECONDS, _WRITE_SECONDS = 10, 3600
_WORTH_PAYING_FOR = 100
_BATCH = 20_000


class Borrower:
    """Takes vectors from the team's table during one update."""

    def __init__(self, store: Store, embedder: Embedder, *, is_paid: bool, insists: bool) -> None:
        self._store, self._embedder, self._is_paid, self._insists = store, embedder, is_paid, insists
        self._uri = store.config.shared_vectors
        self._shared: SharedVectors | None = None

    def __call__(self, texts: list[str]) -> dict[str, Any]:
        """The vectors by text. While the table is out of reach, only a large paid job waits for it."""
        if not (self._uri and texts):
            return {}
        by_key = {_key(text): text for text in texts}
        try:
            self._shared = self._shared or _open(self._store, self._uri, self._embedder, _READ_SECONDS, self._insists)
            return {by_key[key]: vector for key, vector in self._shared.fetch(by_key).items()}
        except UnavailableError as error:
            if self._is_paid and len(texts) > _WORTH_PAYING_FOR:
                raise
            _log.warning("The team's vectors are made here instead. %s", error)
            self._uri = ""
            return {}


def publish(store: Store, meaning: Meaning, progress: Progress) -> dict[str, int]:
    """Make the team's table hold the vectors of what `sync` may share, and no others."""
    uri = store.config.shared_vectors
    if not uri:
        raise LongMemoError('Set memorySearch.sharedVectors to "s3://bucket/prefix", then run `longmemo trust`.')
    meaning.update(store, progress, insists=True)
    if (embedder := meaning.embedder_for(store)) is None:
        raise LongMemoError("There are no vectors to publish. `longmemo status` says why they are off.")
    table, shared = meaning.table(store, embedder), _open(store, uri, embedder, _WRITE_SECONDS, True)
    there, wanted = shared.keys(), dict(_shareable(store))
    missing, added = [key for key in wanted if key not in there], 0
    for first in range(0, len(missing), _BATCH):
        batch = {key: wanted[key] for key in missing[first : first + _BATCH]}
        local = table.vectors_of({memory for memory, _ in batch.values()})
        if vectors := {key: local[piece] for key, piece in batch.items() if piece in local}:
            shared.add(vectors)
        added += len(vectors)
        progress("Publishing", first + len(batch), len(missing))
    removed = there - wanted.keys()
    if added or removed:
        shared.finish(removed)
    return {"added": added, "removed": len(removed), "rows": len(there) + added - len(removed)}


def _shareable(store: Store) -> Iterable[tuple[str, tuple[str, int]]]:
    rows = store.db.execute("SELECT id, body FROM memories WHERE privacy = 'team' AND NOT hidden").fetchall()
    staying = judge(store, Audience(store)).staying
    for memory_id, body in (row for row in rows if row[0] not in staying):
        memory = index.memory_of(memory_id, json.loads(body))
        for number, text in enumerate(texts_of(memory)):
            yield _key(text), (memory_id, number)


def _open(store: Store, uri: str, embedder: Embedder, timeout: float, insists: bool) -> SharedVectors:
    from longmemo.providers.shared_vectors import SharedVectors

    return SharedVectors(store, uri, embedder.name, embedder.dimensions, timeout=timeout, insists=insists)


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
