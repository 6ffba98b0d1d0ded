"""The verbs about sessions, and about the person in them."""

from __future__ import annotations

import builtins
from contextlib import nullcontext
from typing import Any

from longmemo.api.base import Verbs, verb
from longmemo.capture.callers import OffTheRecordError, writing
from longmemo.core.actor import as_model
from longmemo.core.arguments import Several, When, several, stamp_of
from longmemo.core.decoding import clean
from longmemo.core.memory import Memory
from longmemo.recall import recaller
from longmemo.store import session_log
from longmemo.upkeep import rounds


class SessionVerbs(Verbs):
    @verb
    def start_session(
        self,
        task: str | None = None,
        *,
        project: str | None = None,
        session: str | None = None,
        new: bool = False,
        scope: str | None = None,
    ) -> dict[str, Any]:
        """Resume the unfinished session, or start one. Returns its recap, and `resumed`."""
        from longmemo.upkeep import summaries
        from longmemo.upkeep.hygiene import due

        store = self._home_of(scope)
        with writing(self._store, scope):
            started = summaries.start(store, self._scope(scope), task, project, session, new)
        due.at_session_start(store, may_wait=True)
        return started

    @verb
    def log_operation(
        self, type: str, text: str, *, next: str | None = None, session: str | None = None, scope: str | None = None
    ) -> dict[str, Any]:
        """Add to a session's log, by default the latest one's. The result says whether a summary is due."""
        from longmemo.capture import logbook
        from longmemo.upkeep.hygiene import due

        store, scope = self._home_of(scope), self._scope(scope)
        end = store.journal.end()
        try:
            with writing(self._store, scope):
                logged, reached_milestone = logbook.log(store, scope, session, type, text, next)
        except OffTheRecordError:
            logged, reached_milestone = logbook.log_unheard(store, scope, session, type, text), False
        if reached_milestone:
            due.after_milestone(store, scope)
        if store.journal.end() != end:
            rounds.after_write(store)
        return logged

    @verb
    def summarize_session(
        self, text: str | None = None, *, next: str | None = None, session: str | None = None, scope: str | None = None
    ) -> dict[str, Any]:
        """Save a summary: `text`, or one made from the log. Returns the session's recap."""
        from longmemo.upkeep import summaries

        store = self._home_of(scope)
        with writing(self._store, scope):
            found = summaries.summarize(store, self._scope(scope), session, text, next)
        rounds.after_write(store)
        return found.to_json()

    @verb
    def restore_session(
        self, what: str | None = None, *, project: str | None = None, scope: str | None = None
    ) -> dict[str, Any]:
        """Where the last session stopped; or, for an id, a date or a question with a date in it, what was done."""
        from longmemo.recall.sessions.restoring import restore

        return restore(self._home_of(scope), self._scope(scope), _clean(what), _clean(project)).to_json()

    @verb
    def sessions(
        self,
        *,
        project: str | None = None,
        since: When | None = None,
        until: When | None = None,
        limit: int = 20,
        scope: str | None = None,
    ) -> builtins.list[dict[str, Any]]:
        """The recaps of sessions, newest first."""
        from longmemo.recall.sessions.recap import recap

        store, first, last = self._home_of(scope), stamp_of(since), stamp_of(until, end=True)
        recaller.checked_limit(limit)
        entries = session_log.entries(
            store.local.db, self._scope(scope), project=_clean(project), since=first, until=last, limit=limit
        )
        return [recap(store, entry).to_json() for entry in entries]

    @verb
    def search_sessions(
        self,
        query: str,
        *,
        type: str | None = None,
        project: str | None = None,
        limit: int = 20,
        scope: str | None = None,
    ) -> builtins.list[dict[str, Any]]:
        """The operations, prompts, replies and summaries that have these words, best first."""
        from longmemo.recall.sessions.search import search

        recaller.checked_limit(limit)
        return search(self._home_of(scope), self._scope(scope), clean(query), type, _clean(project), limit)

    @verb
    def queue_exchange(
        self, message: str, reply: str = "", *, scope: str, session: str | None = None
    ) -> dict[str, Any]:
        """Save a chat user's message and its reply, with what the message states for good."""
        from longmemo.capture.exchanges import queue

        return queue(self._store, scope, message, reply, session)

    @verb
    def profile(self, *, history: bool = False, scope: str | None = None) -> dict[str, Any]:
        """The user's `fields`, what capture has `learned`, the `patterns` in the log, and on request the `history`."""
        from longmemo.recall import profile

        store, scope = self._home_of(scope), self._scope(scope)
        return profile.profile(store, scope) | ({"history": profile.history(store, scope)} if history else {})

    @verb
    def set_profile(
        self,
        field: str,
        value: str,
        *,
        supersedes: Several | None = None,
        proposed: bool = False,
        scope: str | None = None,
    ) -> Memory:
        """Set or correct a field. The old value stays in its history. `proposed` is for a model, as `propose` is."""
        from longmemo.capture.profile import set_field

        store = self._home_of(scope)
        with as_model() if proposed else nullcontext(), writing(self._store, scope):
            saved = set_field(store, self._scope(scope), field, value, several(supersedes))
        rounds.after_write(store, spooled=saved.spooled)
        return saved.memory


def _clean(text: str | None) -> str | None:
    return clean(text).strip() or None if text else None
