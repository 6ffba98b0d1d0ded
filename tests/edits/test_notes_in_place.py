"""Markdown that is somebody else's is indexed where it lies, followed, and taken over only on request."""

import pytest
from editor import events, kinds, without
from repos import Repo

from longmemo import LongMemo

THEIRS = {
    "MEMORY.md": "# Memory\n\n## Preferences\n- Short answers\n\n## Billing\nThe walrus cluster\nis ours.\n",
    "memory/2024-03-05.md": "# 2024-03-05\n- Moved the servers\n\n## 决策\n- 数据库用 PostgreSQL\n",
    "memory/release.md": "# Release\n\n1. Tag it\n2. Push it\n   - with --tags\n",
    "memory/lessons.md": "- Mind the gap\n",
}
RELEASE = "Release:\n1. Tag it\n2. Push it\n   - with --tags"
INDEXED = {
    "Short answers": "preference",
    "Billing: The walrus cluster is ours.": "fact",
    "Moved the servers": "episode",
    "数据库用 PostgreSQL": "decision",
    RELEASE: "procedure",
    "Mind the gap": "lesson",
}


@pytest.fixture
def old(tmp_path):
    repo = Repo(tmp_path)
    repo.write(THEIRS)
    LongMemo.init(repo.root).close()
    yield repo
    repo.close()


def test_existing_files_are_indexed_by_type_and_stay_as_they_are(old):
    assert kinds(old) == INDEXED
    assert old.texts(type="episodic", until="2024-03-06") == ["Moved the servers"]
    assert old.memory.recall("billing")[0].source == "MEMORY.md"
    assert {memory.privacy for memory in old.memory.list()} == {"personal"}
    assert {name: old.read(name) for name in THEIRS} == THEIRS
    assert not list(old.root.glob("memory/2024*.longmemo.md"))


def test_a_new_kind_survives_indexing_and_changes_to_the_file(old):
    (hit,) = old.memory.recall("walrus")
    old.longmemo("review", "--edit", hit.id, "--kind", "procedural")
    old.write({"MEMORY.md": THEIRS["MEMORY.md"] + "\nAnother paragraph\n"})
    old.memory.index(rebuild=True)
    assert kinds(old) == INDEXED | {hit.text: "procedure", "Billing: Another paragraph": "fact"}
    old.write({"MEMORY.md": old.read("MEMORY.md").replace("ours", "theirs")})
    assert kinds(old)["Billing: The walrus cluster is theirs."] == "procedure"
    assert hit.text not in kinds(old)
    assert "Unknown kind" in old.longmemo("review", "--edit", hit.id, "--kind", "idea", exit_code=2).stderr


def test_a_dropped_file_is_followed_as_it_changes(repo):
    first = "---\nname: db\ntype: lesson\n---\n- The pool holds 20 connections\n- Vacuum on Sundays\n"
    repo.write({"memory/topics/db.md": first})
    assert "20 connections" in repo.prompt("how many connections does the pool hold?")
    assert "memory/topics/db.md" in repo.git("status", "--porcelain", "-uall")
    for text in (without(first, "Vacuum").replace("20", "40"), first) * 2:
        repo.write({"memory/topics/db.md": text})
        assert kinds(repo) == {line[2:]: "lesson" for line in text.splitlines() if line.startswith("- ")}
    before = events(repo)
    (repo.root / "memory/topics/db.md").rename(repo.root / "memory/database.md")
    assert events(repo) == before
    (repo.root / "memory/database.md").write_bytes(first.replace("\n", "\r\n").encode("utf-16"))
    assert events(repo) == before


@pytest.mark.parametrize("purge", [False, True])
def test_a_forgotten_line_stays_forgotten(old, purge):
    old.memory.forget(old.memory.recall("walrus")[0].id, purge=purge)
    (old.root / "MEMORY.md").rename(old.root / "memory/moved.md")
    old.memory.index(rebuild=True)
    assert old.memory.recall("walrus") == []
    assert "Short answers" in kinds(old)


def test_git_forgets_nothing_but_an_edit_to_a_tracked_file_counts(repo):
    repo.commit({"memory/notes.md": "- Alpha one\n- Beta two\n"})
    repo.git("switch", "-qc", "side")
    repo.commit({"memory/notes.md": "- Alpha one\n- Beta two\n- Gamma three\n"})
    assert len(kinds(repo)) == 3
    repo.git("switch", "-q", "main")
    repo.write({"memory/notes.md": "- Alpha one\n- Delta four\n"})
    expected = {"Alpha one", "Gamma three", "Delta four"}
    assert set(kinds(repo)) == expected
    repo.git("stash", "-q")
    assert set(kinds(repo)) == expected | {"Beta two"}
    repo.commit({"memory/notes.md": "- Alpha one\n- Epsilon five\n"})
    with pytest.raises(AssertionError):
        repo.git("merge", "side")
    assert "<<<<<<<" in repo.read("memory/notes.md")
    assert set(kinds(repo)) == expected | {"Beta two", "Epsilon five"}


def test_a_stashed_file_finds_its_place_free(old):
    old.commit({"README.md": "A project\n"})
    old.git("stash", "-q", "--include-untracked")
    old.memory.index()
    assert kinds(old) == INDEXED
    old.git("stash", "pop", "-q")
    assert kinds(old) == INDEXED
    assert {name: old.read(name) for name in THEIRS} == THEIRS


def test_a_binary_file_is_reported_once_and_fails_nothing(repo):
    (repo.root / "memory/photo.md").write_bytes(bytes(range(256)) * 3)
    assert kinds(repo) == kinds(repo) == {}
    assert (repo.store / "troubles.log").read_text("utf-8").count("memory/photo.md: It was not indexed") == 1


def test_organize_takes_over_only_when_asked_and_keeps_the_originals(old):
    old.git("add", "MEMORY.md")
    old.git("commit", "-qm", "Track the memory")
    before = events(old)
    preview = old.json("organize", "--dry-run")["files"]
    assert [(move["path"], move["tracked"]) for move in preview][:2] == [
        ("MEMORY.md", True),
        ("memory/2024-03-05.md", False),
    ]
    assert preview[1]["memories"] == {"episodic": 1, "procedural": 0, "semantic": 1}
    assert not (old.root / "memory/legacy").exists()

    assert old.memory.organize()["files"] == preview
    assert {name: old.read(f"memory/legacy/{name.rpartition('/')[2]}") for name in THEIRS} == THEIRS
    assert "Short answers <!--" in old.read("MEMORY.md")
    assert "Mind the gap <!--" in old.read("memory/lessons.md")
    assert "Moved the servers <!--" in old.read("memory/2024-03-05.md")
    assert not list(old.root.rglob("*.longmemo.md"))
    assert events(old) == before
    assert old.memory.organize()["files"] == []


def test_a_summarys_own_title_is_no_tag(repo):
    repo.write({"memory/old.md": "# MEMORY.md - Long-Term Memory\n\n## Atlas\n\n- It is the billing rewrite\n"})
    assert [memory.tags for memory in repo.memory.list()] == [("Atlas",)]


def test_a_line_keeps_the_subject_that_its_heading_gives_it(repo):
    text = "# Notes\n## Kafka\n- Runs on 3 nodes\n- Kafka is ours\n## Redis rules\n- Runs on 3 nodes\n"
    repo.write({"memory/infra.md": text + "## 生产环境\n### 数据库\n- 不能清空\n## Key decisions\n- Ship weekly\n"})
    assert set(kinds(repo)) == {
        "Kafka: Runs on 3 nodes",
        "Kafka is ours",
        "Redis rules: Runs on 3 nodes",
        "生产环境 › 数据库: 不能清空",
        "Ship weekly",
    }


@pytest.mark.parametrize("purge", [False, True])
def test_a_new_heading_rewords_its_lines_and_revives_none(repo, purge):
    text = "## Staging\n- Safe to wipe\n- The walrus key is under the mat\n"
    repo.commit({"memory/infra.md": text})
    repo.memory.forget(repo.memory.recall("walrus")[0].id, purge=purge)
    for heading in ("Sandbox", "Playground", "Staging"):
        repo.commit({"memory/infra.md": text.replace("Staging", heading)})
        assert [(each.text, each.tags) for each in repo.memory.list()] == [(f"{heading}: Safe to wipe", (heading,))]
    repo.write({"memory/infra.md": text.replace("Staging", "Sandbox")})
    repo.texts()
    (repo.root / "memory/infra.md").rename(repo.root / "memory/moved.md")
    assert repo.texts() == ["Sandbox: Safe to wipe"]


def test_a_correction_outlasts_a_new_heading(repo):
    repo.write({"memory/infra.md": "## Staging\n- The owner is the web team\n"})
    repo.memory.edit(repo.memory.list()[0].id, "Staging belongs to the data team")
    for heading in ("Sandbox", "Staging"):
        repo.write({"memory/infra.md": f"## {heading}\n- The owner is the web team\n"})
        assert repo.texts() == ["Staging belongs to the data team"]


def test_a_shared_heading_makes_no_line_an_edit_of_another(repo):
    for line in ("Runs on spot machines", "Uses Helm"):
        repo.write({"memory/infra.md": f"## Kubernetes cluster in the Frankfurt region\n- {line}\n"})
        assert len(repo.texts()) == 1
    assert "supersede" not in events(repo)


def test_a_heading_with_nothing_under_it_is_a_memory_if_it_says_something(repo):
    headings = "## Fixed the OAuth redirect bug\n\n## Open questions\n## 修好了登录页的跳转\n"
    repo.write({"memory/2024-03-05.md": f"# Daily log 2024-03-05\n{headings}"})
    assert kinds(repo) == {"Fixed the OAuth redirect bug": "episode", "修好了登录页的跳转": "episode"}


def test_undoing_an_edit_to_a_tracked_file_counts_and_stashing_it_does_not(repo):
    old, new = "Orders live in CockroachDB", "Orders live in TiDB"
    repo.commit({"memory/notes.md": f"- {old}\n"})
    for text in (old, new, old, new):
        repo.write({"memory/notes.md": f"- {text}\n"})
        assert repo.texts() == [text]
    for command in (["stash"], ["stash", "pop"]):
        repo.git(*command, "-q")
        assert repo.texts() == [new]
