"""The verbs about the Markdown files."""

from __future__ import annotations

from longmemo.api.base import Verbs


class FileVerbs(Verbs):
    pass
