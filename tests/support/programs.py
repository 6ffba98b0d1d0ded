"""Programs that some tests need, and that a fresh machine may lack."""

import os
import shutil

import pytest


def require(*names):
    """The path of the first that is installed. CI installs them all, so there none may be skipped."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI_NEEDS_ALL") else pytest.skip)(f"{names[0]} is not installed")
    return found
