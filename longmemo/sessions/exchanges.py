"""Taking in a chat user's message and its reply, in one call."""

from typing import Any

from longmemo.capture.conclusions import keep_conclusion
from longmemo.capture.controls import is_recording, restore_silence
from longmemo.capture.turns import Outcome, hear, open_session
from longmemo.core.errors import ReadOnlyError, UsageError
from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE, checked_scope
from longmemo.store import daemon_link
from longmemo.store.erased import Erased
from longmemo.store.store import Store
from longmemo.text.redact import safe_excerpt, safe_text

_KEPT = 6000


def queue(store: Store, scope: str | None, message: str, reply: str, chat: str | None) -> dict[str, Any]:
    """All is on disk when it returns. At the monthly limit both sides are held before the error is raised."""
    scope = checked_scope(scope)
    if scope in (REPO_SCOPE, GLOBAL_SCOPE):
        raise UsageError("An exchange belongs to one user. Say whose it is with --scope user:ID.")
    if not message.strip():
        raise UsageError("The user's message is empty. Give it first, and then the reply.")
    session = open_session(store, f"{safe_text((chat or '')[:100], ()) or 'chat'}/{scope}", scope, "chat", turn=True)
    restore_silence(store, session)
    outcome, held = Outcome(), None
    try:
        hear(store, session, message, outcome, lambda: True)
    except ReadOnlyError as error:
        held = error
    recorded = bool(outcome.words) and is_recording(store, session)
    if recorded:
        answer = Erased(store).without(scope, safe_excerpt(reply, store.config.secret_patterns, _KEPT))
        if answer and store.config.logs_prompts:
            session.log("reply", answer)
        if episode := keep_conclusion(store, session, answer, outcome.words[:_KEPT], by_subagent=False):
            outcome.saved.add(episode)
    if outcome.needs_upkeep:
        daemon_link.ask_or_start(store.place, {"do": "upkeep"}, timeout=0.1)
    if outcome.saved and not daemon_link.allowed():
        from longmemo.store.journal_copy import keep_up

        keep_up(store, with_local=False)
    if held:
        raise held
    return {"session": session.id, "scope": scope, "recorded": recorded, "memories": sorted(outcome.saved)}
