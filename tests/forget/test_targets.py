"""`forget`: by id and by filter, and what it asks first."""

import os
import subprocess
import sys

import pytest

from longmemo import LongMemoError


def test_one_id_is_forgotten_without_a_question(repo):
    found = repo.memory.remember("Deploy on Fridays", "decision")
    assert repo.longmemo("forget", found.id[:5]).stdout.startswith(f"Forgot {found.id[:8]}")
    assert repo.texts() == []
    assert "Fridays" not in repo.read("MEMORY.md") + repo.read("SESSION-STATE.md")
    assert "was forgotten" in repo.longmemo("forget", found.id, exit_code=1).stderr


@pytest.mark.parametrize("purge", [False, True])
def test_one_bad_id_changes_nothing(repo, purge):
    found = repo.memory.remember("Deploy on Fridays")
    walled = repo.memory.remember("Likes tea", scope="user:1")
    for ids, scope in (([found.id, "0" * 12], None), ([found.id, "no id"], None), ([found.id, walled.id], "repo")):
        with pytest.raises(LongMemoError, match=" id"):
            repo.memory.forget(ids, purge, scope=scope)
    assert repo.texts() == [found.text]


def test_it_reaches_the_global_store_and_works_at_the_monthly_limit(repo):
    found = [repo.memory.remember("Use tabs", scope="global"), repo.memory.remember("Deploy on Fridays")]
    repo.memory.record_spending(50)
    assert repo.memory.forget([each.id[:8] for each in found * 2]) == found
    assert repo.texts() == []


def test_a_filter_shows_what_it_would_take_and_needs_a_yes(repo):
    repo.memory.remember("Old and slight", importance=0.1, at="2020-01-01")
    repo.memory.remember("Old and weighty", importance=0.3, at="2020-01-01")
    repo.memory.remember("New and slight", importance=0.1)
    repo.memory.remember("Old, slight and walled off", importance=0.1, at="2020-01-01", scope="user:1")
    chosen = ("forget", "--below-importance", "0.3", "--older-than", "90d")

    shown = repo.longmemo(*chosen, exit_code=2).stderr
    assert "Old and slight" in shown
    assert "--yes" in shown
    assert len(repo.texts()) == 3

    assert [gone["text"] for gone in repo.json(*chosen, "--yes")["results"]] == ["Old and slight"]
    assert repo.texts() == ["New and slight", "Old and weighty"]
    assert len(repo.texts(scope="user:1")) == 1
    assert repo.json(*chosen)["results"] == []


@pytest.mark.parametrize(
    "arguments",
    [(), ("--purge",), ("--scope", ""), ("",), ("--below-importance", "nan"), ("abcd", "--older-than", "1d")],
)
def test_an_empty_or_senseless_filter_is_refused(repo, arguments):
    repo.memory.remember("Deploy on Fridays")
    repo.longmemo("forget", *arguments, "--yes", exit_code=2)
    assert len(repo.texts()) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.thorough
def test_a_purge_asks_on_a_terminal_and_needs_yes_elsewhere(repo):
    found = repo.memory.remember("Deploy on Fridays")
    repo.longmemo("forget", found.id, "--purge", exit_code=2, feed="y\n")
    for answer, left in ((b"\n", 1), (b"y\n", 0)):
        ours, theirs = os.openpty()
        os.write(ours, answer)
        command = [repo.script, "forget", found.id, "--purge"]
        subprocess.run(command, cwd=repo.root, stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL, timeout=120)
        assert b"Deploy on Fridays" in os.read(ours, 10_000)
        os.close(ours)
        os.close(theirs)
        assert len(repo.texts()) == left


def test_the_reply_that_repeated_it_is_forgotten_too(repo):
    repo.prompt("Remember that the staging host is called tangerine")
    reply = "I fixed the deploy script, and noted that the staging host is called tangerine. The tests pass now."
    repo.hook("claude-code/Stop", last_assistant_message=reply)
    assert len(repo.texts(kind="episode")) == 1
    repo.memory.forget(repo.memory.list(kind="fact")[0].id)
    assert repo.texts() == []


def test_a_hidden_global_memory_is_found_by_its_id_like_a_local_one(repo, tmp_path):
    notes = tmp_path / "notes.md"
    notes.write_text("- The wiki is on heron\n- Lunch is at noon\n", encoding="utf-8")
    repo.memory.import_(notes, scope="global")
    [lunch] = [memory for memory in repo.memory.list() if "Lunch" in memory.text]
    notes.write_text("- The wiki is on heron\n", encoding="utf-8")
    repo.memory.import_(notes, scope="global")

    assert repo.memory.show(lunch.id).tier == "hidden"
    assert repo.memory.keep(lunch.id).tier == "active"
