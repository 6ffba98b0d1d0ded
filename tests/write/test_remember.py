import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from repos import Repo

from longmemo import LongMemo, LongMemoError, UsageError
from longmemo.core.memory import KINDS


def notes(repo):
    listed = subprocess.run(["git", "grep", "-h", "", "refs/notes/longmemo"], cwd=repo.root, capture_output=True)
    return [json.loads(line) for line in listed.stdout.splitlines()]


def test_remember_prints_the_memory_with_its_defaults(repo):
    printed = repo.json("remember", "Staging runs on Fridays")
    expected = {"text": "Staging runs on Fridays", "kind": "fact", "importance": 0.5, "privacy": "personal"}
    expected |= {"scope": "repo", "branch": "main", "files": [], "stale": False, "session": None, "source": None}
    assert printed.items() >= expected.items()
    assert printed["commit"] == repo.git("rev-parse", "HEAD")
    assert printed["author"] == "Tester"
    assert repo.json("show", printed["id"][:6]) == printed


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_searchable_and_in_the_state_file_once_acknowledged(repo, kind):
    memory = repo.memory.remember("The pelican queue drains nightly", kind)
    assert "pelican" in repo.read("SESSION-STATE.md")
    assert [hit.id for hit in repo.memory.recall("pelican")] == [memory.id]
    assert "pelican" in repo.read(f"memory/{date.today()}.md")
    assert bool(notes(repo)) == (kind in ("decision", "constraint", "lesson", "procedure"))


def test_the_newest_write_shows_in_a_full_state_file(repo):
    for number in range(12):
        repo.memory.remember(f"Decision number {number}", "decision")
    repo.memory.remember("An old and minor choice", "decision", at="2019-01-01", importance=0.1)
    assert "An old and minor choice" in repo.read("SESSION-STATE.md")


def test_a_preference_weighs_point_nine_and_a_deadline_gets_its_date(repo):
    assert repo.memory.remember("I prefer tabs", "preference").importance == 0.9
    assert repo.memory.remember("Ship the beta by next Friday", "deadline", at="2026-03-02").due == "2026-03-13"
    repo.prompt("The report is due tomorrow")
    assert f"due {date.today() + timedelta(1)}" in repo.read("SESSION-STATE.md")


def test_rewording_a_deadline_keeps_its_date(repo):
    deadline = repo.memory.remember("Release is due tomorrow", "deadline", at="2026-03-02")
    assert repo.memory.edit(deadline.id, "The release is due tomorrow").due == "2026-03-03"


def test_a_shared_memory_names_no_path_outside_the_repository(repo, tmp_path):
    assert repo.memory.remember("Mind the other one", "lesson", files=str(tmp_path / "a.py")).files == ("a.py",)


def test_a_correction_goes_to_the_state_file_and_the_lessons(repo):
    repo.prompt("No, that's wrong: a Dockerfile needs a .dockerignore")
    assert ".dockerignore" in repo.read("SESSION-STATE.md")
    repo.memory.index()
    assert ".dockerignore" in repo.read("memory/lessons.md")


def test_saying_it_again_reinforces_instead_of_doubling(repo):
    first = repo.memory.remember("Use pnpm", "decision")
    again = repo.memory.remember("use  PNPM.", "decision")
    assert (again.id, again.repeats) == (first.id, 1)
    assert [event.get("text") for event in notes(repo) if event["type"] == "reinforce"] == [None]


def test_a_repetition_with_new_details_keeps_the_old_and_the_new(repo):
    repo.memory.remember("Use pnpm", "decision", why="It is fast")
    repo.memory.remember("Use pnpm", "decision", files="package.json")
    (memory,) = repo.memory.list()
    assert (memory.why, memory.files) == ("It is fast", ("package.json",))


def test_a_repetition_never_crosses_scope_or_privacy(repo):
    ways = [{}, {"scope": "user:ann"}, {"privacy": "private"}]
    assert len({repo.memory.remember("Use pnpm", "decision", **way).id for way in ways}) == 3


def test_a_successor_ends_its_predecessor_at_its_own_start(repo):
    old = repo.memory.remember("Deploy on Heroku", "decision", at="2024-01-01")
    new = repo.memory.remember("Deploy on Render", "decision", at="2025-06-01", supersedes=old.id[:8])
    assert repo.texts() == [new.text]
    assert "Heroku" not in repo.read("SESSION-STATE.md") + repo.read("MEMORY.md")
    assert [hit.id for hit in repo.memory.recall("deploy", as_of="2025-05-31")] == [old.id]
    assert [hit.id for hit in repo.memory.recall("deploy", as_of="2025-06-01")] == [new.id]
    assert repo.memory.recall("deploy", as_of="2023-12-31") == []
    assert (repo.memory.show(old.id).until, repo.memory.show(old.id).superseded_by) == (new.at, (new.id,))


def test_two_successors_both_stand_until_one_is_picked(repo):
    old = repo.memory.remember("Deploy on Heroku", "decision")
    render, fly = (
        repo.memory.remember(f"Deploy on {host}", "decision", supersedes=old.id) for host in ("Render", "Fly")
    )
    assert repo.memory.show(render.id).conflicts == (fly.id,)
    assert len(repo.memory.status()["conflicts"]) == 1
    repo.memory.keep(fly.id)
    assert repo.texts() == [fly.text]
    assert repo.memory.status()["conflicts"] == []


def test_what_a_branch_replaced_stays_ended_under_the_branchs_new_name(repo):
    old = repo.memory.remember("Deploy on Heroku", "decision")
    repo.git("switch", "-c", "hosting")
    new = repo.memory.remember("Deploy on Render", "decision", supersedes=old.id)
    repo.git("branch", "-m", "render")
    assert repo.memory.show(old.id).superseded_by == (new.id,)


def test_a_team_event_names_only_team_ids(repo):
    mine = repo.memory.remember("I would use Vue", "decision", privacy="personal")
    repo.memory.remember("Use React", "decision", supersedes=mine.id, privacy="team")
    assert [event["text"] for event in notes(repo)] == ["Use React"]


def test_scopes_are_walls(repo):
    secret = repo.memory.remember("Ann is allergic to peanuts", scope="user:ann")
    repo.memory.state(task="Plan the peanuts menu", scope="user:ann")
    for scope in (None, "user:bob"):
        assert repo.memory.recall("peanuts", scope=scope, min_score=0) == []
        assert repo.memory.status(scope=scope)["memories"] == 0
        assert "peanuts" not in repo.memory.handoff(scope=scope)
        assert secret.id not in repo.memory.graph(scope=scope)
    with pytest.raises(LongMemoError, match="No memory"):
        repo.memory.remember("Bob likes them", scope="user:bob", supersedes=secret.id)
    assert not [page for page in repo.root.rglob("*.md") if "peanuts" in page.read_text(encoding="utf-8")]
    assert [hit.id for hit in repo.memory.recall("peanuts", scope="user:ann")] == [secret.id]


def test_the_global_store_stands_beside_the_default_scope_only(repo, tmp_path):
    (tmp_path / "nowhere").mkdir()
    saved = Repo(tmp_path / "nowhere").json("remember", "I prefer tabs", "--kind", "preference", "--global")
    assert [(hit.id, hit.memory.scope) for hit in repo.memory.recall("tabs")] == [(saved["id"], "global")]
    assert "I prefer tabs" in repo.context("claude-code/SessionStart")
    assert repo.memory.recall("tabs", scope="user:ann") == []
    assert repo.files_holding("I prefer tabs") == []
    repo.memory.forget(saved["id"])
    assert repo.texts() == []


def test_a_repositorys_secret_patterns_also_guard_the_global_store(repo):
    repo.configure({"redaction": {"patterns": [r"ACME-\d+"]}})
    saved = repo.json("remember", "Licence ACME-1", "--global")
    others = [repo.memory.remember("Key ACME-2", scope="global"), repo.memory.edit(saved["id"], "Code ACME-3")]
    assert [text.split()[1] for text in (saved["text"], *(memory.text for memory in others))] == ["[redacted]"] * 3


def test_files_are_stored_from_the_root_wherever_the_command_runs(repo):
    repo.write({"api/package.json": "{}"})
    printed = Repo(repo.root / "api").json("remember", "Charge in cents", "--file", "src/pay.js")
    assert (printed["files"], printed["package"]) == (["api/src/pay.js"], "api")


def test_secrets_and_private_spans_reach_no_file(repo):
    token = "ghp_" + "a1B2" * 9
    repo.configure({"redaction": {"patterns": [r"ACME-\d{6}"]}})
    repo.memory.remember(f"CI uses {token} <private>my diagnosis</private>", "decision", why="ACME-123456", tags=token)
    repo.memory.state(task=f"Rotate {token}")
    repo.memory.record_spending(50)
    with pytest.raises(LongMemoError):
        repo.memory.remember(f"Held {token}")
    assert [repo.files_holding(secret) for secret in (token, "my diagnosis", "ACME-123456")] == [[], [], []]


@pytest.mark.thorough
def test_racing_processes_and_threads_lose_and_double_nothing(repo):
    def by_process(number):
        return repo.json("remember", f"Process fact {number}", "--kind", "decision")["id"]

    def by_thread(number):
        return repo.memory.remember(f"Thread fact {number % 10}", "decision").id

    with ThreadPoolExecutor(8) as pool:
        results = [pool.map(by_process, range(4)), pool.map(by_thread, range(20))]
    acknowledged = {memory_id for result in results for memory_id in result}
    assert len(acknowledged) == 14
    assert {memory.id for memory in repo.memory.list()} == acknowledged
    assert sum(event["type"] == "remember" for event in notes(repo)) == 14


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"text": "  "}, "empty"),
        ({"text": "x" * 400_001}, "limit"),
        ({"kind": "wish"}, "decision"),
        ({"importance": float("nan")}, "0 to 1"),
        ({"privacy": "public"}, "team"),
        ({"scope": "team"}, "user:ID"),
        ({"at": "soonish"}, "soonish"),
        ({"supersedes": "xyz"}, "not a memory id"),
    ],
)
def test_bad_input_names_the_cause_and_stores_nothing(repo, arguments, named):
    with pytest.raises(UsageError, match=named):
        repo.memory.remember(**{"text": "Something"} | arguments)
    assert repo.texts() == []


def test_exit_codes_tell_bad_usage_from_failure(repo, tmp_path):
    assert "Unknown kind" in repo.longmemo("remember", "x", "--kind", "wish", exit_code=2).stderr
    assert "No memory has" in repo.longmemo("show", "abcdef", exit_code=1).stderr
    assert "longmemo init" in Repo(tmp_path).longmemo("list", exit_code=1).stderr


def test_chinese_and_emoji_survive_an_ascii_locale(repo, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    assert repo.json("remember", "部署用蓝绿 🚀")["text"] == "部署用蓝绿 🚀"
    assert "🚀" in repo.longmemo("recall", "蓝绿").stdout


def test_state_keeps_a_task_and_numbered_items(repo):
    repo.memory.state(task="Fix refunds", todo="Write the test")
    repo.memory.state(todo="Patch the rounding", blocker="No sandbox key")
    now = repo.json("state", "--done", "1")
    assert now["task"] == "Fix refunds"
    assert [(item["n"], item["text"]) for item in now["todos"] + now["blockers"]] == [
        (1, "Patch the rounding"),
        (2, "No sandbox key"),
    ]
    assert "Write the test" not in repo.read("SESSION-STATE.md")
    assert "2. [ ] No sandbox key" in repo.read("SESSION-STATE.md")
    with pytest.raises(UsageError, match="no item 7"):
        repo.memory.state(done=7)
    assert repo.memory.state(task="")["task"] is None


def test_list_filters_and_star_recalls_everything(repo):
    for number in range(12):
        repo.memory.remember(f"Fact {number}", at=f"2025-01-{number + 1:02}")
    lesson = repo.memory.remember("Pin the base image", "lesson")
    assert len(repo.json("recall", "*")["results"]) == 13
    assert [memory.id for memory in repo.memory.list(type="procedural")] == [lesson.id]
    assert repo.texts(kind="fact", limit=2) == ["Fact 11", "Fact 10"]
    assert repo.texts(since="2025-01-02", until="2025-01-03") == ["Fact 2", "Fact 1"]


def test_an_open_handle_sees_what_another_process_wrote(repo):
    with LongMemo.open(repo.root) as memory:
        assert memory.list() == []
        repo.longmemo("remember", "Written elsewhere")
        assert [found.text for found in memory.list()] == ["Written elsewhere"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Delete it with git branch -d", "Delete it with git branch -D"),
        ("The upload limit is 10 Mb", "The upload limit is 10 MB"),
        ("Build after cd ..", "Build after cd ."),
        ("入口是src/App.tsx", "入口是src/app.tsx"),
    ],
)
def test_case_and_dots_that_change_the_meaning_make_no_repetition(repo, one, other):
    first = repo.memory.remember(one)
    assert repo.memory.remember(other).id != first.id
    assert repo.memory.remember(one).id == first.id
    assert sorted(repo.texts()) == sorted([one, other])


def test_a_correction_of_case_alone_takes_effect(repo):
    assert (
        repo.memory.remember("CI/CD runs nightly", scope="user:a").id
        == repo.memory.remember("ci/cd runs nightly", scope="user:a").id
    )
    old = repo.memory.remember("We host on github")
    assert repo.memory.remember("We host on GitHub.").id == old.id
    new = repo.memory.remember("We host on GitHub", supersedes=[old.id])
    assert repo.texts() == ["We host on GitHub"]
    assert repo.memory.edit(new.id, "We host on GITHUB").text == "We host on GITHUB"
    assert repo.texts() == ["We host on GITHUB"]


@pytest.mark.skipif(os.name == "nt", reason="It needs a POSIX shell.")
def test_a_closed_output_costs_no_write(repo):
    command = f'"{sys.executable}" -m longmemo remember "Ship weekly" >&-'
    done = subprocess.run(command, shell=True, cwd=repo.root, capture_output=True)
    assert (done.returncode, done.stderr, repo.texts()) == (0, b"", ["Ship weekly"])
