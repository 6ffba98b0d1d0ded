"""The limits in docs/configuration.md: up to one the work is done, and past it the refusal is clear and cheap."""

import json
import os
import subprocess
import sys

import pytest
from conversations import lines, messages

from longmemo import UsageError
from longmemo.store import troubles
from longmemo.sync import mirror
from longmemo.text.redact import safe_excerpt

CAP_MEGABYTES = 250
CAPPED = f"""
import os, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({CAP_MEGABYTES} * 2**20,) * 2)
os.execv(sys.argv[1], sys.argv[1:])
"""
LOG = "".join(f"2026-03-21 09:00:{n % 60:02} INFO worker {n} took a job from the queue\n" for n in range(1000))
needs_a_cap = pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts every allocation in RLIMIT_DATA")


def capped(repo, *arguments, feed=os.devnull):
    with open(feed, "rb") as stdin:
        command = [sys.executable, "-S", "-c", CAPPED, repo.script, *map(str, arguments)]
        done = subprocess.run(command, cwd=repo.root, stdin=stdin, capture_output=True, encoding="utf-8", timeout=300)
    assert "Traceback" not in done.stderr, done.stderr
    assert "MemoryError" not in done.stderr + "".join(troubles.recent(str(repo.store)))
    return done


def huge(path, start=b""):
    """Three gigabytes that take no room on disk."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(start + b"words and more words\n" * 100_000)
    os.truncate(path, 3 * 10**9)
    return path


@pytest.mark.parametrize(
    ("argument", "most", "over", "cause"),
    [
        ("text", "字" * 400_000, "字" * 400_001, "400,001 characters, and the limit is 400,000"),
        ("why", "w " * 199_999 + "ww", "w" * 400_001, "The reason has 400,001 characters"),
        ("tags", tuple(f"t{n}" for n in range(1000)), [f"t{n}" for n in range(1001)], "takes 1,000 tags"),
        ("files", tuple(f"f{n}" for n in range(1000)), [f"f{n}" for n in range(1001)], "takes 1,000 file names"),
        ("tags", ("t" * 4096,), ["t" * 4097], "A tag has 4,097 characters"),
    ],
    ids=["text", "why", "tags", "files", "a tag"],
)
def test_a_memory_is_kept_whole_up_to_its_limits_and_refused_past_them(repo, monkeypatch, argument, most, over, cause):
    monkeypatch.chdir(repo.root)
    with pytest.raises(UsageError, match=cause):
        repo.memory.remember(**{"text": "Words"} | {argument: over})
    assert repo.texts() == []
    saved = repo.memory.remember(**{"text": "Words"} | {argument: most})
    assert getattr(repo.memory.show(saved.id), argument) == most


def test_fields_that_are_too_large_together_are_refused(repo):
    with pytest.raises(UsageError, match="may hold 2,000,000 bytes"):
        repo.memory.remember("字" * 400_000, why="字" * 400_000)


@needs_a_cap
@pytest.mark.parametrize(
    ("command", "name", "cause"),
    [
        (["import", "FILE"], "rows.jsonl", "larger than 500 MB"),
        (["import", "FILE"], "notes.md", "larger than"),
        (["compress", "FILE"], "chat.jsonl", "larger than 500 MB"),
        (["restore", "FILE"], "backup.age", "larger than 2 GB"),
        (["record", "set", "plan", "-"], "plan.md", "larger than 2 MB"),
        (["session", "queue", "--scope", "user:ann", "-"], "chat.json", "larger than 50 MB"),
        (["list"], "memory-config.json", "memory-config.json is larger than 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) and " " not in value else "",
)
def test_a_huge_file_is_refused_without_being_held(repo, command, name, cause):
    path = huge(repo.root / name)
    done = capped(repo, *(path if word == "FILE" else word for word in command), feed=path)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


@needs_a_cap
def test_a_huge_payload_is_passed_over_and_shows_in_check(repo, tmp_path):
    done = capped(repo, "hook", "claude-code", feed=huge(tmp_path / "payload", b'{"prompt": "'))
    assert (done.returncode, done.stdout) == (0, "")
    assert "The payload is larger than 50 MB" in str(repo.memory.check())


@needs_a_cap
@pytest.mark.parametrize("name", ["memory/mine.md", "MEMORY.md", "SESSION-STATE.md"])
def test_a_huge_markdown_file_costs_the_hook_nothing(repo, tmp_path, name):
    repo.memory.remember("The queue runs on RabbitMQ", "decision")
    path = huge(repo.root / name)
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "What does the queue run on?"}
    (tmp_path / "payload").write_text(json.dumps(payload))
    assert "RabbitMQ" in capped(repo, "hook", "claude-code", feed=tmp_path / "payload").stdout
    assert "RabbitMQ" in capped(repo, "list").stdout
    assert path.stat().st_size == 3 * 10**9


@needs_a_cap
@pytest.mark.thorough
def test_a_pasted_log_of_five_megabytes_is_answered_under_the_cap(repo, tmp_path):
    repo.memory.remember("The queue runs on RabbitMQ", "decision")
    prompt = f"We decided to use Valkey for the cache.\n{LOG * 85}\nWhy is RabbitMQ slow?"
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": prompt}
    (tmp_path / "payload").write_text(json.dumps(payload))
    assert len(prompt) > 5_000_000
    assert "RabbitMQ" in capped(repo, "hook", "claude-code", feed=tmp_path / "payload").stdout
    assert "We decided to use Valkey for the cache." in repo.texts()


@pytest.mark.parametrize("words", ["Don't record this.", "这条不要记录。"])
@pytest.mark.thorough
def test_an_opt_out_is_heard_in_the_middle_of_a_prompt_of_any_length(repo, words):
    prompt = f"We decided to use zebrafish for the cache.\n{LOG * 5}\n{words}\n{LOG * 5}"
    repo.prompt(prompt)
    assert not repo.memory.queue_exchange(prompt, "Noted: zebrafish", scope="user:ann")["recorded"]
    assert repo.memory.compress(lines(messages("openai", [("user", prompt)])), 10**6).memories == []
    assert repo.files_holding("zebrafish") == []


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<private>", "</private>"),
        ("<private note>", ""),
        ("<longmemo>", "</longmemo>"),
        ("-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"),
    ],
)
def test_cutting_a_long_text_bares_no_part_of_a_span(opening, closing):
    kept = safe_excerpt(f"{LOG}{opening}\n{'zebrafish ' * 5000}\n{closing}\npassword=hunter2!\n", (), 1000)
    assert kept.startswith(LOG[:100])
    assert "zebrafish" not in kept
    assert "hunter2" not in kept


def test_only_the_ends_of_a_long_text_are_searched_for_secrets(monkeypatch):
    searched = []
    monkeypatch.setattr("longmemo.text.redact.redact", lambda text, _, tell: searched.append(len(text)) or text)
    safe_excerpt(f"longmemo <private>a</private> {LOG}", (), 1000)
    assert max(searched) < 2100


def test_a_view_is_read_through_any_number_of_blank_lines(repo):
    repo.memory.remember("The queue runs on RabbitMQ", "decision")
    repo.write({"MEMORY.md": repo.read("MEMORY.md") + "\n" * 100_000 + "- Zebrafish are fed on Mondays\n"})
    assert sorted(repo.texts()) == ["The queue runs on RabbitMQ", "Zebrafish are fed on Mondays"]


def test_a_query_of_any_length_is_read_by_its_ends(repo):
    repo.memory.remember("Zebrafish are fed on Mondays")
    query = f"{LOG * 20}\nWhen are zebrafish fed?"
    assert [hit.text for hit in repo.memory.recall(query, sources="memory,sessions")] == repo.texts()
    assert "Mondays" in repo.memory.handoff(query)
    assert repo.memory.search_sessions(query) == []


def test_notes_written_one_by_one_are_packed_and_can_still_be_purged(repo, monkeypatch):
    monkeypatch.setattr(mirror, "_LOOSE_COMMITS", 3)
    repo.write({"dropped": "A dropped stash"})
    unreachable, before = repo.git("hash-object", "-w", "dropped"), repo.git("count-objects").split()[0]
    saved = [repo.memory.remember(f"Charge through gateway{n} and nothing else", "decision") for n in range(6)]
    assert int(repo.git("count-objects").split()[0]) <= int(before) + 1
    repo.memory.forget(saved[1].id, purge=True)
    assert repo.files_holding("gateway1") == []
    assert len(repo.git("notes", "--ref=longmemo", "list").splitlines()) == 6
    assert repo.git("cat-file", "-p", unreachable) == "A dropped stash"
    repo.git("fsck", "--full")
