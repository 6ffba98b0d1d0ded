import json
import subprocess
import sys

import pytest
from paths import PAYLOADS, ROOT

PACKAGE = ROOT / "longmemo"


@pytest.mark.parametrize(
    "event", ["SessionStart", "UserPromptSubmit", "SubagentStart", "PostToolUseFailure.bash", "Stop"]
)
def test_the_hook_needs_only_the_standard_library(repo, event):
    repo.memory.remember("The cart total is kept in cents", "decision")
    payload = json.loads((PAYLOADS / f"claude-code/{event}.json").read_text())
    payload |= {"cwd": str(repo.root), "prompt": "We use PostgreSQL for the cart total. The beta is due next Friday."}
    # -S leaves site-packages off the path, so any other import would fail and be logged.
    command = [sys.executable, "-S", "-X", "importtime", "-m", "longmemo", "hook", "claude-code"]
    done = subprocess.run(command, cwd=PACKAGE.parent, input=json.dumps(payload), capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "longmemo.hook.steps" in loaded
    assert not loaded & {"dataclasses", "logging", "subprocess", "pathlib"}
    assert not (repo.store / "troubles.log").exists()
