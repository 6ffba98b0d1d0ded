"""The verbs that put memories in, change them and take them out."""

from __future__ import annotations

import builtins

from longmemo.api.base import Verbs, verb
from longmemo.capture import review, silence, withdrawals
from longmemo.capture.callers import writing
from longmemo.capture.commit import commit
from longmemo.capture.proposals import require_own, require_unpurged
from longmemo.capture.remember import remember, shelve
from longmemo.core.actor import actor, as_model
from longmemo.core.arguments import Several, When, several, stamp_of
from longmemo.core.errors import UsageError
from longmemo.core.memory import Draft, Memory, one_of
from longmemo.store.lookup import locate
from longmemo.upkeep import rounds


class WritingVerbs(Verbs):
    @verb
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
        with writing(self._store, scope):
            if actor().is_model:
                require_unpurged(store, draft := draft._replace(source="agent"))
            saved = remember(store, draft, supersedes=several(supersedes))
        rounds.after_write(store, spooled=saved.spooled)
        return saved.memory

    def propose(
        self,
        text: str,
        kind: str = "fact",
        *,
        why: str | None = None,
        files: Several = (),
        supersedes: Several | None = None,
        privacy: str | None = None,
        scope: str | None = None,
    ) -> Memory:
        """`remember`, for a model: it is shared only once kept, ends no teammate's memory, and obeys `pause`."""
        if privacy is not None:
            one_of("privacy", privacy, ("personal", "private"))
        with as_model():
            return self.remember(text, kind, why=why, files=files, supersedes=supersedes, privacy=privacy, scope=scope)

    def retract(self, id: str, *, scope: str | None = None) -> Memory:
        """`forget`, for a model: it refuses what a teammate shared."""
        with as_model():
            return self.forget(id, scope=scope)[0]

    @verb
    def forget(self, id: Several, purge: bool = False, *, scope: str | None = None) -> builtins.list[Memory]:
        """Take memories out of every result and view; with `purge`, off the disk too. Returns them as they were."""
        from longmemo.upkeep.forgetting import forget

        for each in several(id) if actor().is_model else ():
            require_own(*locate(self._store, each, scope))
        return forget(self._store, several(id), scope, purge=purge)

    @verb
    def link(self, source: str, target: str, relation: str = "depends_on", *, scope: str | None = None) -> None:
        """Record that one memory depends on, is related to or supersedes another."""
        from longmemo.capture.links import link_memories

        with writing(self._store, scope):
            home = link_memories(self._store, source, target, relation, scope)
        rounds.after_write(home)

    @verb
    def review(self, *, scope: str | None = None, hidden: bool = False) -> builtins.list[tuple[Memory, dict[str, str]]]:
        """The memories that wait for a person's word, each with the reasons. Answer with keep, edit or forget.

        With `hidden`, those whose lines were removed from a Markdown file instead.
        """
        if hidden:
            from longmemo.upkeep.pages import revising

            reasons = {"hidden": "its line was removed from a file; keeping it shows it again"}
            return [(memory, dict(reasons)) for memory in revising.hidden(self._home_of(scope), self._scope(scope))]
        return [*review.pending(self._home_of(scope), self._scope(scope))]

    @verb
    def keep(self, id: str, *, scope: str | None = None) -> Memory:
        """Confirm a memory, so that it may be shared and wins any conflict. A hidden one is brought back instead."""
        if given := withdrawals.give_back(self._store, id, scope):
            rounds.after_write(self._store)
            return given
        store, memory = locate(self._store, id, scope)
        if memory.tier == "hidden":
            commit(store, lambda _: [shelve(store, memory, "active")])
        else:
            review.keep(store, memory)
        rounds.after_write(store)
        return locate(store, memory.id, scope)[1]

    @verb
    def edit(self, id: str, text: str | None = None, *, kind: str | None = None, scope: str | None = None) -> Memory:
        """Replace a memory's wording, its kind or both. The old one stays in its history."""
        from longmemo.upkeep.pages.revising import recategorize

        if text is None and kind is None:
            raise UsageError("There is nothing to change. Give a new text, a kind or both.")
        store, memory = locate(self._store, id, scope)
        kind = memory.kind if kind is None and memory.tier == "hidden" else kind
        edited = recategorize(store, memory, kind, text) if kind is not None else review.edit(store, memory, text or "")
        rounds.after_write(store)
        return edited

    @verb
    def pause(self) -> None:
        """Stop hooks from recording anything, until `resume`."""
        self._store.local.put("paused", True)

    @verb
    def resume(self) -> None:
        """Record again, also in sessions that were paused in plain words."""
        self._store.local.put("paused", False)
        silence.resume_all(self._store)
