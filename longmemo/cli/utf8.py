"""Starting again in Python's UTF-8 mode, under a locale such as C, zh_CN.GBK or en_US.CP1252.

Git, SQLite, LanceDB and the agents all spell names in UTF-8, and a running Python cannot change how it spells them.
"""

import os
import sys
from contextlib import suppress


def restart() -> None:
    """It returns only if the process cannot be replaced."""
    encoding = sys.getfilesystemencoding()
    variables = os.environ | {"PYTHONUTF8": "1"}  # For the daemon, and any other Python that we start.
    with suppress(OSError, UnicodeError):
        arguments = [_in_utf8(argument, encoding) for argument in _raw_arguments()[1:]]
        os.execve(sys.executable, [os.fsencode(sys.executable), b"-X", b"utf8", *arguments], variables)


def _raw_arguments() -> list[bytes]:
    # The C library decoded them, and Python's codec of the same name cannot always undo that.
    with suppress(OSError), open("/proc/self/cmdline", "rb") as file:
        return file.read().split(b"\0")[-len(sys.orig_argv) - 1 : -1]
    return [os.fsencode(argument) for argument in sys.orig_argv]


def _in_utf8(argument: bytes, encoding: str) -> bytes:
    """A person types in the locale's encoding, while an agent passes UTF-8 whatever the locale."""
    try:
        typed = argument.decode(encoding)
    except UnicodeDecodeError:
        return argument
    if argument.isascii() or os.path.lexists(argument):
        return argument
    with suppress(UnicodeDecodeError):
        # A short word of GBK, such as 目录, may be valid UTF-8 by chance, but then of two-byte characters.
        if max(argument.decode()) >= "\u0800" or len(typed) == len(argument):
            return argument
    return typed.encode()
