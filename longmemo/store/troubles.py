"""A short log of what went wrong where nobody was there to be told, for `check` to show."""

import os
from contextlib import suppress

from longmemo.core import files, times
from longmemo.core.files import clean
from longmemo.text.redact import redact

_KEPT = 50


def log(home: str, where: str, error: object) -> None:
    with suppress(OSError):
        message = str(error) if isinstance(error, str) else f"{type(error).__name__}: {error}"
        line = f"{times.now()} {where}: {' '.join(redact(clean(message)).split())[:400]}"
        files.replace(_path(home), "\n".join([*recent(home)[-_KEPT:], line]).encode())


def recent(home: str, since: str = "") -> list[str]:
    """Less those that a wrong clock dated ahead."""
    return [line for line in files.read_text(_path(home)).splitlines() if since <= line < times.now() + "~"]


def _path(home: str) -> str:
    return os.path.join(home, "troubles.log")
