"""Finding the files that ship with LongMemo, and other programs, never one that came with the clone."""

import os
import sys
from pathlib import Path


def which(name: str, folder: str | None = None) -> str | None:
    """In `folder`, or else on PATH. On Windows, `shutil.which` would look in the current folder first."""
    file = f"{name}.exe" if sys.platform == "win32" else name
    found = (os.path.join(each, file) for each in ([folder] if folder else os.get_exec_path()) if os.path.isabs(each))
    return next((path for path in found if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def shipped(name: str) -> Path:
    """`name` under hooks/, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "hooks"
    return (in_wheel if in_wheel.is_dir() else package.parent / "hooks") / name


def template(name: str) -> str:
    return shipped(name).read_text(encoding="utf-8")
