"""What a store keeps in the user's data folder, where it outlives the clone."""

import json
import os
import re
from contextlib import suppress
from typing import NamedTuple

from longmemo.core import files
from longmemo.core.events import digest
from longmemo.core.files import locked
from longmemo.core.place import Place, global_place

BACKUPS = "backups"

_LABEL, _ID = "clone.json", "clone.id"
_ROOT, _REMOTE = "root:", "remote:"
_URL = re.compile(r"^\s*url\s*=\s*\"?(?:\w[\w+]*://)?(?:[^/\n]*@)?(.+?)(?:\.git)?/*\"?\s*$", re.MULTILINE)


class Label(NamedTuple):
    path: str  # Where the clone was last seen.
    keys: list[str]  # Every root commit and remote address that it has had.


def own(place: Place) -> str:
    """This store's folder, made if need be. Raises OSError where it cannot be."""
    folder = of_store(place.home)
    os.makedirs(folder, 0o700, exist_ok=True)
    saved = label_of(folder)
    if (current := _label(place, saved.keys)) != saved:
        files.replace(os.path.join(folder, _LABEL), json.dumps(current._asdict()).encode(), durable=True)
    return folder


def of_store(home: str) -> str:
    return os.path.join(_clones(), _name(home))


def of_project(place: Place) -> list[str]:
    """The folders of this project's clones, whether or not they still exist. This store's is among them, once made."""
    labels = {name: label_of(os.path.join(_clones(), name)) for name in files.names_in(_clones())}
    mine = None
    with suppress(OSError):  # Only looking must draw no name.
        mine = _name(place.home) if os.path.exists(os.path.join(place.home, _ID)) else None
    here = _label(place, labels[mine].keys if mine in labels else [])

    def is_kin(other: Label) -> bool:
        # With no commit and no remote, a project is known only by where it lies.
        return bool({*here.keys} & {*other.keys}) if here.keys and other.keys else here.path == other.path

    return [os.path.join(_clones(), name) for name, label in labels.items() if name == mine or is_kin(label)]


def label_of(folder: str) -> Label:
    with suppress(OSError, ValueError):
        match json.loads(files.read_text(os.path.join(folder, _LABEL))):
            case {"path": str(path), "keys": list(keys)}:
                return Label(path, [*map(str, keys)])
    return Label("", [])


def _clones() -> str:
    return os.path.join(os.path.dirname(global_place().git_dir), "clones")


def _name(home: str) -> str:
    """A move keeps the inode and a copy does not. A new clone may get a deleted one's, but not its random part."""
    path = os.path.join(home, _ID)
    with locked(f"{path}.lock", patience=5):
        if not re.fullmatch("[0-9a-f]{16}", drawn := files.read_text(path)):
            drawn = os.urandom(8).hex()
            files.replace(path, drawn.encode(), durable=True)
    return f"{drawn}-{os.stat(home).st_ino:x}"


def _label(place: Place, known: list[str]) -> Label:
    sections = re.split(r"(?m)^\s*\[", files.read_text(os.path.join(place.common_dir, "config")))
    urls = [url for section in sections if section.startswith("remote") for url in _URL.findall(section)]
    # Hashed, since an address can hold a token. The ssh and https spellings come out alike.
    keys = {*known, *(_REMOTE + digest(re.sub(r":(\d+/)?", "/", url.lower())) for url in urls)}
    is_shallow = os.path.exists(os.path.join(place.common_dir, "shallow"))
    if place.root and not is_shallow and not any(key.startswith(_ROOT) for key in keys):
        from longmemo.git.command import (
            GitError,
            offline,  # A hook seldom comes here.
        )

        with suppress(GitError):  # There is no commit yet.
            roots = offline(place.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
            keys |= {_ROOT + commit for commit in roots.split()}
    return Label(place.main().root or place.common_dir, sorted(keys))
