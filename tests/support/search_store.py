"""A real store to search, and a small embedder whose idea of meaning a test can set."""

import subprocess
import zlib

from longmemo.core.memory import Draft
from longmemo.core.place import find_place
from longmemo.recall.query import Query
from longmemo.recall.search import search
from longmemo.store import index, memories
from longmemo.store.memories import Selection
from longmemo.store.store import Store
from longmemo.text.sizes import pieces
from longmemo.text.terms import terms
from longmemo.vectors.nearest import VectorSearch
from longmemo.write.remember import link, remember


class Searchable:
    def __init__(self, folder):
        subprocess.run(["git", "init", "-q", str(folder)], check=True)
        self.folder = folder
        self.store = Store.create(find_place(str(folder)))
        self.vectors = None

    def add(self, text, kind="fact", supersedes=(), **fields):
        return remember(self.store, Draft(text, kind, **fields), supersedes=supersedes).memory

    def link(self, memory, rel, other):
        self.store.append([link(self.store, memory, rel, other)])

    def embed(self, embedder):
        from longmemo.vectors.table import VectorTable

        table = VectorTable(str(self.folder / "vectors"), embedder.name, embedder.dimensions)
        table.reset()
        current = memories.select(self.store.db, Selection())
        parts = [(m, number, text) for m in current for number, text in enumerate(pieces(m.text, m.title, m.why))]
        vectors = embedder.embed_documents([text for _, _, text in parts])
        rows = [(m.id, number, m.scope, vector) for (m, number, _), vector in zip(parts, vectors, strict=True)]
        table.add(rows, index.position(self.store.db))
        self.vectors = VectorSearch(embedder, table)

    def hits(self, text, **options):
        selection = Selection(**{name: options.pop(name) for name in Selection._fields if name in options})
        return search(self.store, Query(text, selection, **options), self.vectors)

    def texts(self, text, **options):
        return [hit.text for hit in self.hits(text, **options)]


class WordEmbedder:
    """A bag of words, in which each word given to it means the same as another."""

    name, dimensions, unrelated, related = "words", 256, 0.0, 0.4

    def __init__(self, **same):
        self._same = {terms(word)[0]: terms(other)[0] for word, other in same.items()}

    def embed_query(self, text):
        vector = [1e-6] * self.dimensions
        for term in terms(text):
            vector[zlib.crc32(self._same.get(term, term).encode()) % self.dimensions] += 1
        return vector

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]
