"""Importing Mem0, which on import reads its telemetry switch and makes a folder."""

import importlib
import logging
import os
import sys
import threading
import warnings
from importlib.util import find_spec
from typing import Any

from longmemo.core.errors import UnavailableError
from longmemo.store.store import Store

INSTRUCTIONS = (
    "The user is a developer talking to a coding assistant. Keep only what will still matter next month: decisions, "
    "preferences, rules, deadlines, lessons and facts about the project. Skip tasks, questions and bug reports. "
    "Write each memory as one short sentence in the language and the words of its message, and add nothing."
)

_FIX = 'Install LongMemo with the extra: pip install ".[mem0]" in its clone.'
_importing = threading.Lock()


def require_installed() -> None:
    if sys.modules.get("mem0") is None and ("mem0" in sys.modules or find_spec("mem0") is None):
        raise UnavailableError(f"Mem0 is not installed. {_FIX}")


def load(store: Store) -> Any:
    require_installed()
    ours = {"MEM0_TELEMETRY": "False", "MEM0_DIR": store.path("mem0")}
    with _importing, warnings.catch_warnings():
        before = {name: os.environ[name] for name in ours if name in os.environ}
        os.environ.update(ours)
        try:
            mem0 = importlib.import_module("mem0")
        except ImportError as error:
            raise UnavailableError(f"Mem0 cannot be loaded: {error}. {_FIX}") from None
        finally:
            for name in ours:
                del os.environ[name]
            os.environ.update(before)
    if importlib.import_module("mem0.memory.telemetry").MEM0_TELEMETRY:
        raise UnavailableError("This program loaded Mem0 with its telemetry on. Set MEM0_TELEMETRY=False first.")
    logging.getLogger("mem0").setLevel(logging.CRITICAL)  # Its messages quote what it was given.
    return mem0
