"""Claude Code. Codex and Gemini CLI answer in the same shape."""

from typing import Any

from longmemo.hook.moment import Moment, Name, Tool, text_at, tool_of

_PLAIN: dict[str, Name] = {
    "SessionStart": "session_start",
    "PreCompact": "before_compaction",
    "SessionEnd": "session_end",
}
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def read(payload: dict[str, Any]) -> Moment | None:
    tool = tool_of(
        text_at(payload, "tool_name"),
        payload.get("tool_input"),
        edits=_EDITS,
        reads=("Read",),
        shells=("Bash", "PowerShell"),
    )
    event = text_at(payload, "hook_event_name")
    if event == "PostToolUseFailure" and payload.get("is_interrupt"):
        return None
    if event == "PostToolUseFailure":
        return common(payload, "after_tool")._replace(tool=tool._replace(failed=True, output=text_at(payload, "error")))
    if event == "PreToolUse" and tool.name in ("Agent", "Task"):
        return common(payload, "delegate")._replace(text=text_at(payload, "tool_input", "prompt"))
    if event == "SubagentStop" and payload.get("agent_type") == "":  # Compaction, not a subagent.
        return None
    return shared_events(payload, tool)


def shared_events(payload: dict[str, Any], tool: Tool) -> Moment | None:
    event = text_at(payload, "hook_event_name")
    if event in _PLAIN:
        return common(payload, _PLAIN[event])
    if event == "UserPromptSubmit":
        return common(payload, "prompt")._replace(text=text_at(payload, "prompt"))
    if event == "PreToolUse" and tool.edited:
        return common(payload, "before_edit")._replace(tool=tool)
    if event == "PreToolUse" and tool.name.startswith("mcp__longmemo__"):
        return common(payload, "before_store")
    if event == "PostToolUse":
        return common(payload, "after_tool")._replace(tool=tool)
    if event == "SubagentStart":
        return common(payload, "subagent_start")
    if event in ("Stop", "SubagentStop"):
        moment = common(payload, "reply_end" if event == "Stop" else "subagent_stop")
        return moment._replace(text=text_at(payload, "last_assistant_message"))
    return None


def common(payload: dict[str, Any], name: Name) -> Moment:
    turn = next(
        filter(None, (text_at(payload, key) for key in ("tool_use_id", "prompt_id", "turn_id", "timestamp"))), ""
    )
    subagent = text_at(payload, "agent_id") or None
    return Moment(name, text_at(payload, "session_id"), text_at(payload, "cwd"), turn, subagent=subagent)


def additional_context(payload: dict[str, Any], context: str) -> dict[str, Any] | None:
    output = {"hookEventName": text_at(payload, "hook_event_name"), "additionalContext": context}
    return {"hookSpecificOutput": output} if context else None


def reply(payload: dict[str, Any], context: str, notice: str) -> dict[str, Any] | None:
    answer = additional_context(payload, context)
    return (answer or {}) | {"systemMessage": f"LongMemo: {notice}"} if notice else answer
