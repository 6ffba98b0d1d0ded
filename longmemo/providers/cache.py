"""Where downloads are kept: one folder for all of a user's repositories."""

import os
import sys

from longmemo.core.errors import UnavailableError


def cache_dir() -> str:
    """The folder may not exist yet."""
    if chosen := os.environ.get("LONGMEMO_CACHE"):
        return os.path.abspath(os.path.expanduser(chosen))
    return os.path.join(_platform_cache(), "longmemo")


def require_online() -> None:
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise UnavailableError("HF_HUB_OFFLINE is set.")


def _platform_cache() -> str:
    xdg = os.environ.get("XDG_CACHE_HOME", "")
    if os.path.isabs(xdg):
        return xdg
    home = os.path.expanduser("~")
    usual = {
        "win32": os.environ.get("LOCALAPPDATA") or os.path.join(home, "AppData", "Local"),
        "darwin": os.path.join(home, "Library", "Caches"),
    }
    return usual.get(sys.platform, os.path.join(home, ".cache"))
