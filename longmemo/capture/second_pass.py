"""Reading logged prompts with the local model, for what the rules passed over."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from longmemo.capture.statements import store_statements
from longmemo.core import times
from longmemo.core.files import locked
from longmemo.core.progress import Progress, silent
from longmemo.store.store import Store
from longmemo.write.drafts import Whereabouts

if TYPE_CHECKING:
    from longmemo.providers.embedder import Embedder

_IMPORTANCE = 0.6  # The model errs more often than the rules, so its finds queue behind theirs.
_UNREAD = "FROM prompts WHERE context IS NOT NULL"


def second_pass(store: Store, embedder: Embedder, progress: Progress = silent) -> int:
    """Returns how many memories it stored. At the monthly limit, prompts stay unread until writes are allowed."""
    db, stored = store.local.db, 0
    if not db.execute(f"SELECT 1 {_UNREAD}").fetchone() or store.budget().month.reached:
        return 0

    from longmemo.capture.classifier import Classifier

    classifier = Classifier.for_model(embedder)
    with locked(store.path("capture.lock"), store.patience):
        numbers = [number for (number,) in db.execute(f"SELECT id {_UNREAD} ORDER BY id")]
        for done, number in enumerate(numbers, 1):
            row = db.execute(f"SELECT session, scope, time, text, context {_UNREAD} AND id = ?", (number,)).fetchone()
            if row is None:
                continue
            session, scope, time, text, context = row
            found = classifier.statements(text, times.local_day(time))
            where = Whereabouts(**json.loads(context))
            stored += len(store_statements(store, found, scope, session, where, at=time, ceiling=_IMPORTANCE))
            db.execute("UPDATE prompts SET context = NULL WHERE id = ?", (number,))
            progress("Reading prompts", done, len(numbers))
    return stored
