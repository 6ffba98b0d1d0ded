"""Looking at what else is in the worktree: which names are taken, and what git should not show."""

import os
import re
from fnmatch import fnmatchcase
from itertools import count

from longmemo.store import files, view_rows
from longmemo.store.git import git
from longmemo.store.layout import ARCHIVE, KIND_FILES, PROJECTS, STATE_FILE, SUMMARY_FILE, TOPICS, Layout, is_ours
from longmemo.store.store import Store
from longmemo.store.waiting import SPOOL

_BEGIN, _END = "# longmemo: generated files", "# longmemo: end"
_HARMLESS: tuple[str, ...] = (".md", ".txt", ".json", ".jsonl", ".gitkeep", ".gitignore", ".DS_Store", ".longmemo-tmp")
_HARMLESS += (".markdown", ".png", ".jpg", ".jpeg", ".gif", ".pdf", ".log", ".bak", ".swp", "~", "Thumbs.db")


def survey(store: Store) -> Layout:
    place, layout = store.place, Layout(store.place)
    if place.root is None:
        return layout
    roots = list(dict.fromkeys([place.main().root or place.root, place.root]))
    layout.first_branch = layout.first_branch or place.branch()
    names = (f"memory{'.longmemo' * (n > 0)}{n if n > 1 else ''}" for n in count())
    if not layout.is_saved or os.path.islink(os.path.join(roots[0], layout.folder)):
        layout.folder = next(name for name in names if _can_share(os.path.join(roots[0], name)))
    patterns = ("SESSION-STATE*.md", "MEMORY*.md", f"{layout.folder}/*.md")
    listed = (git(root, "ls-files", "-z", "--", *patterns) for root in roots)
    layout.tracked = sorted({name for names in listed for name in names.split("\0") if name})
    layout.save()
    exclude(store, layout, roots[0])
    return layout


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


def exclude(store: Store, layout: Layout, root: str) -> None:
    place, day = store.place, "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
    views = [STATE_FILE, SUMMARY_FILE, *(f"{layout.folder}/{name}" for name in (*KIND_FILES.values(), f"{day}.md"))]
    views += [f"{layout.folder}/{name}/*.md" for name in (TOPICS, PROJECTS, ARCHIVE)]
    rules = [f"/{name}" for name in (*views, "*.longmemo*.md", f"{SPOOL}/")]
    rules += [".*.longmemo-tmp", f"/{layout.folder}/vectors/", f"/{layout.folder}/*.longmemo*.md"]
    rows = view_rows.views(store.local.db, place.main().worktree)
    names = (STATE_FILE, SUMMARY_FILE, *layout.markdown_in(root))
    strangers = (name for name in names if not (name in rows and rows[name].page))
    theirs = [n for n in strangers if any(fnmatchcase(n, v) for v in views) and not is_ours(os.path.join(root, n))]
    shown = ("!/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) for name in theirs)
    block = "\n".join([_BEGIN, *rules, *shown, _END, ""]).encode()

    path = os.path.join(place.common_dir, "info", "exclude")
    before = files.read_bytes(path) or b""
    head, found, rest = before.partition(_BEGIN.encode())
    tail = rest.partition(_END.encode())[2].lstrip(b"\r\n") if _END.encode() in rest else rest * bool(found)
    after = head + b"\n" * (head != b"" and not head.endswith(b"\n")) + block + tail
    if after != before:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.replace(os.path.realpath(path), after, mode=0o644)
