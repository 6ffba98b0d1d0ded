"""Taking back a turn that the user disowns after the fact."""

import re

from longmemo.capture.commit import commit
from longmemo.store.sessions import Session
from longmemo.store.store import Store

_BACKWARDS = r"(?i)\b(?:that|it|last|previous|earlier|just said)\b|刚才|刚刚|剛才|上一?[条句]|上面|前面|那[条句个]"
_LONGEST_BARE = 48


def disowns_last_turn(opt_out: str) -> bool:
    """True for an opt-out that points back, and has nothing else in it to be about."""
    rest = re.split(r"[:：\n]|[,，.。;；]\s*(?=.{9})", re.sub(r"^\W*\w{1,8}[,，!！]\s*", "", opt_out), maxsplit=1)[1:]
    return len(opt_out) <= _LONGEST_BARE and not any(rest) and re.search(_BACKWARDS, opt_out) is not None


def take_back_last_turn(store: Store, session: Session) -> None:
    """Its memories are hidden at once, and the next round of upkeep purges them from the disk."""
    turns = session.operations(1, "turn")
    if not turns:
        return
    session.erase_since(turns[0].time)
    rows = store.db.execute(
        "SELECT id, privacy FROM memories WHERE scope = ? AND session = ? AND at >= ? AND NOT hidden",
        (session.scope, session.id, turns[0].time),
    ).fetchall()
    if rows:
        commit(store, lambda _: [store.event("purge", session.scope, privacy, target=id) for id, privacy in rows])
