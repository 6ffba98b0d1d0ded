"""The verbs that copy memory to another place and back."""

from __future__ import annotations

from typing import Any

from longmemo.api.base import Verbs, verb


class CopyVerbs(Verbs):
    @verb
    def sync(self, remote: str | None = None, *, dry_run: bool = False, push: bool = True) -> dict[str, Any]:
        """Exchange shared memories with a git remote, by union. Says what came in and what left."""
        from longmemo.upkeep.sync import sync

        return sync(self._store, remote, dry_run=dry_run, push=push)
