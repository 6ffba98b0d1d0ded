"""A piece of work, described so that a clone that never had its commits can know it again."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from longmemo.core.events import is_object_id
from longmemo.git.command import GitError, offline, offline_bytes
from longmemo.git.history import Commit

_PATHS_KEPT, _LINES_KEPT = 40, 48
_PATHS_READ = 300
_TELLING_SUBJECT = 16
_DIFF = ("diff-tree", "-r", "--root", "--no-commit-id", "--no-renames", "--no-abbrev")
_GENERATED = (".lock", "-lock.json", "-lock.yaml", "go.sum", ".min.js", ".snap", "memory-config.json")


class Work(NamedTuple):
    blobs: dict[str, str]  # By path; empty for one that was deleted.
    patch: str | None
    lines: frozenset[str]  # Checksums of the lines that it adds.

    def fields(self) -> dict[str, Any]:
        """For a link event. The lowest checksums are a fair sample of them all."""
        paths = sorted(self.blobs, key=is_generated)[:_PATHS_KEPT]
        blobs, lines = tuple(self.blobs[path] for path in paths), tuple(sorted(self.lines)[:_LINES_KEPT])
        return {"patch": self.patch, "paths": tuple(paths), "blobs": blobs, "lines": lines}

    @classmethod
    def of_event(cls, body: dict[str, Any]) -> "Work":
        def texts(key: str) -> list[str]:
            value = body.get(key)
            return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []

        pairs = zip(texts("paths"), texts("blobs"), strict=False)
        blobs = {path: blob for path, blob in pairs if is_repository_path(path)}
        return cls(blobs, body["patch"] if is_object_id(body.get("patch")) else None, frozenset(texts("lines")))

    def is_copied_by(self, other: "Work") -> bool:
        same_files = bool(self.blobs) and self.blobs.items() <= other.blobs.items()
        return same_files or (self.patch is not None and self.patch == other.patch)

    def share_in(self, other: "Work") -> float:
        return len(self.lines & other.lines) / len(self.lines) if self.lines else 0


def joined(parts: Iterable[Work]) -> Work:
    """Oldest first."""
    blobs: dict[str, str] = {}
    lines: set[str] = set()
    for part in parts:
        blobs |= part.blobs
        lines |= part.lines
    return Work(blobs, None, frozenset(lines))


def is_generated(path: str) -> bool:
    return path.endswith(_GENERATED)


def is_repository_path(path: str) -> bool:
    return path.isprintable() and path[1:3] != ":/" and not {"", ".", ".."} & set(path.split("/"))


def subject_sum(line: str) -> str | None:
    """The same for a subject and for a host's way of quoting it. None for one too short to tell commits apart."""
    subject = re.sub(r" \([#!]\d+\)$", "", line.strip().removeprefix("* ")).encode()
    return f"{zlib.crc32(subject):08x}" if len(subject) >= _TELLING_SUBJECT else None


def essence(line: bytes) -> bytes:
    """A line without what a formatter changes. Empty if that leaves too little to tell lines apart."""
    kept = line.translate(None, b" \t\r\"',;")
    return kept if len(kept.translate(None, b"(){}[]<>/*#-=")) > 1 else b""


class Reader:
    """Reads each piece of work once."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.between = cache(self._work)

    def commit(self, commit: Commit) -> Work:
        return self.between(*commit.parents[:1], commit.id)

    def _work(self, *ends: str) -> Work:
        try:
            parts = offline(self._root, *_DIFF, "-z", *ends).split("\0")
        except GitError:  # A treeless clone has the trees of only what was checked out.
            return Work({}, None, frozenset())
        after = {path: entry.split(" ")[3] for entry, path in zip(parts[::2], parts[1::2], strict=False)}
        blobs = {path: blob if blob.strip("0") else "" for path, blob in after.items()}
        if 0 < len(blobs) <= _PATHS_READ:
            with suppress(GitError):  # A partial clone may lack the blobs.
                patch = offline_bytes(self._root, "-c", "core.bigFileThreshold=512k", *_DIFF, "-p", *ends)
                patch_id = offline_bytes(self._root, "patch-id", "--stable", feed=patch).decode().partition(" ")[0]
                return Work(blobs, patch_id or None, _checksums(patch))
        return Work(blobs, None, frozenset())


def _checksums(patch: bytes) -> frozenset[str]:
    """Added lines say what the work is. Rival changes remove the same lines, so those count only if none is added."""
    added: set[str] = set()
    removed: set[str] = set()
    for part in re.split(rb"(?m)^diff --git ", patch):
        names = part.partition(b"\n")[0]
        if is_generated(names.decode(errors="replace")):
            continue
        for line in part.partition(b"\n@@")[2].split(b"\n"):
            if line.startswith((b"+", b"-")) and (kept := essence(line[1:])):
                (added if line.startswith(b"+") else removed).add(f"{zlib.crc32(line[:1] + kept):08x}")
    return frozenset(added or removed)
