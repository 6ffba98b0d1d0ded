"""LongMemo, the one public facade. It delegates; notices go to the "longmemo" logger."""

from __future__ import annotations

import os
from typing import Self

from longmemo.api.base import PathLike
from longmemo.api.checking import checking_arguments
from longmemo.api.context import ContextVerbs
from longmemo.api.copies import CopyVerbs
from longmemo.api.files import FileVerbs
from longmemo.api.importing import ImportVerbs
from longmemo.api.reading import ReadingVerbs
from longmemo.api.sessions import SessionVerbs
from longmemo.api.spending import SpendingVerbs
from longmemo.api.upkeep import UpkeepVerbs
from longmemo.api.writing import WritingVerbs
from longmemo.core.errors import LongMemoError, ReadOnlyError, UsageError
from longmemo.core.memory import Memory
from longmemo.core.progress import Progress, silent
from longmemo.recall.query import Hit
from longmemo.store.place import find_place
from longmemo.store.store import Store

__all__ = ["Hit", "LongMemo", "LongMemoError", "Memory", "ReadOnlyError", "UsageError"]


@checking_arguments
class LongMemo(
    ContextVerbs,
    CopyVerbs,
    FileVerbs,
    ImportVerbs,
    ReadingVerbs,
    SessionVerbs,
    SpendingVerbs,
    UpkeepVerbs,
    WritingVerbs,
):
    """A repository's memory. Make one with `open` or `init`; threads may share it."""

    @classmethod
    def open(cls, path: PathLike = ".") -> Self:
        """The memory of the repository that holds `path`."""
        return cls(Store.open(os.fspath(path)))

    @classmethod
    def open_global(cls) -> Self:
        """The user's own memory, which belongs to no repository."""
        from longmemo.upkeep.setup import create_global_store

        return cls(create_global_store(find_place(".")))

    @classmethod
    def init(cls, path: PathLike = ".", *, progress: Progress = silent) -> Self:
        """Set memory up, with a git repository if there is none, and import what is there. Harmless twice."""
        from longmemo.upkeep.setup import initialise

        return cls(initialise(os.fspath(path), progress))

    def close(self) -> None:
        """Close this thread's database connections. The object stays usable."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
