"""The verbs about the Markdown files."""

from __future__ import annotations

from typing import Any

from longmemo.api.base import Verbs, verb


class FileVerbs(Verbs):
    @verb
    def organize(self, *, dry_run: bool = False) -> dict[str, Any]:
        """Take over an existing MEMORY.md and flat memory/*.md. The originals move to memory/legacy/."""
        from longmemo.upkeep.pages.organizing import organize

        return organize(self._store, dry_run=dry_run)
