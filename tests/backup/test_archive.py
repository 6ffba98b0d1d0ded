import gzip
import itertools
import json
from pathlib import Path

import pyrage
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import DATA
from repos import Repo

from longmemo import LongMemoError, ReadOnlyError, UsageError
from longmemo.backup.routine import keep_backup
from longmemo.core.files import locked
from longmemo.store import journal

PASSPHRASE = "correct horse 电池"
MADE_BY_AGE = DATA / "made-by-age.age"  # with --armor --passphrase
NUMBERS = itertools.count()


@pytest.fixture
def other(tmp_path):
    made = Repo.create(tmp_path / "other")
    yield made
    made.close()


def fill(memory):
    old = memory.remember("Store orders in MySQL", "decision", at="2026-01-05")
    new = memory.remember("订单改用 PostgreSQL\u2028存储", "decision", why="JSONB", supersedes=old.id, at="2026-03-01")
    memory.remember("My salary review is in May", privacy="private")
    memory.remember("Drinks oolong", "preference", scope="user:lin")
    memory.forget(memory.remember("The staging host is called tangerine").id)
    memory.state(task="Migrate the orders", todo="Copy the rows")
    return new


def view(repo):
    return repo.memory.list(), repo.memory.list(scope="user:lin"), repo.memory.state()["todos"]


def moved(source, target, tmp_path):
    path = tmp_path / "export.json"
    path.write_text(source.memory.export(), encoding="utf-8")
    return target.memory.restore(path)


def test_an_export_is_imported_whole(repo, other, tmp_path):
    new = fill(repo.memory)
    repo.longmemo("export", "--output", tmp_path / "all.json")

    assert other.memory.import_(tmp_path / "all.json")["added"] == 4
    assert view(other) == view(repo)
    assert other.memory.history(new.id) == repo.memory.history(new.id)
    assert other.memory.import_(tmp_path / "all.json")["added"] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_an_export_survives_a_json_tool_and_an_editor(repo, other, tmp_path, encoding):
    fill(repo.memory)
    respelt = json.dumps(json.loads(repo.memory.export()), indent=4, sort_keys=True, ensure_ascii=False)
    (tmp_path / "all.json").write_bytes(respelt.replace("\n", "\r\n").encode(encoding))
    other.memory.import_(tmp_path / "all.json")
    assert view(other) == view(repo)


def test_an_export_keeps_to_the_scope_that_is_named(repo):
    fill(repo.memory)
    assert "oolong" not in repo.memory.export("markdown")
    assert "PostgreSQL" in repo.memory.export("markdown")
    alone = json.loads(repo.memory.export(scope="user:lin"))
    assert ([memory["text"] for memory in alone["memories"]], len(alone["events"])) == (["Drinks oolong"], 1)


@pytest.mark.thorough
def test_an_archive_restores_and_a_bad_one_changes_nothing(repo, other, tmp_path, monkeypatch):
    fill(repo.memory)
    path, before = tmp_path / "备份.age", (other.store / "journal").read_bytes()
    with pytest.raises(UsageError, match="LONGMEMO_PASSPHRASE"):
        repo.memory.backup(path)
    monkeypatch.setenv("LONGMEMO_PASSPHRASE", PASSPHRASE)
    assert repo.json("backup", path)["memories"] == 4
    data = path.read_bytes()
    assert data.startswith(b"age-encryption.org/v1\n-> scrypt")

    with pytest.raises(LongMemoError, match="passphrase is wrong"):
        other.memory.restore(MADE_BY_AGE, passphrase="another")
    for broken in (data[:-20] + bytes([data[-20] ^ 1]) + data[-19:], data[:40], data[5:], b""):
        (tmp_path / "broken.age").write_bytes(broken)
        with pytest.raises(LongMemoError, match="damaged"):
            other.memory.restore(tmp_path / "broken.age")
    assert (other.store / "journal").read_bytes() == before

    assert other.json("restore", path) == {"added": 4, "known": 0, "purged": 0}
    assert view(other) == view(repo)
    assert "PostgreSQL" in other.read("MEMORY.md")


@pytest.mark.thorough
def test_what_the_age_program_made_is_restored(repo):
    repo.memory.restore(MADE_BY_AGE, passphrase="hörse 电池")
    assert repo.texts() == ["Use Redis on the feature", "Use Stripe"]


@pytest.mark.parametrize("cause", ["encrypted to a key", "too long"])
def test_a_sound_archive_that_cannot_be_opened_here_is_not_called_damaged(repo, tmp_path, cause):
    data = pyrage.encrypt(b"{}", [pyrage.x25519.Identity.generate().to_public()])
    if cause == "too long":
        rest = data[data.index(b"--- ") :]
        data = b"age-encryption.org/v1\n-> scrypt " + b"A" * 22 + b" 40\n" + b"A" * 43 + b"\n" + rest
    (tmp_path / "a.age").write_bytes(data)
    with pytest.raises(LongMemoError, match=f"{cause}.*`age -d`"):
        repo.memory.restore(tmp_path / "a.age", passphrase=PASSPHRASE)


def test_an_export_leaves_the_lock_to_writers_while_it_reads(repo, monkeypatch):
    for text in ("First", "Second"):
        repo.memory.remember(text)
    decode, free = journal.decode, []

    def watched(line):
        if b"Second" in line:
            with locked(str(repo.store / "journal.lock"), 0):
                free.append(True)
        return decode(line)

    monkeypatch.setattr(journal, "decode", watched)
    assert len(json.loads(repo.memory.export())["events"]) == 2
    assert free


@pytest.mark.parametrize("change", [("MySQL", "MyISAM"), ('"events"', '"gone"'), ("]}", "")])
def test_an_edited_export_is_refused_whole(repo, other, tmp_path, change):
    fill(repo.memory)
    (tmp_path / "all.json.gz").write_bytes(gzip.compress(repo.memory.export().replace(*change).encode()))
    with pytest.raises(LongMemoError, match="Nothing was changed"):
        other.memory.restore(tmp_path / "all.json.gz")
    assert other.texts() == []


def test_a_backup_replaces_no_other_file(repo):
    with pytest.raises(UsageError, match="is no backup"):
        repo.memory.backup(repo.root / "README.md", passphrase=PASSPHRASE)
    with pytest.raises(UsageError, match="does not exist"):
        repo.memory.backup(repo.root / "none/a.age", passphrase=PASSPHRASE)
    assert repo.read("README.md") == "A project\n"


@pytest.mark.parametrize("purge", [False, True])
def test_a_restore_merges_and_brings_nothing_forgotten_back(repo, tmp_path, purge):
    doomed = repo.memory.remember("The staging host is called tangerine")
    (tmp_path / "old.json").write_text(repo.memory.export(), encoding="utf-8")
    repo.memory.forget(doomed.id, purge)
    repo.memory.remember("Written since")

    assert repo.memory.restore(tmp_path / "old.json")["added"] == 0
    assert repo.texts() == ["Written since"]
    assert "tangerine" not in repo.memory.export()
    assert bool(repo.files_holding("tangerine")) != purge


@pytest.mark.parametrize("privacy", ["personal", "team"])
def test_a_restore_carries_a_purge_to_a_store_that_has_the_text(repo, other, tmp_path, privacy):
    doomed = repo.memory.remember("The staging host is called tangerine", "decision", privacy=privacy)
    moved(repo, other, tmp_path)
    kept = Path(keep_backup(other.memory._store))
    repo.memory.forget(doomed.id, purge=True)
    moved(repo, other, tmp_path)
    assert other.texts() == []
    if privacy == "team":  # The export may be a teammate's.
        assert [(each.id, *reasons) for each, reasons in other.memory.review()] == [(doomed.id, "withdrawn")]
        other.memory.forget(doomed.id)
    assert other.files_holding("tangerine") == []
    assert not any(b"tangerine" in path.read_bytes() for path in kept.parent.iterdir())


def test_a_forgotten_import_is_not_imported_again_after_a_restore(repo, other, tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"id": "a", "text": "The staging host is called tangerine"}\n')
    repo.memory.import_(tmp_path / "rows.jsonl")
    repo.memory.forget(repo.memory.list()[0].id)
    moved(repo, other, tmp_path)
    other.memory.import_(tmp_path / "rows.jsonl")
    assert other.texts() == []


def test_read_only_mode_exports_what_it_holds_and_holds_a_restore(repo, other, tmp_path):
    for each in (repo, other):
        each.memory.record_spending(50)
    with pytest.raises(ReadOnlyError):
        repo.memory.remember("Held for now")
    with pytest.raises(ReadOnlyError):
        moved(repo, other, tmp_path)
    other.configure({"costBudget": {"monthlyLimitUsd": 100}})
    assert other.texts() == ["Held for now"]


def test_the_global_store_goes_back_to_the_global_store(repo, tmp_path, monkeypatch):
    repo.memory.remember("I write in British English", "preference", scope="global")
    (tmp_path / "global.json").write_text(repo.memory.export(scope="global"), encoding="utf-8")
    monkeypatch.setenv("LONGMEMO_HOME", str(tmp_path / "new machine"))
    assert repo.texts() == []
    repo.memory.restore(tmp_path / "global.json")
    assert repo.texts(scope="global") == ["I write in British English"]


@pytest.fixture
def third(tmp_path):
    made = Repo.create(tmp_path / "third")
    yield made
    made.close()


@settings(max_examples=8)
@given(steps=st.lists(st.tuples(st.sampled_from(["new", "replace", "forget"]), st.integers(0, 9)), max_size=10))
@pytest.mark.thorough
def test_any_history_is_restored_as_it_was(repo, other, third, tmp_path, steps):
    """The stores live on from one example to the next, so all but the first restore is a merge."""
    first, second, folder = repo, other, tmp_path
    living, forgotten = [], []
    for (step, pick), number in zip(steps, NUMBERS, strict=False):
        chosen = living[pick % len(living)] if living and step != "new" else None
        if chosen and step == "forget":
            forgotten += first.memory.forget(chosen.id)
            living.remove(chosen)
        else:
            living.append(first.memory.remember(f"Version {number} here", supersedes=chosen and chosen.id))
    moved(first, second, folder)
    moved(second, third, folder)

    def seen(repo):
        histories = [[version.text for version in repo.memory.history(memory.id)] for memory in living]
        return [(memory.id, memory.conflicts) for memory in repo.memory.list()], histories

    assert seen(third) == seen(first)
    exported = third.memory.export()
    assert not any(memory.text in exported for memory in forgotten)
    before = (first.store / "journal").read_bytes()
    moved(third, first, folder)
    assert (first.store / "journal").read_bytes() == before
