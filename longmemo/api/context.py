"""The verbs about what an agent has in its context."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, Any

from longmemo.api.base import PathLike, Verbs, verb
from longmemo.capture import records as named
from longmemo.capture import tasks
from longmemo.capture.callers import writing
from longmemo.core.actor import acting, actor
from longmemo.core.arguments import Several, several
from longmemo.core.decoding import clean
from longmemo.core.memory import Memory
from longmemo.providers import tokens
from longmemo.recall import block, briefing, recaller
from longmemo.recall.query import Hit
from longmemo.recall.service import configured_query
from longmemo.store.state import state_of
from longmemo.upkeep import rounds

if TYPE_CHECKING:
    from longmemo.upkeep.compression.compressing import Compressed
    from longmemo.upkeep.compression.sources import Source


class ContextVerbs(Verbs):
    @verb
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
            with writing(self._store, scope):
                saved = tasks.update_state(
                    store, scope, task=task, todo=todo, blocker=blocker, done=done, session=session
                )
            rounds.after_write(store, spooled=saved.spooled)
        return state_of(store, scope).to_json(session)

    @verb
    def handoff(
        self,
        task: str | None = None,
        max_tokens: int | None = None,
        *,
        scope: str | None = None,
        session: str | None = None,
        records: Several | None = None,
    ) -> str:
        """The context block for a subagent, within `max_tokens`. The `records` named go in whole."""
        store, scope = self._store, self._scope(scope)

        def find(text: str) -> builtins.list[Hit]:
            return recaller.recall(store, self._meaning, configured_query(store, text, store.applying(scope)))

        lines, language, unlisted = briefing.handoff(store, scope, task and clean(task), find, briefing.Asker(session))
        found = [named.require(store, scope, name) for name in several(records)]
        required, count = [block.record_line(record, named.name_of(record)) for record in found], tokens.counter()
        if max_tokens is None:
            max_tokens = store.config.inject_tokens + sum(count(f"- {line.text}\n") for line in required)
        return block.fit(lines, language, max_tokens, count, unlisted=unlisted, required=required).text

    @verb
    def compress(
        self,
        transcript: Source,
        max_tokens: int = 8000,
        keep_recent: int = 10,
        *,
        task: str | None = None,
        output: PathLike | None = None,
        scope: str | None = None,
    ) -> Compressed:
        """Fit a conversation (a path, a list of messages or a request body) and store what its user stated."""
        from longmemo.upkeep.compression.compressing import compress

        store = self._home_of(scope)
        with acting(actor()._replace(proposes=actor().is_model)):  # A model may have written the transcript.
            done = compress(store, self._scope(scope), transcript, max_tokens, keep_recent, task, output)
        if done.memories:
            rounds.after_write(store)
        return done

    @verb
    def heartbeat(
        self, transcript: Source | None = None, window: int | None = None, *, scope: str | None = None
    ) -> dict[str, Any]:
        """How full the window is with a conversation, or else with the memory files. From 70% it takes a snapshot."""
        from longmemo.upkeep.compression.heartbeat import heartbeat

        return heartbeat(self._home_of(scope), self._scope(scope), transcript, window)

    @verb
    def snapshots(self, *, scope: str | None = None) -> builtins.list[dict[str, Any]]:
        """Newest first, without their content."""
        from longmemo.upkeep.compression.snapshots import listed

        return listed(self._home_of(scope), self._scope(scope))

    @verb
    def restore_snapshot(
        self, id: str | None = None, *, output: PathLike | None = None, state: bool = False, scope: str | None = None
    ) -> dict[str, Any]:
        """A snapshot with its "messages" or "files". With `state`, its task, to-dos and blockers are put back."""
        from longmemo.upkeep.compression.restoring import restore

        return restore(self._home_of(scope), self._scope(scope), id, output, state)

    @verb
    def set_record(
        self, name: str, text: str, *, type: str | None = None, ttl: named.Ttl | None = None, scope: str | None = None
    ) -> Memory:
        """Keep a contract, blueprint or note by name, superseding the last. `ttl` is like "2h", or in seconds."""
        store = self._home_of(scope)
        with writing(self._store, scope):
            saved = named.set_record(store, self._scope(scope), name, text, type, ttl)
        rounds.after_write(store, spooled=saved.spooled)
        return saved.memory

    @verb
    def records(
        self, name: str | None = None, *, type: str | None = None, scope: str | None = None
    ) -> builtins.list[Memory]:
        """The records that hold now, by name. A `name` that is unknown or has expired is an error."""
        store, scope = self._home_of(scope), self._scope(scope)
        found = named.records(store, scope, type) if name is None else [named.require(store, scope, name)]
        return [record for record in found if type in (None, *record.tags)]
