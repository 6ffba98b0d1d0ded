"""Finding a program, and never one that came with the clone."""

import os
import sys


def which(name: str, folder: str | None = None) -> str | None:
    """In `folder`, or else on PATH. On Windows, `shutil.which` would look in the current folder first."""
    file = f"{name}.exe" if sys.platform == "win32" else name
    found = (os.path.join(each, file) for each in ([folder] if folder else os.get_exec_path()) if os.path.isabs(each))
    return next((path for path in found if os.path.isfile(path) and os.access(path, os.X_OK)), None)
