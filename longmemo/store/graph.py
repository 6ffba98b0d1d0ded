"""One scope's memories as a networkx graph, kept up to date incrementally."""

from __future__ import annotations

import json
import sqlite3

import networkx as nx

from longmemo.core.events import is_id
from longmemo.store import index


class GraphView:
    """Nodes are memory ids and `entity:NAME`, `file:PATH`, `commit:SHA` and `branch:NAME`; an edge's key is its type.

    Superseded memories stay, since the chain is what the graph is for. Forgotten ones go.
    """

    def __init__(self, scope: str) -> None:
        self.scope = scope
        self._graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        self._build: str | None = None
        self._offset = 0

    def update(self, db: sqlite3.Connection, *, incremental: bool = True) -> nx.MultiDiGraph[str]:
        build, reached = index.get(db, "build"), index.position(db).offset
        if build != self._build or not incremental:
            self._graph, self._offset = nx.MultiDiGraph(), 0
        changed = db.execute(
            "SELECT seq, id, hidden, session, body FROM memories WHERE changed >= ? AND +scope = ?",
            (self._offset, self.scope),
        ).fetchall()
        for _, memory_id, hidden, _, body in changed:
            self._remove(memory_id)
            if not hidden:
                memory = index.memory_of(memory_id, json.loads(body))
                self._graph.add_node(
                    memory_id, type="memory", kind=memory.kind, text=memory.title or memory.text, at=memory.at
                )
                self._connect(memory_id, "on", memory.branch and f"branch:{memory.branch}")
                self._connect(memory_id, "after", memory.commit and f"commit:{memory.commit}")
        for seq, memory_id, hidden, _, _ in changed:
            if not hidden:
                self._add_edges(db, seq, memory_id)
        for session in {row[3] for row in changed if row[3] is not None}:
            self._chain(db, session)
        self._build, self._offset = build, reached
        return self._graph

    def _remove(self, memory_id: str) -> None:
        if memory_id in self._graph:
            things = [node for node in self._graph.successors(memory_id) if not is_id(node)]
            self._graph.remove_node(memory_id)
            self._graph.remove_nodes_from([thing for thing in things if not self._graph.degree(thing)])

    def _connect(self, source: str, rel: str, target: str | None) -> None:
        if not target or source == target or source not in self._graph:
            return
        if not is_id(target):
            kind, _, name = target.partition(":")
            self._graph.add_node(target, type=kind, text=name)
        if target in self._graph:
            self._graph.add_edge(source, target, key=rel, type=rel)

    def _add_edges(self, db: sqlite3.Connection, seq: int, memory_id: str) -> None:
        for (node,) in db.execute("SELECT node FROM mentions WHERE memory = ?", (seq,)):
            self._connect(memory_id, "about", node)
        ends = "SELECT successor, id FROM ends JOIN memories ON seq = memory WHERE memory = ? OR successor = ?"
        for successor, replaced in db.execute(ends, (seq, memory_id)):
            self._connect(successor or "", "supersedes", replaced)
        links = (
            "SELECT target, rel, other FROM marks WHERE type = 'link' AND scope = ?1 AND (target = ?2 OR other = ?2)"
        )
        for twin in index.twins(db, memory_id):
            for source, rel, target in db.execute(links, (self.scope, twin)).fetchall():
                self._connect(_head(db, source), rel, _head(db, target))

    def _chain(self, db: sqlite3.Connection, session: str) -> None:
        query = "SELECT id FROM memories WHERE scope = ? AND session = ? AND NOT hidden ORDER BY at, clock, id"
        previous = None
        for (memory_id,) in db.execute(query, (self.scope, session)):
            if memory_id in self._graph:
                edges = self._graph.out_edges(memory_id, keys=True)
                self._graph.remove_edges_from([edge for edge in edges if edge[2] == "follows"])
                self._connect(memory_id, "follows", previous)
                previous = memory_id


def _head(db: sqlite3.Connection, node: str) -> str:
    return next(iter(index.twins(db, node)), node)
