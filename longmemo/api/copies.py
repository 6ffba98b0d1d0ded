"""The verbs that copy memory to another place and back."""

from __future__ import annotations

import os
from typing import Any

from longmemo.api.base import PathLike, Verbs, verb
from longmemo.core.progress import Progress, silent


class CopyVerbs(Verbs):
    @verb
    def sync(self, remote: str | None = None, *, dry_run: bool = False, push: bool = True) -> dict[str, Any]:
        """Exchange shared memories with a git remote, by union. Says what came in and what left."""
        from longmemo.upkeep.sync import sync

        return sync(self._store, remote, dry_run=dry_run, push=push)

    @verb
    def export(self, format: str = "json", *, scope: str | None = None) -> str:
        """As "json", every scope with its history, for `import_`. As "markdown", one scope's current memories."""
        from longmemo.upkeep.backup.places import export

        return export(self._home_of(scope), format, scope and self._scope(scope))

    @verb
    def backup(self, to: PathLike, *, passphrase: str | None = None, progress: Progress = silent) -> dict[str, Any]:
        """Write an encrypted archive, or bring "supermemory:NAME" up to date."""
        from longmemo.upkeep.backup.places import backup

        return backup(self._store, os.fspath(to), passphrase, progress)

    @verb
    def restore(
        self, source: PathLike, *, passphrase: str | None = None, progress: Progress = silent
    ) -> dict[str, Any]:
        """Merge a backup in, whole or not at all. Returns how many memories were `added` and `known`."""
        from longmemo.upkeep.backup.places import restore

        return restore(self._store, os.fspath(source), passphrase, progress)

    @verb
    def publish_vectors(self, *, progress: Progress = silent) -> dict[str, int]:
        """Bring the team's vectors at memorySearch.sharedVectors up to date. Returns `added`, `removed` and `rows`."""
        from longmemo.upkeep.vector_sharing import publish

        return publish(self._store, self._meaning, progress)
