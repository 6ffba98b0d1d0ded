"""The verbs about what an agent has in its context."""

from __future__ import annotations

import builtins
from typing import Any

from longmemo.api.base import Verbs, verb
from longmemo.capture import tasks
from longmemo.core.decoding import clean
from longmemo.providers import tokens
from longmemo.recall import block, briefing, recaller
from longmemo.recall.query import Hit
from longmemo.recall.service import configured_query
from longmemo.store.state import state_of
from longmemo.upkeep import rounds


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
            saved = tasks.update_state(store, scope, task=task, todo=todo, blocker=blocker, done=done, session=session)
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
    ) -> str:
        """The context block for a subagent, within `max_tokens`."""
        store, scope = self._store, self._scope(scope)

        def find(text: str) -> builtins.list[Hit]:
            return recaller.recall(store, self._meaning, configured_query(store, text, store.applying(scope)))

        lines, language, unlisted = briefing.handoff(store, scope, task and clean(task), find, briefing.Asker(session))
        budget = store.config.inject_tokens if max_tokens is None else max_tokens
        return block.fit(lines, language, budget, tokens.counter(), unlisted=unlisted).text
