"""Running `longmemo` as a user would, in this process or in one of its own."""

import gc
import io
import logging
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, chdir, suppress
from unittest.mock import patch

from longmemo.__main__ import main


def in_new_process(script, arguments, folder, feed):
    return subprocess.run(
        [script, *arguments], cwd=folder, input=feed, capture_output=True, encoding="utf-8", timeout=300
    )


def in_this_process(script, arguments, folder, feed):
    """Through the real entry point, less Python's start and our imports. It leaves no more behind than a process."""
    streams = {
        name: io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
        for name, text in {"stdin": feed, "stdout": "", "stderr": ""}.items()
    }
    code = 0
    with ExitStack() as undo:
        connect = sqlite3.connect

        def connect_until_exit(*given, **named):
            db = connect(*given, **named)
            undo.callback(_close, db)
            return db

        undo.enter_context(chdir(folder))
        undo.enter_context(patch.dict(os.environ))
        undo.enter_context(patch.multiple(sys, argv=[script, *arguments], **streams))
        undo.enter_context(patch.object(os, "_exit", sys.exit))
        undo.enter_context(patch.object(sqlite3, "connect", connect_until_exit))
        undo.enter_context(patch.object(logging.getLogger("longmemo"), "handlers", []))
        undo.enter_context(patch.multiple(gc, disable=lambda: None))
        if hasattr(signal, "alarm"):
            undo.callback(signal.alarm, 0)
        try:
            main()
        except SystemExit as stop:
            code = stop.code or 0
    return subprocess.CompletedProcess(arguments, code, _written(streams["stdout"]), _written(streams["stderr"]))


def _close(db):
    with suppress(sqlite3.ProgrammingError):  # It belongs to another thread.
        db.close()


def _written(stream):
    stream.seek(0)
    return stream.read()
