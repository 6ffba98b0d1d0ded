"""What the adapters read out of each agent's payloads, and that the installed hooks let those payloads through."""

import json
import re

import pytest
from paths import PAYLOADS

from longmemo.hook import claude_code, codex, cursor, gemini_cli
from longmemo.install.programs import shipped


def payload(name):
    return json.loads((PAYLOADS / f"{name}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("adapter", "template"),
    [(claude_code, "claude-code/settings.json"), (codex, "codex/hooks.json"), (gemini_cli, "gemini-cli/settings.json")],
)
def test_every_recorded_payload_that_means_something_has_a_hook(adapter, template):
    hooks = json.loads(shipped(template).read_bytes())["hooks"]
    for path in (PAYLOADS / template).parent.iterdir():
        given = json.loads(path.read_bytes())
        if adapter.read(given) and not given.get("tool_name", "").startswith("mcp"):
            [group] = hooks[given["hook_event_name"]]
            assert re.search(group.get("matcher", ""), given.get("tool_name", "")), path.name


@pytest.mark.parametrize(
    ("ending", "conclusion"),
    [
        ('GOAL\nResult:\n{\n  "response": "No callers.\\n没有。"\n}', "No callers.\n没有。"),
        ("GOAL\nResult:\nNo callers.", "No callers."),
        ("TIMEOUT\nResult:\nAgent timed out after 5 minutes.", ""),
    ],
)
def test_a_gemini_subagents_conclusion_is_its_words_and_not_their_wrapping(ending, conclusion):
    response = {"llmContent": [{"text": f"Subagent 'generalist' finished.\nTermination Reason: {ending}"}]}

    moment = gemini_cli.read(payload("gemini-cli/AfterTool.invoke-agent") | {"tool_response": response})

    assert moment.text == conclusion


@pytest.mark.parametrize(("code", "failed"), [(0, False), (1, True), (None, True)])
def test_codex_believes_the_transcripts_exit_code_over_the_look_of_the_output(tmp_path, code, failed):
    given, transcript = payload("codex/PostToolUse.bash-failed"), tmp_path / "rollout.jsonl"
    transcript.write_text(json.dumps({"payload": {"item": {"id": given["tool_use_id"], "exit_code": code}}}) + "\n")

    assert codex.read(given | {"transcript_path": str(transcript)}).tool.failed == failed


def test_in_cursor_a_refused_command_and_an_aborted_subagent_teach_nothing():
    failure = {"hook_event_name": "postToolUseFailure", "tool_name": "Shell", "tool_input": {"command": "make"}}
    stop = {"hook_event_name": "subagentStop", "summary": "Half of it"}

    assert cursor.read(failure | {"failure_type": "error"}).tool.failed
    assert cursor.read(failure | {"failure_type": "permission_denied"}) is None
    assert cursor.read(stop | {"status": "completed"}).text == "Half of it"
    assert cursor.read(stop | {"status": "aborted"}) is None
