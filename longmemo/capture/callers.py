"""Which session a model's write comes from, and whether that session is on the record."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta

from longmemo.capture.controls import ENDED, REPLYING, is_recording, silent_sessions
from longmemo.core import times
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.events import Actor, acting, actor
from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE, checked_scope
from longmemo.store import session_log
from longmemo.store.erased import Erased
from longmemo.store.session_log import Entry
from longmemo.store.sessions import Session
from longmemo.store.store import Store

_CALL = "tool call"  # In local.db: the session, scope and time of the last one announced, and the files that it edits.
_LONGEST_QUIET_REPLY = timedelta(hours=1)  # An interrupted reply never says that it has ended.


class OffTheRecordError(LongMemoError):
    """A model tried to store something while the user wants nothing recorded."""


def writing(store: Store, scope: str | None, *texts: str | None) -> AbstractContextManager[None]:
    """To be entered around a verb's write. A model's is a proposal, and a part of the turn in progress."""
    who, home, store = actor(), store, store.reached_from or store
    if not who.is_model:
        return nullcontext()
    scope = REPO_SCOPE if scope in (None, GLOBAL_SCOPE) else checked_scope(scope)
    scopes = {scope, REPO_SCOPE} if who.in_shell else {scope}
    caller, is_certain = _caller(store, scopes)
    if store.local.get("paused"):
        raise OffTheRecordError("Nothing was stored: the user has paused recording, until they run `longmemo resume`.")
    if _is_silent(store, scopes, caller, is_certain):
        raise OffTheRecordError(
            "Nothing was stored: the user asked not to record this. "
            'A pause lasts until they say "resume recording" or run `longmemo resume`.'
        )
    erased, said = Erased(home), {"scope": scope if home is store else GLOBAL_SCOPE, "privacy": "personal"}
    for text in filter(None, texts):
        if erased.bars(said | {"text": text}) or erased.without(scope, text) != text:
            raise UsageError("Nothing was stored: the user purged these words, and only they can store them again.")
    turn = Session(store.local.db, caller.id, caller.scope).turn() if caller else None
    return acting(who._replace(proposes=True, session=caller.id if caller else None, turn=turn))


def announce(store: Store, session: Session, edited: str = "") -> None:
    """A hook knows whose tool call it is, which the tool does not. This holds until that session's next hook."""
    store.local.put(_CALL, [session.id, session.scope, times.now(), edited])


def withdraw(store: Store) -> None:
    store.local.put(_CALL, None)


@contextmanager
def editor_of(store: Store, name: str) -> Iterator[bool]:
    """Act as whoever changed this Markdown file. False if that was a model, and off the record."""
    caller, edited = _announced(store)
    if caller is None or os.path.basename(name) not in edited:
        with acting(Actor()):
            yield True
    else:
        session = Session(store.local.db, caller.id, caller.scope)
        with acting(Actor(is_model=True, session=session.id, turn=session.turn(), proposes=True)):
            yield is_recording(store, session)


def _announced(store: Store) -> tuple[Entry | None, str]:
    id, scope, time, edited = store.local.get(_CALL) or ("",) * 4
    entry = session_log.find(store.local.db, scope, id) if id else None
    return (entry, edited) if entry and entry.last <= time else (None, "")


def _caller(store: Store, scopes: set[str]) -> tuple[Entry | None, bool]:
    """The session that the shell or a hook names; or else, as a guess, the one last heard from in this worktree."""
    db, named = store.local.db, actor().session
    for scope in scopes:
        if named and (entry := session_log.find(db, scope, named)):
            return entry, True
    heard = (
        each for scope in scopes for each in session_log.entries(db, scope, worktree=store.place.worktree, limit=1)
    )
    latest = max(heard, key=lambda entry: entry.last, default=None)
    announced, edited = _announced(store)
    return latest, latest is not None and latest == announced and not (edited or actor().in_shell)


def _is_silent(store: Store, scopes: set[str], caller: Entry | None, is_certain: bool) -> bool:
    """Where the caller is a guess, any session that may be in the middle of a silent reply counts too."""
    db, saved = store.local.db, {each.session: each for each in silent_sessions(store)}
    if caller and (own := saved.get(caller.id)):
        if is_certain or own.phase != ENDED:
            return True
    elif caller and Session(db, caller.id, caller.scope).silence()[0]:
        return True
    for each in () if is_certain else saved.values():
        if each.scope in scopes and each.worktree == store.place.worktree and each.phase != ENDED:
            entry = session_log.find(db, each.scope, each.session)  # There is none if local.db was lost.
            is_replying = entry and each.phase == REPLYING and entry.last > times.ago(_LONGEST_QUIET_REPLY)
            if caller is None or is_replying:
                return True
    return False
