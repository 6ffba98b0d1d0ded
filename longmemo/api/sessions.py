"""The verbs about sessions, and about the person in them."""

from __future__ import annotations

from longmemo.api.base import Verbs


class SessionVerbs(Verbs):
    pass
