"""What a project ships holds no memory, and a stash comes back whatever LongMemo did meanwhile."""

import json
import shutil
import subprocess
import tarfile
from datetime import date

import pathspec
import pytest
from hatchling.builders.sdist import SdistBuilder
from repos import Repo

from longmemo import LongMemo
from longmemo.core.place import find_place
from longmemo.store.journal import put_waiting, spooled_paths
from longmemo.store.store import Store
from longmemo.vectors.table import VectorTable
from longmemo.views.layout import Layout

PACKAGE = {"name": "app", "version": "1.0.0"}
PYPROJECT = '[build-system]\nbuild-backend = "hatchling.build"\n[project]\nname = "app"\nversion = "1"\n'
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")


def npm(repo):
    command = [shutil.which("npm"), "pack", "--dry-run", "--json", "--offline", "--no-update-notifier"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, check=True)
    return [file["path"] for file in json.loads(done.stdout)[0]["files"]]


def sdist(repo):
    (path,) = SdistBuilder(str(repo.root)).build(directory=str(repo.root.parent / "built"))
    with tarfile.open(path) as archive:
        return [name for member in archive.getnames() if (name := member.partition("/")[2]) != "PKG-INFO"]


def docker(repo, ignore=".dockerignore"):
    """Our lines mean the same to Docker as to git."""
    lines = (repo.root / ignore).read_text("utf-8-sig").splitlines()
    return list(pathspec.GitIgnoreSpec.from_lines(lines).match_tree_files(repo.root, negate=True))


def leaks(repo, pack):
    names = pack(repo)
    assert "README.md" in names
    return [name for name in names if "vectors" in name or b"quokka" in (repo.root / name).read_bytes().lower()]


def vectors(repo):
    return VectorTable(Layout(find_place(str(repo.root))).vectors, "model", 2)


def fill(repo):
    for kind in ("fact", "lesson", "preference"):
        repo.memory.remember(f"Mr Quokka of Leeds has a {kind}", kind, privacy="private", tags=["quokka", "leeds"])
    repo.memory.index()
    vectors(repo).reset()


def project(tmp_path, files):
    (repo := Repo(tmp_path / "app")).root.mkdir(parents=True)
    repo.git("init", "-q")
    repo.commit({"README.md": "A project\n", **files})
    LongMemo.init(repo.root).close()
    fill(repo)
    return repo


@pytest.mark.parametrize("pack", [pytest.param(npm, marks=needs_npm), sdist, docker])
def test_after_init_nothing_ships_even_by_a_manifest_that_came_later(repo, pack):
    fill(repo)
    repo.write({"package.json": json.dumps(PACKAGE), "pyproject.toml": PYPROJECT, "Dockerfile": "COPY . .\n"})
    repo.write({".longmemo-spool/waiting": "Quokka", "MEMORY.longmemo.md": "Quokka"})
    assert leaks(repo, pack) == []
    repo.memory.index()
    assert all("Quokka" in repo.read(name) for name in ("SESSION-STATE.md", "MEMORY.md", "memory/lessons.md"))


@pytest.mark.parametrize(
    ("pack", "files"),
    [
        *(
            pytest.param(npm, {"package.json": json.dumps(PACKAGE | {"files": chosen})}, marks=needs_npm)
            for chosen in (["*.md"], ["**/*"], ["./*.{js,md}", "memory", "memory/lessons.md"])
        ),
        pytest.param(npm, {"package.json": json.dumps(PACKAGE), ".npmignore": "tests\n"}, marks=needs_npm),
        (sdist, {"pyproject.toml": PYPROJECT + "[tool.hatch.build]\nignore-vcs = true\n"}),
        (sdist, {"pyproject.toml": PYPROJECT + '[tool.hatch.build.targets.sdist]\nartifacts = ["*.md"]\n'}),
        (sdist, {"pyproject.toml": PYPROJECT, ".gitignore": "app\n"}),
        (sdist, {"pyproject.toml": PYPROJECT, "memory/pool.c": "", "SESSION-STATE.md": "Ours\n"}),
        (lambda repo: docker(repo, "ops/web.Dockerfile.dockerignore"), {"ops/web.Dockerfile.dockerignore": "x\n"}),
    ],
)
def test_no_setting_of_the_project_ships_memory(tmp_path, pack, files):
    repo = project(tmp_path, files)
    assert leaks(repo, pack) == []
    assert len(repo.texts()) == 3


@needs_npm
@pytest.mark.thorough
def test_a_view_that_package_json_forces_in_is_blank_until_it_is_left_out(tmp_path):
    repo = project(tmp_path, {"package.json": json.dumps(PACKAGE | {"files": ["*.md"]})})
    assert "package.json would ship MEMORY.md" in repo.read("MEMORY.md")
    assert "Quokka" in repo.read("memory/lessons.md")
    assert 'Add "!MEMORY.md" to the end of "files"' in repo.longmemo("init").stderr
    repo.write({"package.json": json.dumps(PACKAGE | {"files": ["*.md", "!MEMORY.md", "!SESSION-STATE.md"]})})
    repo.memory.recall("anything")
    assert "Quokka" in repo.read("MEMORY.md")
    assert leaks(repo, npm) == []


def test_on_a_branch_without_the_lines_a_hook_empties_the_views_and_changes_no_tracked_file(tmp_path):
    repo = project(tmp_path, {"pyproject.toml": PYPROJECT, ".gitignore": "*.pyc\n"})
    repo.git("branch", "old")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Add memory")
    pages = sorted(repo.root.rglob("*.md"))
    repo.git("switch", "-q", "old")
    assert "Quokka" in repo.prompt("What does Mr Quokka of Leeds have?")
    assert leaks(repo, sdist) == []
    assert repo.git("status", "--porcelain") == ""

    repo.git("switch", "-q", "main")
    assert len(repo.texts()) == 3
    assert sorted(repo.root.rglob("*.md")) == pages
    assert "Quokka" in repo.read("MEMORY.md")
    assert (repo.root / "memory/vectors/stamp.json").exists()
    assert not (repo.store / "vectors").exists()


def test_a_linked_worktree_without_the_lines_shows_no_memory(tmp_path):
    repo = project(tmp_path, {"pyproject.toml": PYPROJECT})
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    (linked := Repo(tmp_path / "linked")).memory.remember("Quokka is the landlord")
    assert leaks(linked, sdist) == []
    LongMemo.init(linked.root).close()
    assert "Quokka" in linked.read("SESSION-STATE.md")
    assert leaks(linked, sdist) == []


def test_init_says_what_it_wrote_and_keeps_the_other_bytes(repo):
    (repo.root / ".npmignore").write_bytes(before := b"\xef\xbb\xbftests\r\ndocs")
    repo.write({".gitignore": repo.read(".gitignore") + "!*.md\n"})
    assert "to .gitignore, .npmignore that" in repo.longmemo("init").stderr
    after = (repo.root / ".npmignore").read_bytes()
    assert after.startswith(before + b"\r\n")
    assert after.count(b"\n") == after.count(b"\r\n")
    assert repo.read(".gitignore").startswith("!*.md\n")
    assert "ignore" not in repo.longmemo("init").stderr
    assert (repo.root / ".npmignore").read_bytes() == after


def test_init_writes_through_no_link_that_leaves_the_project(repo, tmp_path):
    (outside := tmp_path / "outside").write_text("Mine\n")
    (repo.root / ".npmignore").symlink_to(outside)
    assert ".npmignore is not a UTF-8 file in this project" in repo.longmemo("init").stderr
    assert outside.read_text() == "Mine\n"


def test_files_of_the_users_own_are_not_ignored(tmp_path):
    theirs = dict.fromkeys(("MEMORY.md", "memory/lessons.md", "memory/2024-03-05.md", "memory/a.md"), "Ours\n")
    repo = project(tmp_path, {"pyproject.toml": PYPROJECT, **theirs})
    assert theirs.keys() <= {*sdist(repo)} & {*docker(repo)}
    assert leaks(repo, sdist) == []
    assert "Quokka" in repo.read("memory/lessons.longmemo.md")
    repo.write({"memory/2024-03-06.md": "Later\n"})
    repo.memory.list()
    assert "memory/2024-03-06.md" in repo.git("status", "--porcelain", "-uall")


@pytest.mark.parametrize("flag", ["--all", "--include-untracked"])
@pytest.mark.parametrize("files", [{}, {"pyproject.toml": PYPROJECT}], ids=["plain", "packaged"])
@pytest.mark.thorough
def test_a_stash_pops_whatever_ran_in_between(tmp_path, flag, files):
    repo = project(tmp_path, files)
    pages = sorted(repo.root.rglob("*.md"))
    for depth in (1, 2):
        repo.write({f"draft{depth}.txt": "Work\n"})
        repo.git("stash", "-q", flag)
        repo.prompt(f"Remember: the gate of yard {depth} sticks")
        LongMemo.init(repo.root).close()
        repo.memory.remember(f"Oil hinge number {depth}", "lesson")
        repo.memory.index()
        vectors(repo).reset()
    for depth in (2, 1):
        repo.git("stash", "pop", "-q")
        assert repo.read(f"draft{depth}.txt") == "Work\n"
        repo.memory.list()
    assert len(repo.texts()) == 7
    repo.memory.index()
    for name in ("SESSION-STATE.md", "memory/lessons.md", f"memory/{date.today()}.md"):
        assert "Oil hinge number 2" in repo.read(name)
    assert {*pages} <= {*repo.root.rglob("*.md")}
    assert list(repo.root.rglob("*.longmemo*.md")) == []
    assert not (repo.store / "vectors").exists()


def test_while_a_stash_holds_a_view_it_stands_aside_and_can_be_edited(repo):
    repo.memory.remember("Use pnpm", "decision")
    repo.git("stash", "-q", "--all")
    repo.memory.state(task="Round the refunds")
    assert "Round the refunds" in repo.read("SESSION-STATE.longmemo.md")
    repo.write({"MEMORY.longmemo.md": repo.read("MEMORY.longmemo.md") + "- Bins go out on Tuesday\n"})
    repo.git("stash", "drop", "-q")
    repo.memory.index()
    assert "Round the refunds" in repo.read("SESSION-STATE.md")
    assert "Bins go out on Tuesday" in repo.read("MEMORY.md")
    assert list(repo.root.glob("*.longmemo.md")) == []


def test_a_stash_pops_over_a_spool(repo):
    (repo.store / "waiting").write_text("A file here leaves only the spool to write to\n")
    place, event = find_place(str(repo.root)), Store.open(str(repo.root)).event("note", "repo", "personal")
    put_waiting(place, [event])
    repo.git("stash", "-q", "--all")
    put_waiting(place, [event])
    repo.git("stash", "pop", "-q")
    assert len(spooled_paths(place)) == 2
