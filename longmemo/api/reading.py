"""The verbs that find memories."""

from __future__ import annotations

import builtins
import os
from typing import TYPE_CHECKING

from longmemo.api.base import PathLike, Verbs, verb
from longmemo.core.arguments import Several, When, names
from longmemo.core.config import SOURCES
from longmemo.core.memory import Memory, one_of
from longmemo.recall import recaller
from longmemo.recall.query import Hit
from longmemo.store.lookup import locate

if TYPE_CHECKING:
    import networkx

    from longmemo.recall.why import Reason


class ReadingVerbs(Verbs):
    @verb
    def recall(
        self,
        query: str,
        limit: int | None = None,
        scope: str | None = None,
        min_score: float | None = None,
        channels: Several | None = None,
        *,
        kind: Several | None = None,
        type: Several | None = None,
        as_of: When | None = None,
        since: When | None = None,
        until: When | None = None,
        sources: Several | None = None,
    ) -> builtins.list[Hit]:
        """What bears on `query`, best first; "*" gives everything. Defaults come from memory-config.json."""
        store = self._store
        selection = self._selection(scope, kind, type, as_of, since, until)
        if query.strip() == recaller.EVERYTHING:
            return [Hit(memory, 1.0, memory.text, {}) for memory in recaller.current(store, selection, limit)]
        checked = recaller.checked_query(store, query, selection, limit, min_score, names(channels))
        searched = tuple(one_of("source", name, SOURCES) for name in names(sources) or ())
        return recaller.recall(store, self._meaning, checked, searched or store.config.sources)

    @verb
    def list(
        self,
        *,
        kind: Several | None = None,
        type: Several | None = None,
        scope: str | None = None,
        limit: int | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> builtins.list[Memory]:
        """All current memories, newest first."""
        return recaller.current(self._store, self._selection(scope, kind, type, None, since, until), limit)

    @verb
    def show(self, id: str, *, scope: str | None = None) -> Memory:
        """One memory, whole, superseded or not. The first four characters of its id can be enough."""
        return locate(self._store, id, scope)[1]

    @verb
    def why(self, path: PathLike) -> builtins.list[Reason]:
        """The memories behind a file, or behind one line of it as "PATH:LINE"."""
        from longmemo.recall.why import why

        return why(self._store, os.fspath(path))

    @verb
    def history(self, subject: str, *, scope: str | None = None) -> builtins.list[Memory]:
        """Every version of a memory, or all that was ever said of an entity, oldest first."""
        from longmemo.recall.history import history

        return history(self._store, subject, scope)

    @verb
    def graph(self, *, scope: str | None = None) -> networkx.MultiDiGraph[str]:
        """A read-only view of the memories, entities, files, commits and branches. An edge's key is its type."""
        from longmemo.store.graph import GraphView

        store, scope = self._home_of(scope), self._scope(scope)
        view = self._graphs.setdefault(scope, GraphView(scope))
        return view.current(store).copy(as_view=True)
