"""Taking in what a user said: opt-outs, lasting statements, and words about the session itself."""

import sqlite3
from collections.abc import Callable
from datetime import date

from longmemo.capture.controls import keep_silence, may_be_about_the_session
from longmemo.capture.prompt import Statement, read_prompt
from longmemo.core.events import acting, actor
from longmemo.core.memory import Draft, Memory
from longmemo.core.place import Whereabouts
from longmemo.store import sqlite
from longmemo.store.sessions import ASIDE, BRIEF, MORE, Session
from longmemo.store.store import Store
from longmemo.text.labels import names_a_task, one_line
from longmemo.text.redact import REDACTED, own_words, safe_excerpt

_PROMPT_KEPT = 100_000
_LOGGED_AS = {"decision": "decision", "constraint": "user_instruction", "preference": "user_instruction"}


class Outcome:
    """What recording learned, for what is said next."""

    def __init__(self) -> None:
        self.words = ""  # The user's own words, or the error that a command printed; redacted.
        self.saved: set[str] = set()
        self.redacted = 0  # Secrets taken out of what is kept of the prompt.
        self.asks: dict[str, str] = {}  # What `requests_in` found.
        self.milestone: str | None = None
        self.summarized = False
        self.recorded = False
        self.disputed = False
        self.paused = False
        self.needs_upkeep = False


def open_session(store: Store, id: str, scope: str, agent: str, *, turn: bool) -> Session:
    session = Session(store.local.db, id, scope)
    try:
        session.heard_from(agent, store.place.worktree, turn=turn)
    except sqlite3.OperationalError as error:
        if sqlite.is_damage(error):
            raise
        store.use_scratch_local()  # It is locked, full or read-only: memory goes on without its bookkeeping.
        return open_session(store, id, scope, agent, turn=turn)
    return session


def hear(
    store: Store,
    session: Session,
    said: str,
    outcome: Outcome,
    is_new: Callable[[], bool],
    *,
    log_statements: bool = True,
) -> None:
    """`outcome` is filled as it goes, so that a write which fails leaves the rest known."""
    typed = own_words(said)
    text = outcome.words = safe_excerpt(typed, store.config.secret_patterns, _PROMPT_KEPT)
    if not text:
        paused, muted = session.silence()
        keep_silence(store, session, paused, muted or _has_private_part(said))
        if is_new():  # It is a turn all the same, so that taking it back takes nothing older.
            session.log("turn", "", ASIDE if _has_private_part(said) else BRIEF)
        return
    replies = session.operations(1, "reply")
    reading = read_prompt(text, replies[0].text if replies else None, date.today(), typed)
    outcome.disputed = reading.control == "dispute"
    outcome.paused = reading.control == "pause"
    paused = outcome.paused or (session.silence()[0] and reading.control != "resume")
    recording = outcome.recorded = not (paused or reading.control == "skip" or store.local.get("paused"))
    # The reply would repeat what was marked private, without the mark.
    keep_silence(store, session, paused, muted=reading.control == "skip" or _has_private_part(said))
    if may_be_about_the_session(text):
        from longmemo.capture.requests import requests_in

        outcome.asks = requests_in(text)
    if not is_new():
        return
    if reading.control == "skip" and not reading.statements:
        from longmemo.capture.retraction import disowns_last_turn, take_back_last_turn

        if disowns_last_turn(text):
            take_back_last_turn(store, session)
            outcome.needs_upkeep = True
    session.log("turn", "", _mark(text, outcome))
    # "Remember ..." from the user's own hand always stores, even during a pause.
    statements = [each for each in reading.statements if recording or (each.explicit and not actor().is_model)]
    if not (recording or statements):
        return
    where = store.place.whereabouts()
    outcome.needs_upkeep = True
    outcome.redacted = max(0, text.count(REDACTED) - typed.count(REDACTED))
    stored: list[Memory] = []
    try:
        if statements:
            who = actor()  # A model that logs in a session of its own is still in the turn of the one with hooks.
            with acting(who._replace(turn=session.turn()) if who.session in (None, session.id) else who):
                stored = _store(store, session, statements, where)
            outcome.saved = {memory.id for memory in stored}
    finally:
        if recording and store.config.logs_prompts:
            session.log_prompt(text, where._asdict() if store.config.auto_capture else None)
        if recording:
            _log_core(store, session, [m for m in stored if log_statements or m.kind == "decision"], outcome)


def keepable(store: Store, said: str, most: int) -> str:
    """A chat user's own words. Empty if the exchange is not to be kept, even where no prompt hook said so."""
    typed = own_words(said)
    text = safe_excerpt(typed, store.config.secret_patterns, most)
    silenced = _has_private_part(said) or read_prompt(text, None, date.today(), typed).control in ("skip", "pause")
    return "" if silenced else text


def _store(store: Store, session: Session, statements: list[Statement], where: Whereabouts) -> list[Memory]:
    from longmemo.capture.statements import store_statements
    from longmemo.write.remember import remember

    if not (first := statements[0]).private:
        return store_statements(store, statements, session.scope, session.id, where)
    # It comes alone, and ends no other memory: that would tell of it.
    draft = Draft(first.text, first.kind, scope=session.scope, privacy="private", due=first.due, session=session.id)
    return [remember(store, draft, where=where).memory]


def _mark(text: str, outcome: Outcome) -> str | None:
    if not outcome.recorded or outcome.asks.keys() & {"summarize", "reflect", "recap"}:
        return ASIDE
    return None if names_a_task(text) and (not outcome.asks or MORE in outcome.asks) else BRIEF


def _log_core(store: Store, session: Session, stored: list[Memory], outcome: Outcome) -> None:
    for memory in stored:
        if memory.kind in _LOGGED_AS:
            session.log(_LOGGED_AS[memory.kind], one_line(memory.text, 500), memory.id)
    if "done" in outcome.asks:
        from longmemo.capture.conclusions import log_done

        outcome.milestone = log_done(store, session, outcome.asks, outcome.words)


def _has_private_part(text: str) -> bool:
    return any(tag in text for tag in ("<private>", "<Private>", "<PRIVATE>"))
