"""Looking at what else is in the worktree: which names are taken, and what git, npm and others must leave out."""

import codecs
import logging
import os
import re
import shutil
from contextlib import suppress
from itertools import count

from longmemo.core import files
from longmemo.core.errors import StoreBusyError
from longmemo.core.files import locked
from longmemo.git.command import git
from longmemo.store import generations
from longmemo.store.generations import STATE_FILE, SUMMARY_FILE, markdown_in
from longmemo.store.journal import SPOOL
from longmemo.store.store import Store
from longmemo.views import packers
from longmemo.views.layout import Layout, is_ours

_log = logging.getLogger("longmemo")
_BEGIN, _END = "# longmemo: generated files", "# longmemo: end"
_FIXES = dict.fromkeys(("pyproject.toml", "hatch.toml"), '"{}" to the `exclude` of the sdist, and to no `artifacts`,')
_FIXES["package.json"] = '"!{}" to the end of "files"'
_HARMLESS: tuple[str, ...] = (".md", ".txt", ".json", ".jsonl", ".gitkeep", ".gitignore", ".DS_Store", ".longmemo-tmp")
_HARMLESS += (".markdown", ".png", ".jpg", ".jpeg", ".gif", ".pdf", ".log", ".bak", ".swp", "~", "Thumbs.db")


def survey(store: Store) -> Layout:
    place, layout = store.place, Layout(store.place)
    if place.root is None:
        return layout
    roots = list(dict.fromkeys([place.main().root or place.root, place.root]))
    layout.first_branch = layout.first_branch or place.branch()
    names = (f"memory{'.longmemo' if n else ''}{n if n > 1 else ''}" for n in count())
    if not layout.is_saved or os.path.islink(os.path.join(roots[0], layout.folder)):
        layout.folder = next(name for name in names if _can_share(os.path.join(roots[0], name)))
    patterns = ("SESSION-STATE*.md", "MEMORY*.md", f"{layout.folder}/*.md", "*[Dd]ockerfile*", "*Containerfile")
    listed = (git(root, "ls-files", "-z", "--", *patterns) for root in roots)
    layout.tracked = sorted({name for names in listed for name in names.split("\0") if name})
    layout.save()
    exclude(store, layout)
    _move_vectors(store, layout, roots[0])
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


def _move_vectors(store: Store, layout: Layout, root: str) -> None:
    """They lie in one of two places, and nothing stays behind in the other."""
    inside, aside = os.path.join(root, layout.folder, "vectors"), store.path("vectors")
    source, target = (aside, inside) if layout.vectors == inside else (inside, aside)
    if os.path.isdir(source) and not os.path.islink(source) and not git(root, "ls-files", "--", inside):
        with suppress(StoreBusyError), locked(store.path("vectors.lock"), 0):
            if os.path.lexists(target):
                shutil.rmtree(aside)
            if os.path.isdir(source):
                shutil.move(source, target)


def exclude(store: Store, layout: Layout) -> None:
    """Keep our files out of git, by ignore files that are not the project's."""
    root, nested = store.place.main().root or "", f"{layout.folder}/.gitignore"
    rules = _rules(store, layout, root)
    _write_block(os.path.realpath(os.path.join(store.place.common_dir, "info", "exclude")), rules)
    # In our folder this one overrules the project's .gitignore, and npm heeds it whatever package.json says.
    path, prefix = os.path.join(root, nested), f"/{layout.folder}/"
    is_free = not (layout.is_tracked(root, nested) or layout.is_stashed(root, nested) or os.path.islink(path))
    if is_free and files.read_text(path)[: len(_BEGIN)] in ("", _BEGIN) and not os.path.isfile(os.path.dirname(path)):
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)  # A topic's file name is somebody's words.
        _write_block(path, ["/.gitignore", *(rule.replace(prefix, "/", 1) for rule in rules if prefix in rule)])


def protect(store: Store, layout: Layout) -> None:
    """Keep our files out of packages and images. This changes the project's own files, so only a person asks for it."""
    root = store.place.root or ""
    listed = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", "*.dockerignore")
    names = packers.container_ignores(packers.container_files(root, listed.split("\0")))
    # Docker's are made ahead of any Dockerfile, since its context takes in the store. An .npmignore of ours would
    # put the project's .gitignore out of force.
    rules = _rules(store, layout, root)
    wanted = {".gitignore": rules} | ({".npmignore": rules} if os.path.exists(f"{root}/.npmignore") else {})
    wanted |= {name: [*rules, "/.git/longmemo/"] for name in names}
    changed = []
    for path, (name, lines) in {os.path.realpath(f"{root}/{each[0]}"): each for each in wanted.items()}.items():
        if layout.is_stashed(root, name):
            _log.warning("%s is in a stash. Pop or drop that, then run `longmemo init` again.", name)
        elif os.path.isabs(store.place.relative(path)) or os.path.isdir(path) or "\0" in files.read_text(path):
            _log.warning("%s is not a UTF-8 file in this project. Mend that, then run `longmemo init` again.", name)
        elif _write_block(path, lines):
            changed.append(name)
    if changed:
        _log.warning("Wrote lines to %s that keep memory out of packages and images. Commit them.", ", ".join(changed))
    for name in (STATE_FILE, SUMMARY_FILE):
        shown = os.path.relpath(layout.view(root, name), root)
        if (packer := layout.packer_of(root, shown)) in _FIXES:
            fix = _FIXES[packer].format(shown)
            _log.warning("%s shows no memory, since it would be shipped. Add %s in %s.", shown, fix, packer)


def _rules(store: Store, layout: Layout, root: str) -> list[str]:
    """They spare the files that are somebody else's."""
    rows = generations.views(store.local.db, store.place.main().worktree)
    names = (STATE_FILE, SUMMARY_FILE, *markdown_in(root, layout.folder))
    strangers = (name for name in names if not (name in rows and rows[name].page))
    theirs = [name for name in strangers if layout.pattern_of(name) and not is_ours(os.path.join(root, name))]
    # At the root a rule is left out. An exception would also lay bare the view of that name in a teammate's clone.
    rules = [f"/{pattern}" for pattern in layout.patterns if "/" in pattern or pattern not in theirs]
    rules += [f"/{SPOOL}/", f"**/.*{files.TEMPORARY}"]
    return rules + ["!/" + re.sub(r"[\\*?\[]", r"\\\g<0>", name) for name in theirs if "/" in name]


def _write_block(path: str, rules: list[str]) -> bool:
    """True if the file changed. Its other bytes stay as they are."""
    before = files.read_bytes(path) or b""
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    head, _, rest = before.partition(_BEGIN.encode())
    tail = rest.partition(_END.encode())[2].lstrip(b"\r\n") if _END.encode() in rest else rest
    if re.search(rb"(?m)^!", tail):  # A later exception could let our files in again.
        head, tail = head + tail, b""
    if head.removeprefix(codecs.BOM_UTF8) and not head.endswith(b"\n"):
        head += newline
    after = head + newline.join(line.encode() for line in (_BEGIN, *rules, _END, "")) + tail
    if after != before:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        files.replace(path, after, mode=os.stat(path).st_mode & 0o777 if before else 0o644)
    return after != before
