"""Storing what a conversation stated, once, however often it is read."""

from longmemo.capture.drafts import Whereabouts, memory_fields
from longmemo.capture.remember import remember
from longmemo.capture.statements import store_statements
from longmemo.capture.transcripts.carried import covered
from longmemo.capture.transcripts.durable import Heard, draft_of
from longmemo.core.errors import ReadOnlyError
from longmemo.core.memory import Draft, Memory
from longmemo.core.wording import wording
from longmemo.store import index
from longmemo.store.erased import Erased
from longmemo.store.store import Store


def flush(store: Store, heard: list[Heard], scope: str, where: Whereabouts) -> list[Memory]:
    """The new memories. A changed mind supersedes. At the monthly limit all are held before the error is raised."""
    done, paused = covered([one.message for one in heard]), store.local.get("paused")
    said = [(found, one.message) for at, one in enumerate(heard) if at not in done for found in one.statements]
    # What was said twice stands where it was said last, after whatever came between.
    last = {wording(statement.text): place for place, (statement, _) in enumerate(said)}
    stored: list[Memory] = []
    held, erased = None, Erased(store)
    for statement, message in map(said.__getitem__, sorted(last.values())):
        draft = draft_of(statement, message)._replace(scope=scope)
        if (paused and not statement.explicit) or _is_known(store, erased, draft, where):
            continue
        try:
            if statement.private:
                stored.append(remember(store, draft, where=where).memory)
            else:
                stored += store_statements(store, [statement], scope, message.session, where, message.at)
        except ReadOnlyError as error:
            held = error
    if held:
        raise held
    return stored


def _is_known(store: Store, erased: Erased, draft: Draft, where: Whereabouts) -> bool:
    """Purged, forgotten and superseded memories count, unless this was said again after they ended."""
    fields = memory_fields(store, draft, where, store.config.secret_patterns)
    if erased.bars(fields):
        return True
    key = index.wording_key(fields)
    query = "SELECT (SELECT min(at) FROM ends WHERE memory = m.seq) FROM memories m WHERE wording = ?"
    return any(not (ended and draft.at and ended < draft.at) for (ended,) in store.db.execute(query, (key,)))
