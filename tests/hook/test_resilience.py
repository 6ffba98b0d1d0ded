"""Whatever is wrong, the hook exits 0 and, wherever a byte can be written, the statement is kept."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from agents import DATABASE
from paths import PAYLOADS

from longmemo.core.files import locked
from longmemo.store.journal import SPOOL

STRIPE = "Payments go through Stripe"
BOTH = f"Refactor the Stripe payments. {DATABASE}"


@pytest.fixture
def repo(repo):
    repo.memory.remember(STRIPE, "decision")
    repo.memory.close()
    return repo


def in_sandbox(repo, setup, *arguments, feed=""):
    """Run in a mount namespace of its own, after `setup`."""
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{setup}; exec "$@"', "sh"]
    if (
        os.name == "nt"
        or subprocess.run(["sh", "-c", '"$@"', "sh", *command[:3], "true"], capture_output=True).returncode
    ):
        pytest.skip("mount namespaces are not available")
    return subprocess.run(
        [*command, repo.script, *arguments], cwd=repo.root, input=feed, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "feed",
    [
        "",
        "not json",
        "[]",
        "[" * 100_000,
        '{"hook_event_name": 7}',
        '{"hook_event_name": "UserPromptSubmit", "prompt": {}}',
    ],
    ids=range(6),
)
def test_a_bad_payload_is_answered_with_silence(repo, feed):
    done = repo.longmemo("hook", "claude-code", feed=feed)
    assert done.stdout == done.stderr == ""


@pytest.mark.parametrize("arguments", [[], ["nobody"], ["codex", "--what"], ["codex", "--scope", "bad"]])
def test_bad_usage_exits_zero_and_shows_in_check(repo, arguments):
    assert repo.longmemo("hook", *arguments, feed='{"hook_event_name": "SessionStart"}').stdout == ""
    assert any("hook:" in warning for warning in repo.memory.check()["warnings"])


def test_half_a_surrogate_pair_or_a_nul_loses_nothing(repo):
    repo.prompt(f"{DATABASE} \ud83d\0", session="\udc00")
    assert any(DATABASE in text for text in repo.texts())


def test_a_broken_config_keeps_the_last_good_settings_and_is_mentioned_once(repo):
    repo.configure({"redaction": {"patterns": ["PostgreSQL"]}}, trust=True)
    repo.hook("claude-code/SessionStart", session_id="earlier")
    repo.write({"memory-config.json": "{oops"})
    reply = repo.hook("claude-code/UserPromptSubmit", prompt=BOTH)
    assert "memory-config.json" in reply["systemMessage"]
    assert STRIPE in reply["hookSpecificOutput"]["additionalContext"]
    assert repo.hook("claude-code/UserPromptSubmit", prompt="go on") == {}
    assert repo.files_holding("for the database")
    assert not repo.files_holding(DATABASE)


@pytest.mark.thorough
def test_a_locked_journal_delays_the_write_and_not_the_answer(repo):
    with locked(str(repo.store / "journal.lock"), 1):
        assert STRIPE in repo.prompt(BOTH)
    assert repo.texts() == [DATABASE, STRIPE]


@pytest.mark.parametrize("name", ["index.db", "local.db"])
@pytest.mark.thorough
def test_a_locked_database_loses_nothing(repo, name):
    with closing(sqlite3.connect(repo.store / name, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert STRIPE in repo.prompt(BOTH)
    assert [(memory.text, memory.repeats) for memory in repo.memory.list()] == [(DATABASE, 0), (STRIPE, 0)]


@pytest.mark.thorough
def test_a_pause_outlives_a_locked_database(repo):
    with closing(sqlite3.connect(repo.store / "local.db", isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        repo.prompt("just chatting")
    repo.prompt(DATABASE)
    assert repo.texts() == [STRIPE]


@pytest.mark.parametrize("name", ["index.db", "local.db", "layout.json", "daemon.json"])
def test_a_corrupt_file_loses_nothing(repo, name):
    (repo.store / name).write_bytes(b"\xde\xad" * 5000)
    assert STRIPE in repo.prompt(BOTH)
    assert repo.texts() == [DATABASE, STRIPE]


@pytest.mark.thorough
def test_with_git_read_only_the_cli_recalls_and_spools_for_the_next_hook(repo):
    read_only = "mount --bind -o ro .git .git"
    assert STRIPE in in_sandbox(repo, read_only, "recall", "Stripe").stdout
    saved = in_sandbox(repo, read_only, "remember", DATABASE, "--json")
    assert (saved.returncode, "next hook" in saved.stderr) == (0, True)
    assert DATABASE in in_sandbox(repo, read_only, "list").stdout
    payload = json.loads((PAYLOADS / "codex/UserPromptSubmit.json").read_text()) | {"prompt": "Stripe payments?"}
    assert STRIPE in in_sandbox(repo, read_only, "hook", "codex", feed=json.dumps(payload)).stdout
    assert repo.git("status", "--porcelain") == "?? .dockerignore\n?? .gitignore\n?? memory-config.json"

    repo.hook("codex/PostToolUse.bash")
    assert DATABASE in repo.read("SESSION-STATE.md")
    assert repo.memory.show(json.loads(saved.stdout)["id"]).text == DATABASE
    assert [path.name for path in (repo.root / SPOOL).iterdir()] == [".gitignore"]


def test_a_spool_that_came_with_a_clone_is_ignored(repo):
    (line,) = (repo.store / "journal").read_text().splitlines()[1:]
    repo.write({f"{SPOOL}/0000000000000000-1-abc": line + "\n"})
    assert repo.memory.status()["waiting_writes"] == 0


def test_on_a_full_disk_the_hook_still_answers_and_the_write_is_spooled(repo):
    full = (
        "cp -a .git/longmemo ../copy; mount -t tmpfs -o size=1m none .git/longmemo; cp -a ../copy/. .git/longmemo; "
        "cat /dev/zero > .git/longmemo/filler 2>/dev/null || true"
    )
    prompt = f"{BOTH}\n\nRemember that {'the disk is full and ' * 20}so on."
    done = in_sandbox(
        repo, full, "hook", "codex", feed=json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert STRIPE in done.stdout
    assert DATABASE in repo.texts()
