"""Waiting for another process."""

import time
from contextlib import suppress

import pytest


def eventually(condition):
    """The limit only keeps a failure from hanging the suite."""
    for _ in range(1200):
        with suppress(FileNotFoundError):
            if found := condition():
                return found
        time.sleep(0.1)
    pytest.fail("It never happened.")
