"""What a linked worktree is called in the store. Git gives a removed one's name to the next."""

import os
from contextlib import suppress

from longmemo.core import files

_NAME = "longmemo-name"  # In the worktree's git folder, which goes when the worktree does.
_ALL_NAMED = "worktrees.named"


def name_of(git_dir: str, home: str) -> str:
    marker = os.path.join(home, _ALL_NAMED)
    is_first = not os.path.exists(marker)
    if saved := files.read_text(os.path.join(git_dir, _NAME)):
        return saved
    # A store without the marker has filed its worktrees under git's names, and those that it has met keep them.
    last_written = max(_changed(home, "journal"), _changed(home, "local.db")) if is_first else 0
    parent = os.path.dirname(git_dir)
    with suppress(OSError):  # The name comes out the same until it can be saved.
        for each in [os.path.join(parent, name) for name in files.names_in(parent)] if is_first else [git_dir]:
            if os.path.isdir(each) and not os.path.exists(path := os.path.join(each, _NAME)):
                files.replace(path, _new_name(each, last_written).encode(), durable=True)
        files.replace(marker, b"")
    return _new_name(git_dir, last_written)


def label(name: str) -> str:
    """As git calls it."""
    return name.partition("~")[0]


def _new_name(git_dir: str, last_written: int) -> str:
    name, made = os.fsencode(os.path.basename(git_dir)).decode(errors="replace"), _changed(git_dir, "commondir")
    return name if made <= last_written else f"{name}~{made:x}"


def _changed(folder: str, name: str) -> int:
    with suppress(OSError):
        return os.stat(os.path.join(folder, name)).st_mtime_ns
    return 0
