"""Codex: Claude Code's events, with patches for edits and no exit code in the payload."""

import json
import os
import re
from contextlib import suppress
from typing import Any

from longmemo.hook.claude_code import additional_context, common, shared_events
from longmemo.hook.moment import Moment, Tool, text_at, tool_of
from longmemo.text.command_output import looks_failed

_TRANSCRIPT_TAIL = 300_000


def read(payload: dict[str, Any]) -> Moment | None:
    event, name = text_at(payload, "hook_event_name"), text_at(payload, "tool_name")
    if event == "UserPromptSubmit" and text_at(payload, "agent_id"):  # A subagent's task, and not the user's words.
        return common(payload, "subagent_start")._replace(text=text_at(payload, "prompt"))
    if event == "PreToolUse" and name == "spawn_agent":  # Its newer namesake's message is encrypted.
        return common(payload, "delegate")._replace(text=text_at(payload, "tool_input", "message"))
    tool = tool_of(name, payload.get("tool_input"), edits=(), reads=(), shells=("Bash",))
    if name == "apply_patch":
        tool = _patch(text_at(payload, "tool_input", "command"))
    elif tool.command and event == "PostToolUse":
        output = text_at(payload, "tool_response")
        tool = tool._replace(output=output, failed=_failed(payload, output))
    return shared_events(payload, tool)


def reply(payload: dict[str, Any], context: str, notice: str) -> dict[str, Any] | None:
    # Codex drops the whole output over one key that it does not know, so the notice rides in the context.
    return additional_context(payload, context)


def _patch(patch: str) -> Tool:
    paths = re.findall(r"^\*\*\* (?:Update|Add|Delete) File: (.+)$", patch, re.MULTILINE)
    removed, added = (" ".join(line[1:] for line in patch.split("\n") if line.startswith(sign)) for sign in "-+")
    return Tool(
        "apply_patch", edited=tuple(path.strip() for path in paths), change=(removed, added) if removed else None
    )


def _failed(payload: dict[str, Any], output: str) -> bool:
    code = _exit_code(text_at(payload, "transcript_path"), text_at(payload, "tool_use_id"))
    if code is not None:
        return code != 0

    return looks_failed(output)


def _exit_code(transcript: str, call: str) -> int | None:
    if not call or not os.path.isfile(transcript):
        return None
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TRANSCRIPT_TAIL))
        for line in reversed(file.readlines()):
            if call.encode() in line and b'"exit_code"' in line:
                with suppress(ValueError, KeyError, TypeError):
                    item = json.loads(line)["payload"]["item"]
                    if item["id"] == call:
                        return int(item["exit_code"])
    return None
