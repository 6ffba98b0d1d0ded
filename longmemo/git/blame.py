"""The commits behind a file or a line, through renames."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from longmemo.core.errors import UsageError
from longmemo.core.memory import SHORT_ID
from longmemo.core.place import Place
from longmemo.git.command import GitError, offline, shallow_edge

_DEEPEST = 2000
_EARLIER_FORMS = 6
_IGNORED = ".git-blame-ignore-revs"


class Target(NamedTuple):
    path: str  # From the worktree's root.
    lines: tuple[int, int] | None


class Past(NamedTuple):
    blamed: dict[str, int]  # How many of the lines each commit wrote last.
    earlier: list[str]  # Every commit that changed the lines, or the file, newest first.
    paths: list[str]  # The file's names.


class _Origin(NamedTuple):
    """Where a line stood in the commit that wrote it."""

    commit: str
    line: int
    path: str


def parse(place: Place, target: str) -> Target:
    """PATH, PATH:LINE, PATH:LINE:COLUMN or PATH:FIRST-LAST."""
    if not target.strip() or not target.isprintable():
        raise UsageError("Name a file, such as `longmemo why src/pay.py` or `longmemo why src/pay.py:12`.")
    found = re.fullmatch(r"(.+?):(-?\d{1,9})(?:-(\d{1,9})|:\d+)?:?", target)
    if os.path.lexists(os.path.join(place.cwd, target)):
        found = None
    path = place.relative(found[1] if found else target)
    if os.path.isabs(path):
        raise UsageError(f"{path} is outside this repository. Name a file in {place.root}.")
    lines = (int(found[2]), int(found[3] or found[2])) if found else None
    if lines and not 1 <= lines[0] <= lines[1]:
        raise UsageError(f"{target} names no line. Lines count from 1, as in {path}:12 or {path}:12-20.")
    return Target(path, lines)


def past(place: Place, target: Target) -> Past:
    root, path = place.root or place.cwd, target.path
    full = os.path.join(root, path)
    if os.path.isdir(full) and target.lines:
        raise UsageError(f"{path} is a folder, and has no lines. Leave the number out.")
    if os.path.isfile(full) and target.lines:
        with open(full, "rb") as file:
            if (count := sum(1 for _ in file)) < target.lines[0]:
                raise UsageError(
                    f"{path} has {count} line{'' if count == 1 else 's'}, so there is no line {target.lines[0]}."
                )
    origins, edge = _origins(place, target), shallow_edge(place)
    blamed = Counter(commit for commit, _, _ in origins)
    earlier, names = (_line_history(root, origins), []) if target.lines and origins else _file_history(root, path)
    earlier = [commit for commit in earlier if commit not in edge]
    return Past(blamed, earlier, list(dict.fromkeys([path, *(name for _, _, name in origins), *names])))


def writers(place: Place, target: Target) -> list[str]:
    """The short id, date and subject of each commit that wrote the lines, newest first."""
    commits = {origin.commit for origin in _origins(place, target)} if target.lines else ()
    log = ("log", "--no-walk", "--no-notes", "--encoding=UTF-8", f"--abbrev={SHORT_ID}", "--format=%h %as %s", "-z")
    return offline(place.root or place.cwd, *log, "--stdin", lines=commits).split("\0")[:-1] if commits else []


def _origins(place: Place, target: Target) -> list[_Origin]:
    root, edge = place.root or place.cwd, shallow_edge(place)
    full = os.path.join(root, target.path)
    try:
        origins = [] if os.path.isdir(full) else _blame(root, target, None if os.path.isfile(full) else "HEAD")
    except GitError:  # With no commit yet, for an untracked file, or in a partial clone that lacks the blobs.
        return []
    return [origin for origin in origins if origin.commit not in edge]


def _blame(root: str, target: Target, start: str | None, passed_over: Iterable[str] = ()) -> list[_Origin]:
    """The committed lines. With no `start` they are numbered as in the worktree."""
    options = ["--line-porcelain", "-w", "-M", *(f"--ignore-rev={commit}" for commit in passed_over)]
    options += ["-C", f"-L{target.lines[0]},{target.lines[1]}"] if target.lines else []
    usual = [f"--ignore-revs-file={_IGNORED}"] if os.path.isfile(os.path.join(root, _IGNORED)) else []
    where = [*filter(None, [start]), "--", target.path]
    try:
        listed = offline(root, "blame", *options, *usual, *where)
    except GitError:  # A list of commits to ignore may be configured and missing, or malformed.
        listed = offline(root, "blame", *options, "--no-ignore-revs-file", *where)
    found = re.findall(r"(?m)^([0-9a-f]{40,64}) (\d+) .*\n(?:[^\t].*\n)*?filename (.*)\n\t", listed)
    return [_Origin(commit, int(number), name) for commit, number, name in found if commit.strip("0")]


def _line_history(root: str, origins: list[_Origin]) -> list[str]:
    """A decision still stands behind a line that someone has touched up since.

    `log -L` widens a line to the whole of each hunk, and a blame that passes over a commit guesses at a similar line.
    Only a commit on which both agree counts.
    """
    start, _, path = origins[0]
    numbers = [origin.line for origin in origins if (origin.commit, origin.path) == (start, path)]
    target, found = Target(path, (min(numbers), max(numbers))), [start]
    with suppress(GitError):
        span = f"-L{min(numbers)},{max(numbers)}:{path}"
        changes = offline(root, "log", "--format=%H", "--no-patch", "--no-notes", span, start).split()
        while len(found) < min(len(changes), _EARLIER_FORMS):
            blamed = {origin.commit for origin in _blame(root, target, start, found)}
            if not (earlier := [commit for commit in changes if commit in blamed and commit not in found]):
                break
            found += earlier
    return found


def _file_history(root: str, path: str) -> tuple[list[str], list[str]]:
    is_folder = os.path.isdir(os.path.join(root, path))
    log = ("log", "-z", "--no-notes", "--format=%x01%H", f"--max-count={_DEEPEST}")
    for options in [()] if is_folder else [("--follow", "--name-only"), ()]:
        with suppress(GitError):
            records = [record.split("\0") for record in offline(root, *log, *options, "--", path).split("\x01")[1:]]
            names = [name.removeprefix("\n") for record in records for name in record[1:] if name]
            return [record[0] for record in records], names
    return [], []
