"""The transcripts that the real clients write, through `compress`, `heartbeat` and `import`."""

import json
import os

import pytest
from real_clients import ClaudeCode, Codex, CodexDefaultModel, GeminiCli, installed_packages
from repos import Repo

from longmemo.compression.summary import parsed

pytestmark = pytest.mark.skipif(
    os.environ.get("LONGMEMO_TEST_CLIENTS") != "1", reason="set LONGMEMO_TEST_CLIENTS=1 to run the real clients"
)

STATED = ["We decided to use Valkey for the session cache.", "以后提交信息都用中文。"]
PROMPT = " ".join(["Add refunds to the shop, so that a customer who paid by card can get the money back.", *STATED])
PLAN = {"Write the endpoint": "completed", "Deploy it": "in_progress", "Tell support": "pending"}


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, CodexDefaultModel, GeminiCli])
def test_a_real_transcript_is_compressed_measured_and_imported(repo, tmp_path, kind):
    repo.commit({"deploy.sh": 'echo "pick a region first"; exit 4\n', "AGENTS.md": "Always indent with tabs.\n"})
    client = kind(installed_packages(), tmp_path / "client", repo.root.resolve())
    repo.longmemo("init")
    repo.longmemo("install", kind.name)
    steps = [*client.plan(PLAN), client.write("refunds.py", "PAID = 1"), client.shell("seq 1000 3000")]
    client.session(PROMPT, *steps, client.shell("sh deploy.sh"), "The deploy needs a region.")
    [path] = (client.home / client.transcripts).rglob("*.jsonl")

    small = repo.memory.compress(path, 2000, 2)
    summary = parsed(small.summary)[0]
    assert (small.problems, small.tokens <= 2000 < small.tokens_before) == ([], True)
    assert summary["goal"] == [PROMPT]
    assert [(step[1], step.split()[-1]) for step in summary["plan"]] == [
        ("x", "endpoint"),
        (">", "it"),
        (" ", "support"),
    ]
    assert "Last action: `sh deploy.sh`" in summary["current"]
    assert summary["decisions"] == STATED
    assert summary["files"] == ["Edited: refunds.py"]
    assert summary["problems"] == ["`sh deploy.sh`: pick a region first"]
    assert (small.masked, small.memories) == (1, [])  # The hook has stored those already.
    assert repo.memory.compress(small.messages, 2000, 2).text == small.text

    beat = repo.memory.heartbeat(path, 7000)
    assert (beat["level"], beat["problems"]) == ("critical", [])
    assert "pick a region first" in json.dumps(repo.memory.restore_snapshot()["messages"])

    other = Repo.create(tmp_path / "other")
    assert other.memory.import_(path)["formats"] == [kind.name]
    assert sorted(other.texts()) == STATED
