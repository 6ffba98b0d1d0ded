"""Choosing the store that a command works on."""

from longmemo.api import LongMemo
from longmemo.core.memory import GLOBAL_SCOPE


def open_scope(scope: str | None) -> LongMemo:
    """The global scope needs no repository."""
    return LongMemo.open_global() if scope == GLOBAL_SCOPE else LongMemo.open()
