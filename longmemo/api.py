"""LongMemo, the one public facade. It delegates; notices go to the "longmemo" logger."""

from __future__ import annotations

import builtins
import functools
import os
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from longmemo.capture import review, tasks
from longmemo.capture.remember import remember
from longmemo.core.arguments import Several, When, names, several, stamp_of
from longmemo.core.decoding import clean
from longmemo.core.errors import LongMemoError, ReadOnlyError, UsageError
from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE, Draft, Memory, checked_scope, kinds_of, one_of
from longmemo.core.progress import Progress, silent
from longmemo.providers import tokens
from longmemo.recall import block, briefing, recaller
from longmemo.recall.query import Hit
from longmemo.recall.service import configured_query
from longmemo.store import sessions
from longmemo.store.lookup import locate
from longmemo.store.memories import Selection
from longmemo.store.place import find_place
from longmemo.store.state import state_of
from longmemo.store.store import Store
from longmemo.upkeep import health, rounds, spending
from longmemo.upkeep.embedding import Meaning

if TYPE_CHECKING:
    import networkx

    from longmemo.recall.why import Reason
    from longmemo.store.graph import GraphView

__all__ = ["Hit", "LongMemo", "LongMemoError", "Memory", "ReadOnlyError", "UsageError"]

P = ParamSpec("P")
R = TypeVar("R")
PathLike = str | os.PathLike[str]


def _verb(method: Callable[Concatenate[LongMemo, P], R]) -> Callable[Concatenate[LongMemo, P], R]:
    """Every verb starts from a fresh index, survives a damaged one, and raises only our errors."""

    @functools.wraps(method)
    def guarded(self: LongMemo, /, *args: P.args, **kwargs: P.kwargs) -> R:
        def run() -> R:
            rounds.before_verb(self._store, self._noticed)
            return method(self, *args, **kwargs)

        try:
            return self._store.recovering(run)
        except (OSError, sqlite3.Error) as error:
            raise LongMemoError(
                f"{error}. Check the disk's space and permissions, then run `longmemo check`."
            ) from error

    return guarded


class LongMemo:
    """A repository's memory. Make one with `open` or `init`; threads may share it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._meaning = Meaning(store)
        self._graphs: dict[str, GraphView] = {}
        self._noticed: set[str] = set()

    @classmethod
    def open(cls, path: PathLike = ".") -> Self:
        """The memory of the repository that holds `path`."""
        return cls(Store.open(os.fspath(path)))

    @classmethod
    def open_global(cls) -> Self:
        """The user's own memory, which belongs to no repository."""
        from longmemo.upkeep.setup import create_global_store

        return cls(create_global_store(find_place(".")))

    @classmethod
    def init(cls, path: PathLike = ".", *, progress: Progress = silent) -> Self:
        """Set memory up, with a git repository if there is none, and import what is there. Harmless twice."""
        from longmemo.upkeep.setup import initialise

        return cls(initialise(os.fspath(path), progress))

    @_verb
    def remember(
        self,
        text: str,
        kind: str = "fact",
        *,
        importance: float | None = None,
        why: str | None = None,
        files: Several = (),
        tags: Several = (),
        supersedes: Several | None = None,
        at: When | None = None,
        privacy: str | None = None,
        scope: str | None = None,
        session: str | None = None,
    ) -> Memory:
        """Store a memory durably. Saying the same again reinforces it and returns the first."""
        store = self._home_of(scope)
        paths = tuple(store.place.relative(path) for path in several(files))
        draft = Draft(text, kind, importance, why, several(tags), paths, scope, privacy, stamp_of(at), session=session)
        saved = remember(store, draft, supersedes=several(supersedes))
        rounds.after_write(store, spooled=saved.spooled)
        return saved.memory

    @_verb
    def propose(
        self,
        text: str,
        kind: str = "fact",
        *,
        why: str | None = None,
        files: Several = (),
        supersedes: Several | None = None,
        scope: str | None = None,
    ) -> Memory:
        """`remember`, for a model: it is shared only once kept, ends no teammate's memory, and obeys `pause`."""
        from longmemo.capture.proposals import propose

        store = self._home_of(scope)
        paths = tuple(store.place.relative(path) for path in several(files))
        draft = Draft(text, kind, why=why, files=paths, scope=scope, source="agent")
        saved = propose(store, draft, several(supersedes))
        rounds.after_write(store, spooled=saved.spooled)
        return saved.memory

    @_verb
    def retract(self, id: str, *, scope: str | None = None) -> Memory:
        """`forget`, for a model: it refuses what a teammate shared."""
        from longmemo.capture.proposals import require_own

        store, memory = locate(self._store, id, scope)
        require_own(store, memory)
        return self.forget(memory.id, scope=scope)[0]

    @_verb
    def recall(
        self,
        query: str,
        limit: int | None = None,
        scope: str | None = None,
        min_score: float | None = None,
        channels: Several | None = None,
        *,
        kind: str | None = None,
        type: str | None = None,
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
        searched = tuple(one_of("source", name, ("memory", "sessions")) for name in names(sources) or ())
        return recaller.recall(store, self._meaning, checked, searched or store.config.sources)

    @_verb
    def list(
        self,
        *,
        kind: str | None = None,
        type: str | None = None,
        scope: str | None = None,
        limit: int | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> builtins.list[Memory]:
        """All current memories, newest first."""
        return recaller.current(self._store, self._selection(scope, kind, type, None, since, until), limit)

    @_verb
    def show(self, id: str, *, scope: str | None = None) -> Memory:
        """One memory, whole, superseded or not. The first four characters of its id can be enough."""
        return locate(self._store, id, scope)[1]

    @_verb
    def forget(self, id: Several, purge: bool = False, *, scope: str | None = None) -> builtins.list[Memory]:
        """Take memories out of every result and view; with `purge`, off the disk too. Returns them as they were."""
        from longmemo.upkeep.forgetting import forget

        return forget(self._store, several(id), scope, purge=purge)

    @_verb
    def why(self, path: PathLike) -> builtins.list[Reason]:
        """The memories behind a file, or behind one line of it as "PATH:LINE"."""
        from longmemo.recall.why import why

        return why(self._store, os.fspath(path))

    @_verb
    def history(self, subject: str, *, scope: str | None = None) -> builtins.list[Memory]:
        """Every version of a memory, or all that was ever said of an entity, oldest first."""
        from longmemo.recall.history import history

        return history(self._store, subject, scope)

    @_verb
    def link(self, source: str, target: str, relation: str = "depends_on", *, scope: str | None = None) -> None:
        """Record that one memory depends on, is related to or supersedes another."""
        from longmemo.capture.links import link_memories

        rounds.after_write(link_memories(self._store, source, target, relation, scope))

    @_verb
    def sync(self, remote: str | None = None, *, dry_run: bool = False, push: bool = True) -> dict[str, Any]:
        """Exchange shared memories with a git remote, by union. Says what came in and what left."""
        from longmemo.upkeep.sync import sync

        return sync(self._store, remote, dry_run=dry_run, push=push)

    @_verb
    def state(
        self,
        *,
        task: str | None = None,
        todo: str | None = None,
        done: int | None = None,
        blocker: str | None = None,
        scope: str | None = None,
        session: str | None = None,
    ) -> dict[str, Any]:
        """This worktree's task, to-dos and blockers, after any changes given."""
        store, scope = self._home_of(scope), self._scope(scope)
        if (task, todo, done, blocker) != (None,) * 4:
            saved = tasks.update_state(store, scope, task=task, todo=todo, blocker=blocker, done=done, session=session)
            rounds.after_write(store, spooled=saved.spooled)
        return state_of(store, scope).to_json(session)

    @_verb
    def handoff(
        self,
        task: str | None = None,
        max_tokens: int | None = None,
        *,
        scope: str | None = None,
        session: str | None = None,
    ) -> str:
        """The context block for a subagent, within `max_tokens`."""
        store, scope = self._store, self._scope(scope)

        def find(text: str) -> builtins.list[Hit]:
            return recaller.recall(store, self._meaning, configured_query(store, text, store.applying(scope)))

        lines, language, unlisted = briefing.handoff(store, scope, task and clean(task), find, briefing.Asker(session))
        budget = store.config.inject_tokens if max_tokens is None else max_tokens
        return block.fit(lines, language, budget, tokens.counter(), unlisted=unlisted).text

    @_verb
    def import_(self, path: PathLike, *, scope: str | None = None, progress: Progress = silent) -> dict[str, Any]:
        """Read JSON Lines, decision records or, given "git", the history. Returns `added`, `known` and `problems`."""
        from longmemo.capture.importing import import_path

        store = self._home_of(scope)
        if path == "git":
            from longmemo.capture.git_history import import_history

            one_of("scope for the history", self._scope(scope), (REPO_SCOPE,))
            imported = import_history(store, progress)
        else:
            imported = import_path(store, os.fspath(path), scope and checked_scope(scope), progress)
        rounds.after_import(store, self._meaning, progress)
        return imported._asdict() | {"problems": [*imported.problems]}

    @_verb
    def index(self, rebuild: bool = False, *, progress: Progress = silent) -> None:
        """Bring every view up to date and wait for it, downloading the model if it is missing."""
        rounds.index_all(self._store, self._meaning, progress, rebuild=rebuild)

    @_verb
    def graph(self, *, scope: str | None = None) -> networkx.MultiDiGraph[str]:
        """A read-only view of the memories, entities, files, commits and branches. An edge's key is its type."""
        from longmemo.store.graph import GraphView

        store, scope = self._home_of(scope), self._scope(scope)
        view = self._graphs.setdefault(scope, GraphView(scope))
        return view.update(store.db, incremental=store.config.incremental_graph).copy(as_view=True)

    @_verb
    def review(self, *, scope: str | None = None) -> builtins.list[tuple[Memory, dict[str, str]]]:
        """The memories that wait for a person's word, each with the reasons. Answer with keep, edit or forget."""
        return [*review.pending(self._home_of(scope), self._scope(scope))]

    @_verb
    def keep(self, id: str, *, scope: str | None = None) -> Memory:
        """Confirm a memory, so that it may be shared and wins any conflict."""
        store, memory = locate(self._store, id, scope)
        review.keep(store, memory)
        rounds.after_write(store)
        return locate(store, memory.id, scope)[1]

    @_verb
    def edit(self, id: str, text: str, *, scope: str | None = None) -> Memory:
        """Replace a memory's wording. The old one stays in its history."""
        store, memory = locate(self._store, id, scope)
        edited = review.edit(store, memory, text)
        rounds.after_write(store)
        return edited

    @_verb
    def pause(self) -> None:
        """Stop hooks from recording anything, until `resume`."""
        self._store.local.put("paused", True)

    @_verb
    def resume(self) -> None:
        """Record again, also in sessions that were paused in plain words."""
        self._store.local.put("paused", False)
        sessions.resume_all(self._store.local.db)

    @_verb
    def budget(self) -> dict[str, Any]:
        """What is spent, and the `mode`: ok, alert, daily-limit or read-only."""
        return self._store.budget().to_json()

    @_verb
    def record_spending(self, usd: float, *, purpose: str = "recorded by hand") -> dict[str, Any]:
        """Enter money that was spent elsewhere, so that it counts against the limits."""
        return spending.record(self._store, usd, purpose).to_json()

    @_verb
    def status(self, *, scope: str | None = None) -> dict[str, Any]:
        """What the store holds, and which parts are on."""
        return health.status(self._home_of(scope), self._scope(scope))

    def check(self) -> dict[str, Any]:
        """Verify the journal and the views. Returns `ok`, `problems` and `warnings`."""
        return self._store.recovering(lambda: health.check(self._store))

    def close(self) -> None:
        """Close this thread's database connections. The object stays usable."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _scope(self, scope: str | None) -> str:
        return self._store.scope if scope is None else checked_scope(scope)

    def _home_of(self, scope: str | None) -> Store:
        if scope != GLOBAL_SCOPE or self._store.scope == GLOBAL_SCOPE:
            return self._store
        from longmemo.upkeep.setup import create_global_store

        return create_global_store(self._store.place)

    def _selection(
        self,
        scope: str | None,
        kind: str | None,
        type: str | None,
        as_of: When | None,
        since: When | None,
        until: When | None,
    ) -> Selection:
        moments = stamp_of(as_of, end=True), stamp_of(since), stamp_of(until, end=True)
        return Selection(self._scope(scope), self._store.place.branch(), True, kinds_of(kind, type), *moments)
