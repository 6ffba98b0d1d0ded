"""What each moment does: save first, then say what is relevant. A step that fails never stops the next."""

import re
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from longmemo.branches.hurry import follow_before_telling
from longmemo.capture import silence
from longmemo.capture.turns import open_session
from longmemo.core.errors import NewerStoreError, ReadOnlyError
from longmemo.core.memory import REPO_SCOPE, checked_scope
from longmemo.core.place import Place
from longmemo.edits.watch import take_in_edits
from longmemo.hook.moment import Moment
from longmemo.hook.recorder import Recorder
from longmemo.hook.teller import Teller
from longmemo.recall.block import Line
from longmemo.store import daemon_link, memories, troubles
from longmemo.store.sessions import Session
from longmemo.store.store import Store
from longmemo.write.commit import NotSavedError, catch_up
from longmemo.write.drafts import safe_text

T = TypeVar("T")

_PATIENCE = 2


def handle(place: Place, agent: str, moment: Moment, host_scope: str | None) -> tuple[str, str]:
    """Returns the context for the model and a notice for the user. Either may be empty."""
    try:
        return _handle(Store(place, patience=_PATIENCE, in_a_hurry=True), agent, moment, host_scope)
    except NewerStoreError as error:
        return "", f"Nothing is being remembered. {error}" if moment.name in ("session_start", "prompt") else ""


def _handle(store: Store, agent: str, moment: Moment, host_scope: str | None) -> tuple[str, str]:
    place = store.place
    scope = checked_scope(moment.scope or host_scope)
    session_id = safe_text(moment.session[:300], ()) or agent
    failures: list[Exception] = []

    def step(action: Callable[[], T]) -> T | None:
        try:
            return store.recovering(action)
        except ReadOnlyError:
            return None  # The write is held, and the notice says so.
        except NewerStoreError:
            raise
        except Exception as error:
            troubles.log(place.home, f"hook {agent} {moment.name}", error)
            failures.append(error)
            return None

    def join() -> Session:
        return open_session(store, session_id, scope, agent, turn=moment.name == "prompt")

    step(lambda: catch_up(store))
    opened = step(join)
    if opened is None:
        store.use_scratch_local()
    session = opened or join()
    step(lambda: silence.restore(store, session))
    edited = step(lambda: _take_in_edits(store, session, moment))
    recorder, teller = Recorder(store, session, moment), Teller(store, session, moment)

    failures.clear()
    for record in recorder.steps():
        step(record)
    if moment.name == "prompt" and not recorder.outcome.saved and any(isinstance(e, sqlite3.Error) for e in failures):
        store.use_scratch_local()  # Its bookkeeping failed, which must not cost what the user said.
        session = join()
        step(lambda: silence.restore(store, session))
        recorder, teller = Recorder(store, session, moment), Teller(store, session, moment)
        step(recorder.steps()[0])
    if scope == REPO_SCOPE and moment.name in ("prompt", "session_start", "subagent_start"):
        step(lambda: follow_before_telling(store, at_session_start=moment.name == "session_start"))
    lines: list[Line] = step(lambda: teller.lines(recorder.outcome)) or []
    if recorder.outcome.asks:
        lines = step(lambda: teller.asked_for(recorder.outcome, lines)) or lines
    if lines and (news := step(lambda: _not_yet_loaded(store, agent, lines, moment))) is not None:
        lines = news
    if moment.in_group:
        lines = step(lambda: [line for line in lines if not _is_private(store, line)]) or []
    notice = step(lambda: teller.notice(recorder.outcome)) or ""
    if not moment.scope:
        notice = next((str(error) for error in failures if isinstance(error, NotSavedError)), notice)
    context = step(lambda: teller.block(lines, notice)) or ""
    if edited or recorder.outcome.needs_upkeep or moment.name == "session_start":
        request = {"do": "upkeep", "fetch": moment.name == "session_start"}
        step(lambda: daemon_link.ask_or_start(place, request, timeout=0.1))
    changed = edited or recorder.outcome.needs_upkeep or moment.name in ("session_start", "reply_end", "session_end")
    if changed and not daemon_link.allowed():
        from longmemo.store.journal_copy import keep_up

        step(lambda: keep_up(store))
    return context, notice


def _take_in_edits(store: Store, session: Session, moment: Moment) -> bool:
    """The files that the agent's tool names hold its words. All others hold the user's."""
    named = " ".join(text for text in (*moment.tool.edited, moment.tool.command or "") if ".md" in text)
    quick = moment.name != "session_start" and not moment.tool.edited
    if not (named or moment.name == "before_store"):
        return take_in_edits(store, quick=quick)
    from longmemo.capture import callers

    named = " ".join(re.findall(r"[^\s/\\]{1,200}\.md", named))  # The rest of a command is not to be kept.
    if moment.name == "after_tool":
        callers.announce(store, session, named)
    try:
        return take_in_edits(store, quick=quick)
    finally:  # Another process may come upon the edit before the next hook does.
        callers.withdraw(store) if moment.name == "after_tool" else callers.announce(store, session, named)


def _is_private(store: Store, line: Line) -> bool:
    memory = memories.get(store.db, line.memory) if line.memory else None
    return memory is not None and memory.privacy == "private"


def _not_yet_loaded(store: Store, agent: str, lines: list[Line], moment: Moment) -> list[Line]:
    from longmemo.recall.instructions import not_yet_loaded

    return not_yet_loaded(store, agent, lines, subagent=bool(moment.subagent))
