"""What protects the user and cannot be rebuilt: the pause, the spending and the settings in force.

Each is a small JSON file in one folder, so it outlives a database that is lost. None holds a memory or a prompt.
"""

import json
import os
from typing import Any

from longmemo.core import files


def path(home: str, name: str) -> str:
    return os.path.join(home, "vitals", f"{name}.json")


def read(home: str, name: str) -> Any:
    """None if it is missing or damaged."""
    try:
        return json.loads(files.read_text(path(home, name)))
    except ValueError:
        return None


def write(home: str, name: str, value: Any) -> None:
    if not os.path.isdir(folder := os.path.dirname(path(home, name))):
        os.makedirs(folder, 0o700, exist_ok=True)
        files.flush_folder(home)
    files.replace(path(home, name), json.dumps(value).encode(), durable=True)
