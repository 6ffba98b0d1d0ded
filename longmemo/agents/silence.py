"""A session's pause, kept in a file for as long as local.db cannot take it."""

from longmemo.core.events import digest
from longmemo.store import files
from longmemo.store.sessions import Session
from longmemo.store.store import Store


def keep_silence(store: Store, session: Session, paused: bool, muted: bool) -> None:
    if session.silence() == (paused, muted):
        return
    session.set_silence(paused, muted)
    if store.has_scratch_local and store.writable:
        files.replace(_path(store, session), b"%d%d" % (paused, muted), durable=True)


def restore_silence(store: Store, session: Session) -> None:
    if saved := files.read_text(_path(store, session)):
        session.set_silence(saved.startswith("1"), saved.endswith("1"))
        if not store.has_scratch_local:
            files.remove(_path(store, session))


def _path(store: Store, session: Session) -> str:
    return store.path(f"silence-{digest(session.id)}")
