import json
from datetime import UTC, datetime, timedelta

import pytest
from conversations import APIS, CLIENTS, assert_valid, lines, messages, records, run
from days import lived_until

from longmemo import LongMemoError, UsageError
from longmemo.store import snapshots

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
STEPS = [("user", "Add refunds to the checkout service."), run("pytest", "passed " * 100), ("assistant", "Done.")]
CHAT = messages("openai", STEPS)


def everything_stored(repo):
    return b"".join(path.read_bytes() for path in repo.store.rglob("*") if path.is_file())


@pytest.mark.parametrize(("used", "level"), [(699, "safe"), (700, "warning"), (849, "warning"), (850, "critical")])
def test_the_levels_begin_at_70_and_85_percent(repo, used, level):
    info = {"last_token_usage": {"total_tokens": used}, "model_context_window": 1000}
    beat = repo.memory.heartbeat(lines([*records("codex", STEPS), {"type": "event_msg", "payload": {"info": info}}]))

    assert (beat["level"], beat["percent"], beat["window"]) == (level, used / 10, 1000)
    assert repo.memory.snapshots() == ([] if level == "safe" else [beat["snapshot"]])


@pytest.mark.parametrize("format", [*APIS, *CLIENTS])
def test_a_snapshot_is_a_valid_conversation_without_secrets_or_opt_outs(repo, format):
    given = {"password": "hunter2-Xy9", "command": ["mysql", "--password", "Zq8vv31x"], SECRET: {"note": SECRET}}
    steps = [
        *STEPS,
        ("user", f"Deploy it with {SECRET}"),
        ("tools", [("deploy", given, f"using {SECRET}", False)]),
        ("user", "Off the record, I am leaving for Zebra Corp."),
        run("echo Zebra", "Zebra"),
        ("user", "Fix the <private>Okapi</private> page"),
        ("assistant", "The Okapi page is fixed."),
        ("user", "Now update the changelog."),
    ]
    repo.memory.heartbeat(lines(records(format, steps) if format in CLIENTS else messages(format, steps)), 100)
    restored = repo.memory.restore_snapshot()

    assert_valid(restored["api"], restored["messages"])
    assert all(kept in json.dumps(restored) for kept in ("Add refunds", "pytest", "update the changelog"))
    assert [
        word for word in (b"a1B2c3", b"hunter2", b"Zq8vv", b"Zebra", b"Okapi") if word in everything_stored(repo)
    ] == []


@pytest.mark.thorough
def test_snapshots_are_bounded_in_number_and_size(repo, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_BYTES", 5000)
    for _ in range(2):
        repo.memory.heartbeat(CHAT, 100)
    assert len(repo.memory.snapshots()) == 1

    for turns in range(5):
        repo.memory.heartbeat(messages("openai", STEPS * (10 + turns)), 100)
    assert [one["bytes"] <= 5000 for one in repo.memory.snapshots()] == [True] * 3
    assert "Add refunds" in repo.memory.restore_snapshot()["messages"][0]["content"]

    for session in range(25):
        repo.memory.heartbeat([{"role": "user", "content": f"Task {session}", "session": str(session)}], 5)
    assert [one["session"] for one in repo.memory.snapshots()] == [str(n) for n in range(24, 4, -1)]


def test_a_snapshot_stays_in_its_scope(repo):
    repo.memory.remember("The repository's own fact")
    repo.memory.remember("Ann likes tea", scope="user:ann")
    taken = repo.memory.heartbeat(window=2, scope="user:ann")["snapshot"]

    assert repo.memory.restore_snapshot(scope="user:ann")["files"] == {"memories.md": "- Ann likes tea"}
    assert repo.memory.snapshots() == repo.memory.snapshots(scope="user:bob") == []
    with pytest.raises(LongMemoError, match="no snapshot"):
        repo.memory.restore_snapshot(taken["id"])


def test_snapshots_obey_the_pause_and_the_retention(repo):
    repo.memory.heartbeat(CHAT, 100)
    with lived_until(repo, datetime.now(UTC) + timedelta(91)):
        assert (repo.memory.snapshots(), snapshots.expire(repo.memory._store)) == ([], 1)

    repo.configure({"retention": {"promptDays": 0}})
    assert repo.memory.heartbeat(CHAT, 100)["snapshot"] is None
    repo.configure({}, trust=True)
    repo.memory.pause()
    assert repo.memory.heartbeat(CHAT, 100)["snapshot"] is None


def test_a_purge_reaches_the_snapshots(repo):
    repo.memory.heartbeat(CHAT, 100)
    chat = [*CHAT, {"role": "user", "content": "We decided to use Quokkabase for the ledger."}]
    (memory,) = repo.memory.compress(chat).memories
    repo.memory.heartbeat(chat, 100)

    repo.memory.forget(memory.id, purge=True)

    assert len(repo.memory.snapshots()) == 1
    assert b"Quokkabase" not in everything_stored(repo)


def test_the_memory_files_and_the_state_come_back(repo):
    repo.memory.state(task="Ship refunds", todo="Write the docs")
    repo.write({"memory/notes.md": f"Deploys run on Tuesdays with {SECRET}\n"})
    assert repo.json("heartbeat")["level"] == "safe"
    taken = repo.json("heartbeat", "--window", "20")["snapshot"]
    repo.memory.state(task="Something else", done=1)

    assert repo.json("snapshot", "list") == {"results": [taken]}
    repo.longmemo("snapshot", "restore", taken["id"][:8], "--output", "then", "--state")

    assert repo.read("then/memory/notes.md") == "Deploys run on Tuesdays with [redacted]\n"
    assert "Ship refunds" in repo.read("then/SESSION-STATE.md")
    state = repo.memory.state()
    assert (state["task"], state["todos"][0]["text"]) == ("Ship refunds", "Write the docs")
    with pytest.raises(UsageError, match="in the way"):
        repo.memory.restore_snapshot(output=repo.root)
