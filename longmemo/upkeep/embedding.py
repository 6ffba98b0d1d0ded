"""The model, and the vectors that follow the index."""

from __future__ import annotations

import json
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from longmemo.core.errors import StoreBusyError, UnavailableError
from longmemo.core.pieces import pieces
from longmemo.core.progress import Progress, silent
from longmemo.providers import local_model
from longmemo.recall.vector import ALWAYS_EMBEDDED, VectorSearch
from longmemo.store import index, settings, vectors
from longmemo.store.layout import Layout
from longmemo.store.locks import locked
from longmemo.store.store import Store

if TYPE_CHECKING:
    from longmemo.providers.embedder import Embedder

_PIECES_VERSION = 6  # Raise it when core/pieces.py cuts differently: everything is then embedded again.
_BATCH = 512
_WORTH_WAITING_FOR = 500  # A few seconds of embedding.


def model_of(store: Store) -> str:
    return settings.model_choice(store.place, store.config, store.local)


class Meaning:
    """A loaded model and its open tables, for one store and the global one beside it. Threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._loaded: tuple[str, Embedder] | None = None
        self.warm = False
        self._tables: dict[tuple[str, str], vectors.VectorTable] = {}

    def embedder(self) -> Embedder | None:
        model = model_of(self._store)
        with self._lock:
            if self._loaded is None or self._loaded[0] != model:
                try:
                    self._loaded = (model, local_model.load(model))
                except UnavailableError:
                    return None
            return self._loaded[1]

    def searcher(self, store: Store, *, wait: bool) -> VectorSearch | None:
        """With `wait`, a small backlog is embedded first."""
        embedder = self.embedder()
        if embedder is None:
            return None
        if wait and store.writable and 0 < backlog(store, _WORTH_WAITING_FOR + 1) <= _WORTH_WAITING_FOR:
            with suppress(StoreBusyError):
                self.update(store, patience=20)
        return VectorSearch(embedder, self.table(store, embedder))

    def warm_up(self) -> None:
        """Load what the next query would have to, so that a hook need not wait for it."""
        if searcher := self.searcher(self._store, wait=False):
            searcher.warm_up(self._store.scope)
            self.warm = True

    def table(self, store: Store, embedder: Embedder) -> vectors.VectorTable:
        # Whatever changes which texts are embedded is part of the stamp, so that the table is made afresh.
        recipe = f"{embedder.name} pieces={_PIECES_VERSION} tiered={store.config.tiered_storage}"
        key = (Layout(store.place).vectors, recipe)
        with self._lock:
            if key not in self._tables:
                self._tables[key] = vectors.VectorTable(*key, embedder.dimensions)
            return self._tables[key]

    def update(
        self, store: Store, progress: Progress = silent, *, afresh: bool = False, patience: float = 86_400
    ) -> None:
        """Embed what has no vector yet. Stopped at any point, it goes on from the last batch."""
        embedder = self.embedder()
        if embedder is None:
            return
        table = self.table(store, embedder)
        with locked(store.path("vectors.lock"), patience):
            store.refresh()
            end, at = index.position(store.db), table.position()
            if at == end and not afresh:
                return
            if afresh or at is None or at[0] != end.epoch or at[1] > end.offset:
                table.reset()
                at = (end.epoch, 0)
            gone = "SELECT id FROM memories WHERE changed >= ?1 AND hidden AND offset < ?1"
            if hidden := [memory_id for (memory_id,) in store.db.execute(gone, at[1:])]:
                table.remove(hidden)
            _embed(store, embedder, table, _without_vectors(store, at[1], end.offset), end, progress)


def backlog(store: Store, most: int = -1, scope: str | None = None) -> int:
    """About how many memories wait for a vector, counting to `most` if that is given. It loads nothing."""
    end, stamp = index.position(store.db), vectors.stamp(Layout(store.place).vectors)
    offset = stamp[1][1] if stamp and stamp[1][0] == end.epoch else 0
    return len(_without_vectors(store, offset, end.offset, most, scope))


def _without_vectors(store: Store, start: int, end: int, most: int = -1, scope: str | None = None) -> list[int]:
    least = ALWAYS_EMBEDDED if store.config.tiered_storage else 0
    query = """SELECT seq FROM memories INDEXED BY memories_by_change
               WHERE changed >= ?1 AND offset >= ?1 AND offset < ?2 AND NOT hidden AND importance >= ?3
               AND coalesce(scope = ?5, 1) LIMIT ?4"""
    return sorted(seq for (seq,) in store.db.execute(query, (start, end, least, most, scope)))


def _embed(
    store: Store,
    embedder: Embedder,
    table: vectors.VectorTable,
    seqs: list[int],
    end: tuple[int, int],
    progress: Progress,
) -> None:
    query = "SELECT id, offset, body FROM memories WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq"
    build = index.get(store.db, "build")
    for start in range(0, max(len(seqs), 1), _BATCH):
        found = store.db.execute(query, (json.dumps(seqs[start : start + _BATCH]),)).fetchall()
        if index.get(store.db, "build") != build:
            return  # The index is being rebuilt, so these row numbers mean nothing any more.
        batch = [index.memory_of(memory_id, json.loads(body)) for memory_id, _, body in found]
        parts = [(m, n, text) for m in batch for n, text in enumerate(pieces(m.text, m.title, m.why))]
        embedded = list(embedder.embed_documents([text for _, _, text in parts])) if parts else []
        rows = [(m.id, n, m.scope, vector) for (m, n, _), vector in zip(parts, embedded, strict=True)]
        table.add(rows, end if start + _BATCH >= len(seqs) else (end[0], found[-1][1] + 1))
        table.optimize()
        if found:
            progress("Embedding", start + len(found), len(seqs))
