"""The verb that brings memories in from elsewhere."""

from __future__ import annotations

import os
from typing import Any

from longmemo.api.base import PathLike, Verbs, verb
from longmemo.core.memory import REPO_SCOPE, checked_scope, one_of
from longmemo.core.progress import Progress, silent
from longmemo.upkeep import rounds


class ImportVerbs(Verbs):
    @verb
    def import_(self, path: PathLike, *, scope: str | None = None, progress: Progress = silent) -> dict[str, Any]:
        """Read JSON Lines, decision records or, given "git", the history. Returns `added`, `known` and `problems`."""
        from longmemo.capture.importing import import_path

        store = self._home_of(scope)
        if path == "git":
            from longmemo.capture.git_history import import_history

            one_of("scope for the history", self._scope(scope), (REPO_SCOPE,))
            imported = import_history(store, progress)
        else:
            imported = import_path(store, os.fspath(path), scope and checked_scope(scope), progress)
        rounds.after_import(store, self._meaning, progress)
        return imported._asdict() | {"problems": [*imported.problems]}
