"""Where the views go in a worktree, stepping aside from files that are somebody else's."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from longmemo.core import files
from longmemo.core.place import USUAL_FOLDER, Place, saved_layout
from longmemo.store.generations import STATE_FILE, SUMMARY_FILE
from longmemo.views import packers

MARK = "<!-- longmemo:view"
LARGEST_VIEW = 10_000_000  # Above any that we write. A larger file is somebody else's.
KIND_FILES = {"lesson": "lessons.md", "procedure": "procedures.md"}
TOPICS, PROJECTS, ARCHIVE, LEGACY = "topics", "projects", "archive", "legacy"

_HEAD = 65536
_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


class Layout:
    """What upkeep last saw of the repository. The hook goes by it, since it cannot ask git."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self._path = os.path.join(place.home, "layout.json")
        saved = saved_layout(place)
        self.is_saved = bool(saved)
        self.folder: str = saved.get("folder", USUAL_FOLDER)
        self.first_branch: str | None = saved.get("first_branch")
        self.tracked: list[str] = saved.get("tracked", [])  # Files that may have a view's name, and Dockerfiles.

    def save(self) -> None:
        text = json.dumps({"folder": self.folder, "first_branch": self.first_branch, "tracked": self.tracked})
        if text != files.read_text(self._path):
            files.replace(self._path, text.encode(), durable=True)

    @property
    def vectors(self) -> str:
        """In our folder, or in the store while they would be shipped from there or a stash needs the place."""
        root, stamp = self.place.main().root, f"{self.folder}/vectors/stamp.json"
        if root is None or self.is_stashed(root, stamp) or self.packer_of(root, stamp):
            return os.path.join(self.place.home, "vectors")
        return os.path.join(root, self.folder, "vectors")

    @property
    def patterns(self) -> dict[str, str]:
        """What the views and the vectors are called, from the root: each pattern, with a name that it matches."""
        inside = (*KIND_FILES.values(), f"{_DAY}.md", *(f"{name}/*.md" for name in (TOPICS, PROJECTS, ARCHIVE)))
        inside += ("*.longmemo*.md", "vectors/*")
        found = (STATE_FILE, SUMMARY_FILE, "*.longmemo*.md", *(f"{self.folder}/{name}" for name in inside))
        return {pattern: pattern.replace("[0-9]", "0").replace("*", "0") for pattern in found}

    def pattern_of(self, name: str) -> str | None:
        if name in self.patterns:
            return name
        from fnmatch import fnmatchcase

        level = (pattern for pattern in self.patterns if pattern.count("/") == name.count("/"))
        return next((pattern for pattern in level if fnmatchcase(name, pattern)), None)

    def packer_of(self, root: str, name: str) -> str | None:
        """The file, such as .npmignore, by which one of ours would be shipped with the project."""
        return packers.shipped(root, self.folder, {self.pattern_of(name) or name: name}, self.tracked).get(name)

    def shipped(self, root: str) -> dict[str, str]:
        """The same, for a name of each pattern."""
        return packers.shipped(root, self.folder, self.patterns, self.tracked)

    def is_stashed(self, root: str, name: str) -> bool:
        if os.path.lexists(os.path.join(root, name)):
            return False
        from longmemo.git import stashes

        return stashes.holds(self.place, self.folder, root, name)

    def view(self, root: str, name: str, was_ours: Callable[[str], bool] = lambda _: False) -> str:
        """The path of a view: `name`, or `name` with .longmemo in it where that is taken.

        `was_ours` may claim a file that has lost its mark, or is gone.
        """
        stem = name.removesuffix(".md")
        # Somebody's file that is only on another branch must find its place free when it comes back.
        stands_aside = os.path.exists(f"{root}/{stem}.longmemo.md") and _head(os.path.join(root, name)) == b""
        stands_aside = stands_aside and not was_ours(name)
        candidates = (f"{stem}.longmemo{n if n > 1 else ''}.md" if n else name for n in count(stands_aside))
        untracked = (c for c in candidates if not (self.is_tracked(root, c) or self.is_stashed(root, c)))
        return os.path.join(root, next(c for c in untracked if is_ours(os.path.join(root, c)) or was_ours(c)))

    def is_tracked(self, root: str, name: str) -> bool:
        """For a file added since upkeep looked, search git's index, where a name follows its length."""
        import mmap

        git_dir = self.place.git_dir if root == self.place.root else self.place.common_dir
        entry = len(name).to_bytes(2) + name.encode() + b"\0"
        with suppress(OSError, ValueError), open(os.path.join(git_dir, "index"), "rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            with content:
                return name in self.tracked or content.find(entry) >= 0
        return name in self.tracked


def is_ours(path: str) -> bool:
    """True for a file that we wrote, however an editor saved it since, and for a missing or emptied one."""
    head = _head(path)
    return head is not None and (not head or _is_marked(head))


def has_mark(path: str) -> bool:
    return _is_marked(_head(path) or b"")


def _is_marked(head: bytes) -> bool:
    before, mark, _ = head.replace(b"\xc2\xa0", b" ").replace(b"\xa0", b" ").partition(MARK.encode())
    return bool(mark) and before.rstrip(b" \t")[-1:] in b"\r\n"


def _head(path: str) -> bytes | None:
    """Its first bytes in any encoding, without a byte order mark. None for a link, a folder or a huge file."""
    if os.path.islink(path) or os.path.isdir(path):
        return None
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > LARGEST_VIEW:
                return None
            head = file.read(_HEAD).replace(b"\0", b"")
    except (FileNotFoundError, NotADirectoryError):
        return b""
    return head.removeprefix(b"\x84\x31\x95\x33").lstrip(b" \t\r\n\xef\xbb\xbf\xff\xfe")
