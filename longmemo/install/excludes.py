"""Keeping a settings file that names this machine's paths out of git."""

import os
import re
from pathlib import Path

from longmemo.core import worktrees
from longmemo.core.place import Place, find_place
from longmemo.git.command import GitError, git
from longmemo.install.changes import Changes, name_of
from longmemo.install.parts import Block


def can_exclude(place: Place, path: Path) -> bool:
    """Whether git can be kept from seeing it, without hiding a file that the user may mean to commit."""
    root, name = str(place.root), name_of(place, path)
    holder = find_place(str(path.parent))  # A link may lead into a submodule.
    if holder is None or holder.root != root or is_tracked(place, name):
        return False
    try:
        rule = git(root, "check-ignore", "-vz", "--stdin", feed=os.fsencode(name)).split("\0")[2]
    except GitError:  # No rule names it.
        return not path.exists() or path.name == "settings.local.json"
    return not rule.startswith("!")


def is_tracked(place: Place, name: str) -> bool:
    return bool(git(str(place.root), "--literal-pathspecs", "ls-files", "--", name))


def set_excluded(changes: Changes, place: Place, path: Path, excluded: bool) -> None:
    name = name_of(place, path)
    # All worktrees share the exclude file, so each has blocks of its own.
    label = name if place.worktree == "." else f"{name} in {worktrees.label(place.worktree)}"
    rule = "/" + re.sub(r"[][*?\\]", r"\\\g<0>", name) + "\n"
    block = Block(f"# longmemo for {label}: begin", f"# longmemo for {label}: end", rule)
    edit = changes.add if excluded else changes.remove
    edit(Path(place.common_dir, "info", "exclude"), block, "rules that keep this machine's paths out of git")
