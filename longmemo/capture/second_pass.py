"""Reading logged prompts with the local model, for what the rules passed over."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from longmemo.capture.statements import store_statements
from longmemo.core import times
from longmemo.core.files import locked
from longmemo.core.place import Whereabouts
from longmemo.core.progress import Progress, silent
from longmemo.store import sessions
from longmemo.store.store import Store

if TYPE_CHECKING:
    from longmemo.providers.embedder import Embedder

_IMPORTANCE = 0.6  # The model errs more often than the rules, so its finds queue behind theirs.


def second_pass(store: Store, embedder: Embedder, progress: Progress = silent) -> int:
    """Returns how many memories it stored. At the monthly limit, prompts stay unread until writes are allowed."""
    db, stored = store.local.db, 0
    if not sessions.prompts(db, 1, unread=True) or store.budget().month.reached:
        return 0

    from longmemo.capture.classifier import Classifier

    classifier = Classifier.for_model(embedder)
    with locked(store.path("capture.lock"), store.patience):
        unread = sessions.prompts(db, unread=True)
        for done, prompt in enumerate(unread, 1):
            if prompt not in sessions.prompts(db, id=prompt.id):  # It was taken back meanwhile.
                continue
            found = classifier.statements(prompt.text, times.local_day(prompt.time))
            where = Whereabouts(**json.loads(prompt.context or "{}"))
            stored += len(store_statements(store, found, prompt.scope, prompt.session, where, prompt.time, _IMPORTANCE))
            sessions.mark_read(db, prompt)
            progress("Reading prompts", done, len(unread))
    return stored
