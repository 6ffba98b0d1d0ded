"""The `git push` that runs the pre-push hook. Git tells a hook neither its options nor how it ends."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import psutil

from longmemo.api import LongMemo
from longmemo.core.errors import LongMemoError
from longmemo.core.place import find_place
from longmemo.store import daemon_link, troubles

_DRY_RUN = re.compile(r"--dr[-yrun]*|-[^-o]*n.*")  # Git takes abbreviations, and short options in one word.
_LONGEST_PUSH_SECONDS = 3600


class _Push(NamedTuple):
    pid: int
    arguments: list[str]


def sync_with_push(folder: str, remote: str | None) -> None:
    pushes = [*_running(folder)]
    options = [argument for push in pushes for argument in push.arguments]
    if any(map(_DRY_RUN.fullmatch, options)):
        return
    # A mirror push would fail on notes that moved under it.
    is_due_after = "--mirror" in options or LongMemo.open(folder).sync(remote)["unpushed"]
    if is_due_after and pushes and daemon_link.allowed():
        daemon_link.detach(__name__, folder, remote or "", *(str(push.pid) for push in pushes))


def _running(folder: str) -> Iterator[_Push]:
    """Found by their folder, since Windows' shell for hooks hides its parent. Git starts an alias as a new process."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            words = process.cmdline() if process.name().startswith("git") else []
            if any(word.endswith("push") for word in words) and os.path.samefile(process.cwd(), folder):
                yield _Push(process.pid, words[1:])


def _sync_afterwards(folder: str, remote: str, *pids: str) -> None:
    """Sync asks the remote what it has, so nothing leaves for a push that was rejected."""
    daemon_link.leave_parent()
    for pid in pids:
        with suppress(psutil.Error):
            psutil.Process(int(pid)).wait(_LONGEST_PUSH_SECONDS)
    try:
        LongMemo.open(folder).sync(remote or None)
    except LongMemoError as error:
        if place := find_place(folder):
            troubles.log(place.home, "git hook", error)


if __name__ == "__main__":
    _sync_afterwards(*sys.argv[1:])
