import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest
from repos import PAYLOADS

PACKAGE = Path(__file__).parent.parent / "longmemo"
LAYERS = [("core",), ("store", "providers"), ("capture", "recall", "upkeep"), ("api",), ("cli", "agents", "servers")]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in PACKAGE.rglob("*.py")
        for name in imported_by(path)
        if name.startswith("longmemo.") and not name.endswith("__version__")
        if HEIGHT.get(name.split(".")[1], HEIGHT["api"])
        > HEIGHT.get(path.relative_to(PACKAGE).parts[0].removesuffix(".py"), 9)
    ]
    assert upward == []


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
    assert "longmemo.agents.handling" in loaded
    assert not loaded & {"dataclasses", "logging", "subprocess", "pathlib"}
    assert not (repo.store / "troubles.log").exists()
