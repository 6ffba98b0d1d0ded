"""Which memories get a vector, and bringing a table in line with that."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from longmemo.core.errors import UnavailableError
from longmemo.core.files import locked
from longmemo.core.memory import Memory
from longmemo.core.progress import Progress
from longmemo.providers import embedding_cache
from longmemo.recall.channels import ALWAYS_EMBEDDED
from longmemo.store import index, ledger
from longmemo.store.store import Store
from longmemo.text.sizes import estimate, pieces

if TYPE_CHECKING:
    from longmemo.providers.embedder import Embedder
    from longmemo.providers.services import Price
    from longmemo.vectors.table import Position, VectorTable

# Gives the vectors, by text, that someone else has made already.
Borrow = Callable[[list[str]], dict[str, Any]]

_BATCH = 512
_CHANGED = "FROM memories INDEXED BY memories_by_change WHERE changed >= ?1"


class DelayedError(UnavailableError):
    """The provider gave out. What it had made by then is stored."""


def texts_of(memory: Memory) -> list[str]:
    return pieces(memory.text, memory.title, memory.why)


class Rows:
    """The rows that one store's table should hold. A remote model never sees a private memory."""

    def __init__(self, store: Store, *, remote: bool) -> None:
        self._store = store
        self._allowed = "NOT hidden" + (" AND privacy != 'private'" if remote else "")
        self._worthy = f"importance >= {ALWAYS_EMBEDDED} AND tier != 'archived'" if store.config.tiered_storage else "1"
        self._wanted = f"{self._allowed} AND {self._worthy}"

    def new(self, start: int, end: int, most: int = -1, scope: str | None = None) -> list[int]:
        query = f"""SELECT seq {_CHANGED} AND offset >= ?1 AND offset < ?2 AND {self._wanted}
                    AND coalesce(scope = ?4, 1) LIMIT ?3"""
        return sorted(seq for (seq,) in self._store.db.execute(query, (start, end, most, scope)))

    def may_be_revived(self, start: int, most: int) -> int:
        shelved = "EXISTS (SELECT 1 FROM marks WHERE target = memories.id AND type = 'tier')"
        query = f"SELECT 1 {_CHANGED} AND offset < ?1 AND {self._wanted} AND {shelved} LIMIT ?2"
        return len(self._store.db.execute(query, (start, most)).fetchall())

    def memories(self, changed_since: int = 0) -> Iterator[Memory]:
        return self._read(f"SELECT id, body {_CHANGED} AND {self._wanted}", changed_since)

    def update(
        self,
        table: VectorTable,
        embedder: Embedder,
        at: Position,
        end: Position,
        price: Price | None,
        progress: Progress,
        borrow: Borrow,
    ) -> None:
        """Stopped at any point, it goes on from the last batch. With a `price`, what is skipped counts as saved."""
        db, build = self._store.db, index.get(self._store.db, "build")
        touched = db.execute(f"SELECT id, seq, {self._wanted} {_CHANGED} AND offset < ?1", at[1:]).fetchall()
        if gone := [memory_id for memory_id, _, is_wanted in touched if not is_wanted]:
            table.remove(gone)
        wanted = {memory_id: seq for memory_id, seq, is_wanted in touched if is_wanted}
        # The revived come first, and stand before the position, so it moves only once they are all stored.
        seqs = sorted(wanted[memory_id] for memory_id in table.lacking(wanted)) + self.new(at[1], end[1])
        query = "SELECT id, offset, body FROM memories WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq"
        for start in range(0, max(len(seqs), 1), _BATCH):
            found = db.execute(query, (json.dumps(seqs[start : start + _BATCH]),)).fetchall()
            if index.get(db, "build") != build:
                return  # The index is being rebuilt, so these row numbers mean nothing any more.
            batch = [index.memory_of(id, json.loads(body)) for id, _, body in found]
            embedded, failure = _embed(embedder, batch, borrow)
            last = found[len(embedded) - 1][1] if embedded else -1
            reached = end if not failure and start + _BATCH >= len(seqs) else (end[0], max(at[1], last + 1))
            if embedded or not failure:
                table.add([row for rows in embedded for row in rows], reached)
                table.optimize()
            if price is not None:
                self._count_skipped(at[1], reached[1], price)
            if failure:
                raise DelayedError(str(failure))
            at = reached
            if found:
                progress("Embedding", start + len(found), len(seqs))

    def _count_skipped(self, start: int, end: int, price: Price) -> None:
        from longmemo.providers.services import Usage

        query = f"SELECT id, body {_CHANGED} AND offset >= ?1 AND offset < ?2 AND {self._allowed}"
        skipped = list(self._read(f"{query} AND NOT ({self._worthy})", start, end))
        tokens = sum(estimate(text) for memory in skipped for text in texts_of(memory)) if price.input else 0
        ledger.record_saving(self._store.local.db, "tieredStorage", len(skipped), price.of(Usage(tokens)))

    def _read(self, query: str, *values: int) -> Iterator[Memory]:
        return (index.memory_of(id, json.loads(body)) for id, body in self._store.db.execute(query, values))


def _embed(embedder: Embedder, batch: list[Memory], borrow: Borrow) -> tuple[list[list[Any]], UnavailableError | None]:
    """The rows of each memory, as far as the provider got."""
    parts = [texts_of(memory) for memory in batch]
    texts = [text for each in parts for text in each]
    vectors, failure = [], None
    try:
        shared = (each for memory, each in zip(batch, parts, strict=True) if memory.privacy == "team")
        borrowed = borrow([text for each in shared for text in each])
        rest = [text for text in texts if text not in borrowed]
        made = iter(getattr(embedder, "each_document", embedder.embed_documents)(rest) if rest else ())
        for text in texts:
            vectors.append(borrowed[text] if text in borrowed else next(made))
        next(made, None)  # A provider's generator has its own work to finish.
    except UnavailableError as error:
        failure = error
    embedded, start = [], 0
    for memory, each in zip(batch, parts, strict=True):
        if start + len(each) > len(vectors):
            break
        embedded.append([(memory.id, n, memory.scope, vectors[start + n]) for n in range(len(each))])
        start += len(each)
    return embedded, failure


def scrub_cache(store: Store) -> None:
    """After a purge: the embedding cache keeps the vectors of the memories that are left, and no others."""
    with locked(store.path("vectors.lock"), store.patience):
        store.refresh()
        left = Rows(store, remote=True)._read("SELECT id, body FROM memories")
        embedding_cache.keep_only(store, (text for memory in left for text in texts_of(memory)))
