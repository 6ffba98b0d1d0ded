"""The tables that recall searches: terms in FTS5, and the names and files that each memory mentions."""

import sqlite3

from longmemo.core import entities
from longmemo.core.memory import Memory
from longmemo.core.terms import terms

VERSION = 1

# Every term is stored behind its scope's number, so a scope has postings and statistics of its own. FTS5's bm25()
# would mix the scopes again, so recall reads the postings and ranks them itself. A row's id holds the memory's
# length beside its number: ranking then needs no other table.
SCHEMA = """
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(
    terms, content='', columnsize=0, tokenize="ascii tokenchars '_.+#'"
);
CREATE VIRTUAL TABLE IF NOT EXISTS search_terms USING fts5vocab(search, row);
CREATE VIRTUAL TABLE IF NOT EXISTS search_postings USING fts5vocab(search, instance);
CREATE TABLE IF NOT EXISTS search_scopes(
    number INTEGER PRIMARY KEY, scope TEXT NOT NULL UNIQUE, memories INTEGER NOT NULL, terms INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS mentions(
    memory INTEGER NOT NULL, scope TEXT NOT NULL, node TEXT NOT NULL, PRIMARY KEY (memory, node)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mentions_by_node ON mentions(scope, node);
"""

_LENGTH_BITS = 16
_LONGEST = (1 << _LENGTH_BITS) - 1
_TITLE_REPEATS = 3


def add(db: sqlite3.Connection, seq: int, memory: Memory) -> None:
    """Index a new memory, within the caller's transaction."""
    found = memory_terms(memory)[:_LONGEST]
    row = db.execute("SELECT number FROM search_scopes WHERE scope = ?", (memory.scope,)).fetchone()
    number = (
        row[0] if row else db.execute("INSERT INTO search_scopes VALUES (NULL, ?, 0, 0)", (memory.scope,)).lastrowid
    )
    db.execute(
        "UPDATE search_scopes SET memories = memories + 1, terms = terms + ? WHERE number = ?", (len(found), number)
    )
    if found:
        prefix = f" {number}_"
        db.execute(
            "INSERT INTO search(rowid, terms) VALUES (?, ?)",
            (seq << _LENGTH_BITS | len(found), prefix + prefix.join(found)),
        )
    db.executemany(
        "INSERT INTO mentions VALUES (?, ?, ?)", [(seq, memory.scope, node) for node in entities.nodes(memory)]
    )


def memory_terms(memory: Memory) -> list[str]:
    labels = " ".join((memory.why or "", *memory.tags, *memory.files))
    return terms(memory.title or "") * _TITLE_REPEATS + terms(labels) + terms(memory.text[:1_000_000])
