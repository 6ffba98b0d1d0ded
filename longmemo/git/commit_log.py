"""Reading commits in bulk, with git's plumbing: no user setting changes its output, and it fetches nothing."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from longmemo.core import times
from longmemo.core.errors import LongMemoError
from longmemo.core.files import clean, decode
from longmemo.git.command import ask, contents, offline, offline_bytes

_IDENTITY = re.compile(rb"^author (.*?) ?<(.*?)>(?: (\d{1,11}) )?", re.MULTILINE)
_ENCODING = re.compile(rb"^encoding (\S+)$", re.MULTILINE)


class Commit(NamedTuple):
    id: str
    parent: str | None  # the first
    author: str
    email: str
    at: str | None  # a stamp, unless the date is unreadable
    message: str


def existing(root: str, names: Sequence[str]) -> list[str]:
    """The commits that these refs name; a ref that does not exist is left out."""
    found = (ask(root, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").strip() for name in names)
    return list(dict.fromkeys(filter(None, found)))


def between(root: str, old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Parents before children. An old commit that is gone is ignored."""
    options = ("--reverse", "--topo-order", "--ignore-missing", "--missing=allow-any")
    return offline(root, "rev-list", *options, *new, "--not", *old, "--").split()


def read(root: str, ids: Sequence[str]) -> list[Commit]:
    return [_parsed(commit_id, raw) for commit_id, raw in contents(root, ids, b"commit").items()]


def changed_files(root: str, commits: Sequence[Commit], edge: Sequence[str]) -> dict[str, list[str]]:
    """What each commit added or changed. Unknown at the `edge` of a shallow clone, and in a clone without trees."""
    known = {commit.id: commit.parent or "" for commit in commits if commit.id not in edge}
    if not known or _lacks_trees(root):
        return {}
    # Finding renames would need blobs.
    options = ["diff-tree", "--stdin", "-r", "-z", "--root", "--name-only", "--no-renames", "--diff-filter=d"]
    changed: dict[str, list[str]] = {}
    paths: list[str] = []
    pairs = (" ".join(pair).strip() for pair in known.items())
    for field in offline_bytes(root, *options, lines=pairs).split(b"\0")[:-1]:
        name = clean(field.decode(errors="surrogateescape"))
        if name in known:
            paths = changed[name] = []
        else:
            paths.append(name)
    return changed


def _lacks_trees(root: str) -> bool:
    filters = ask(root, "config", "--get-regexp", r"^remote\..*\.partialclonefilter$").splitlines()
    return any(not line.split()[-1].startswith("blob:") for line in filters)


def _parsed(commit_id: str, raw: bytes) -> Commit:
    header, _, message = raw.partition(b"\n\n")
    parent = re.search(rb"^parent (\w+)", header, re.MULTILINE)
    identity, declared = _IDENTITY.search(header), _ENCODING.search(header)
    name, email, seconds = identity.groups() if identity else (b"", b"", None)
    encoding = declared[1].decode(errors="replace") if declared else "utf-8"
    at = times.stamp(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds))) if seconds else None
    author, address, text = (_text(part, encoding) for part in (name, email, message))
    return Commit(commit_id, parent[1].decode() if parent else None, author, address, at, text)


def _text(data: bytes, encoding: str) -> str:
    """Old commits, and those converted from other systems, often name no encoding or a wrong one."""
    with suppress(ValueError, LookupError):
        return clean(data.decode(encoding))
    with suppress(LongMemoError):
        return clean(decode(data, "the commit"))
    return clean(data.decode(errors="replace"))
