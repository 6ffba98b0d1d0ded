"""Sessions that are paused in plain words, or in a turn that is off the record.

Each has a file, which outlasts local.db. That database holds a copy of the two flags, for queries.
"""

import json
import os
from typing import NamedTuple

from longmemo.core import files
from longmemo.core.events import digest
from longmemo.store import sessions
from longmemo.store.sessions import Session
from longmemo.store.store import Store

_PREFIX = "silence-"
REPLYING, IDLE, ENDED = "replying", "idle", "ended"


class Silence(NamedTuple):
    paused: bool
    muted: bool
    session: str = ""
    scope: str = ""
    worktree: str = ""
    phase: str = IDLE


def is_recording(store: Store, session: Session) -> bool:
    return not (any(session.silence()) or store.local.get("paused"))


def keep(store: Store, session: Session, paused: bool, muted: bool, phase: str = REPLYING) -> None:
    path = _path(store, session)
    now = Silence(paused, muted, session.id, session.scope, store.place.worktree, phase) if paused or muted else None
    try:
        if store.writable and _read(path) != now:
            _write(path, now)
    finally:
        if session.silence() != (paused, muted):
            session.set_silence(paused, muted)


def enter(store: Store, session: Session, phase: str) -> None:
    paused, muted = session.silence()
    keep(store, session, paused, muted and phase != ENDED, phase)


def restore(store: Store, session: Session) -> None:
    if (saved := _read(_path(store, session))) and session.silence() != saved[:2]:
        session.set_silence(saved.paused, saved.muted)


def silent(store: Store) -> list[Silence]:
    return [saved for path in _paths(store) if (saved := _read(path))]


def resume_all(store: Store) -> None:
    """A turn that is off the record stays so while its reply is being written."""
    for path in _paths(store):
        saved = _read(path)
        _write(path, saved._replace(paused=False) if saved and saved.muted and saved.phase == REPLYING else None)
    sessions.resume_all(store.local.db)


def _path(store: Store, session: Session) -> str:
    return store.path(_PREFIX + digest(session.id))


def _paths(store: Store) -> list[str]:
    return [store.path(name) for name in files.names_in(store.place.home) if name.startswith(_PREFIX)]


def _read(path: str) -> Silence | None:
    if not os.path.exists(path) or not (text := files.read_text(path)):
        return None
    flags = text[:1] != "0", text[1:2] != "0"
    try:
        return Silence(*flags, *map(str, json.loads(text[2:])))
    except (ValueError, TypeError):
        return Silence(*flags)


def _write(path: str, saved: Silence | None) -> None:
    if saved is None:
        files.remove(path)
    else:
        files.replace(path, b"%d%d%s" % (saved.paused, saved.muted, json.dumps(saved[2:]).encode()), durable=True)
