"""Looking at what else is in the worktree: which names are taken, and what git should not show."""

import os
from itertools import count

from longmemo.store import files
from longmemo.store.git import git
from longmemo.store.layout import STATE_FILE, SUMMARY_FILE, Layout, is_ours
from longmemo.store.place import Place
from longmemo.store.waiting import SPOOL

_BEGIN, _END = "# longmemo: generated files", "# longmemo: end"
_HARMLESS = (".md", ".txt", ".json", ".jsonl", ".gitkeep", ".gitignore", ".DS_Store", ".longmemo-tmp")


def survey(place: Place) -> Layout:
    layout = Layout(place)
    if place.root is None:
        return layout
    roots = list(dict.fromkeys([place.main().root or place.root, place.root]))
    layout.first_branch = layout.first_branch or place.branch()
    names = (f"memory{'.longmemo' * (n > 0)}{n if n > 1 else ''}" for n in count())
    if not os.path.exists(os.path.join(place.home, "layout.json")) or os.path.islink(
        os.path.join(roots[0], layout.folder)
    ):
        layout.folder = next(name for name in names if _can_share(os.path.join(roots[0], name)))
    patterns = ("SESSION-STATE*.md", "MEMORY*.md", f"{layout.folder}/*.md")
    listed = (git(root, "ls-files", "-z", "--", *patterns) for root in roots)
    layout.tracked = sorted({name for names in listed for name in names.split("\0") if name})
    layout.save()
    _exclude(place, layout, roots[0])
    return layout


def others_files(layout: Layout, root: str) -> list[str]:
    """The Markdown files, in or near the places of our views, that are somebody else's."""
    inside = [f"{layout.folder}/{name}" for name in files.names_in(os.path.join(root, layout.folder))]
    names = [name for name in (STATE_FILE, SUMMARY_FILE, *inside) if name.endswith(".md")]
    return [name for name in names if not is_ours(os.path.join(root, name))]


def _can_share(folder: str) -> bool:
    """True unless the folder is a link, a file, or holds source code."""
    if not os.path.lexists(folder):
        return True
    if os.path.islink(folder) or not os.path.isdir(folder):
        return False
    for parent, folders, names in os.walk(folder):
        if parent == folder and os.path.islink(vectors := os.path.join(folder, "vectors")):
            return False
        if parent == folder and any(name.endswith(".lance") for name in files.names_in(vectors)):
            folders.remove("vectors")
        if not all(name.endswith(_HARMLESS) for name in names):
            return False
    return True


def _exclude(place: Place, layout: Layout, root: str) -> None:
    day = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
    inside = ("vectors/", "lessons.md", f"{day}.md", "*.longmemo*.md")
    rules = [f"/{STATE_FILE}", f"/{SUMMARY_FILE}", "/*.longmemo*.md", ".*.longmemo-tmp", f"/{SPOOL}/"]
    rules += [f"/{layout.folder}/{name}" for name in inside]
    could_match = (STATE_FILE, SUMMARY_FILE, f"{layout.folder}/lessons.md")
    theirs = [name for name in others_files(layout, root) if name in could_match or _is_day(name)]
    block = "\n".join([_BEGIN, *rules, *(f"!/{name}" for name in theirs), _END, ""]).encode()

    path = os.path.join(place.common_dir, "info", "exclude")
    before = files.read_bytes(path) or b""
    head, found, rest = before.partition(_BEGIN.encode())
    tail = rest.partition(_END.encode())[2].lstrip(b"\r\n") if _END.encode() in rest else rest * bool(found)
    after = head + b"\n" * (head != b"" and not head.endswith(b"\n")) + block + tail
    if after != before:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.replace(os.path.realpath(path), after, mode=0o644)


def _is_day(name: str) -> bool:
    stem = os.path.basename(name).removesuffix(".md")
    return len(stem) == 10 and stem.replace("-", "").isdigit()
