"""What every verb of the facade stands on."""

from __future__ import annotations

import functools
import logging
import os
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from longmemo.core import redactions
from longmemo.core.arguments import Several, When, stamp_of
from longmemo.core.errors import LongMemoError
from longmemo.core.memory import GLOBAL_SCOPE, checked_scope, kinds_of
from longmemo.store.memories import Selection
from longmemo.store.store import Store
from longmemo.upkeep import rounds
from longmemo.upkeep.embedding import Meaning

if TYPE_CHECKING:
    from longmemo.store.graph import GraphView


P = ParamSpec("P")
R = TypeVar("R")
V = TypeVar("V", bound="Verbs")
PathLike = str | os.PathLike[str]


def verb(method: Callable[Concatenate[V, P], R]) -> Callable[Concatenate[V, P], R]:
    """Every verb starts from a fresh index, survives a damaged one, and raises only our errors."""

    @functools.wraps(method)
    def guarded(self: V, /, *args: P.args, **kwargs: P.kwargs) -> R:
        def run() -> R:
            rounds.before_verb(self._store, self._noticed)
            with redactions.watched() as redacted:
                try:
                    return method(self, *args, **kwargs)
                finally:  # A write that is held has lost its secrets too.
                    if notice := redacted():
                        logging.getLogger("longmemo").warning("%s", notice)

        try:
            return self._store.recovering(run)
        except (OSError, sqlite3.Error) as error:
            raise LongMemoError(
                f"{error}. Check the disk's space and permissions, then run `longmemo check`."
            ) from error

    return guarded


class Verbs:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._meaning = Meaning(store)
        self._graphs: dict[str, GraphView] = {}
        self._noticed: set[str] = set()

    def _scope(self, scope: str | None) -> str:
        return self._store.scope if scope is None else checked_scope(scope)

    def _home_of(self, scope: str | None) -> Store:
        if scope != GLOBAL_SCOPE or self._store.scope == GLOBAL_SCOPE:
            return self._store
        from longmemo.upkeep.setup import create_global_store

        return create_global_store(self._store.place)

    def _selection(
        self,
        scope: str | None,
        kind: Several | None,
        type: Several | None,
        as_of: When | None,
        since: When | None,
        until: When | None,
    ) -> Selection:
        moments = stamp_of(as_of, end=True), stamp_of(since), stamp_of(until, end=True)
        return Selection(self._scope(scope), self._store.place.branch(), True, kinds_of(kind, type), *moments)
