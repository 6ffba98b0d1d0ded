"""Tokens, and how far each one reaches."""

import base64
import hmac
from typing import NamedTuple

from longmemo.core.errors import UsageError
from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE, checked_scope
from longmemo.servers.web.errors import ForbiddenError

_PREFIX = "lms"


class Grant(NamedTuple):
    """What a request's token allows."""

    confined_to: str | None = None

    def scope(self, *asked: str | None) -> str | None:
        """The scope to work in. It is never None for a confined token, since None finds an id in any scope."""
        named = {checked_scope(scope) for scope in asked if scope is not None}
        if self.confined_to and named - {self.confined_to}:
            raise ForbiddenError(f"This token is confined to {self.confined_to}. Leave the scope out, or name that.")
        if len(named) > 1:
            raise UsageError("The query and the body name different scopes. Give the scope once.")
        return next(iter(named), self.confined_to)

    def require_whole_store(self, what: str = "This") -> None:
        if self.confined_to:
            raise ForbiddenError(
                f"{what} concerns the whole store, and the token is confined to {self.confined_to}. Use the main token."
            )


class Tokens:
    """The main token, and one derived from it for each scope, so that none has to be stored.

    The store's `salt` keeps the holder of a derived token from trying guesses at a weak main one offline.
    """

    def __init__(self, main: str, salt: str, confined_to: str | None = None) -> None:
        if not (main and main.isascii() and main.isprintable()) or " " in main:
            raise UsageError("A token travels in a header, so use only ASCII letters, digits and punctuation in it.")
        self._key = hmac.digest(salt.encode(), main.encode(), "sha256")
        self._salt = salt.encode()
        self._main = Grant(None if confined_to is None else _confinable(confined_to))

    def for_scope(self, scope: str) -> str:
        name = _confinable(scope).encode()
        return f"{_PREFIX}.{_spelt(name)}.{_spelt(hmac.digest(self._key, name, 'sha256'))}"

    def grant(self, offered: bytes) -> Grant | None:
        # Digests are compared, so that not even the token's length shows in the time taken.
        if hmac.compare_digest(hmac.digest(self._salt, offered, "sha256"), self._key):
            return self._main
        try:
            _, name, _ = offered.split(b".")
            scope = base64.urlsafe_b64decode(name + b"==").decode()
            genuine = hmac.compare_digest(self.for_scope(scope).encode(), offered)
        except (ValueError, UsageError):
            return None
        return Grant(scope) if genuine and self._main.confined_to in (None, scope) else None


def _confinable(scope: str) -> str:
    scope = checked_scope(scope)
    if scope in (REPO_SCOPE, GLOBAL_SCOPE):
        raise UsageError(
            f"No token can be confined to {scope}, since the repository's memory and your global one are recalled "
            "together. Use user:ID, agent:ID or project:NAME."
        )
    return scope


def _spelt(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
