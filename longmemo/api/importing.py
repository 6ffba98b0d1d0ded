"""The verb that brings memories in from elsewhere."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

from longmemo.api.base import PathLike, Verbs, verb
from longmemo.core.errors import LongMemoError
from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE, checked_scope, one_of
from longmemo.core.progress import Progress, silent
from longmemo.store.place import Place
from longmemo.store.store import Store
from longmemo.upkeep import rounds

if TYPE_CHECKING:
    from longmemo.capture.importing import Imported


class ImportVerbs(Verbs):
    def import_(
        self, path: PathLike, *, scope: str | None = None, dry_run: bool = False, progress: Progress = silent
    ) -> dict[str, Any]:
        """Read a file, a folder or, given "git", the history. The format is told from the content.

        Returns `added`, `known`, `ended`, `problems`, `formats` and `scopes`. A dry run counts, and writes nothing.
        """
        imported = (self._foresee if dry_run else self._import)(path, scope, progress)
        return {key: list(value) if isinstance(value, tuple) else value for key, value in imported._asdict().items()}

    @verb
    def _import(self, path: PathLike, scope: str | None, progress: Progress) -> Imported:
        store = self._home_of(scope)
        imported = self._read(store, path, scope, progress, dry_run=False)
        rounds.after_import(store, self._meaning, progress)
        return imported

    def _foresee(self, path: PathLike, scope: str | None, progress: Progress) -> Imported:
        """Not a verb, since a verb first catches up on whatever waits to be written."""
        from tempfile import TemporaryDirectory

        if errors := self._store.parsed_config.errors:
            raise LongMemoError("\n".join(errors))
        with ExitStack() as stack:
            found = self._store.beside() if scope == GLOBAL_SCOPE != self._store.scope else self._store
            if found is None:  # An empty stand-in, so that no global store is made.
                folder = stack.enter_context(TemporaryDirectory())
                found = stack.enter_context(closing(Store.create(Place(None, folder, folder, folder))))
            store = found
            store.refresh()
            return store.recovering(lambda: self._read(store, path, scope, progress, dry_run=True))

    def _read(self, store: Store, path: PathLike, scope: str | None, progress: Progress, *, dry_run: bool) -> Imported:
        if path == "git":
            from longmemo.capture.importers.git_history import import_history

            one_of("scope for the history", self._scope(scope), (REPO_SCOPE,))
            return import_history(store, progress, dry_run=dry_run)
        from longmemo.capture.importing import import_path

        return import_path(store, os.fspath(path), scope and checked_scope(scope), progress, dry_run=dry_run)
