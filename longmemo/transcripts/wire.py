"""Reading one message in the shape of any of the four APIs."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from longmemo.core import times
from longmemo.core.errors import UsageError
from longmemo.text.arguments import stamp_of
from longmemo.transcripts.entries import JSON, BadEntryError, object_in, objects, text_in
from longmemo.transcripts.model import Api, Call, Message, Result, Role, Wire

_ROLES: dict[str, Role] = {"system": "system", "developer": "system", "user": "user", "human": "user"}
_ROLES |= {"assistant": "assistant", "model": "assistant", "ai": "assistant", "tool": "tool", "function": "tool"}
_ANSWERED_CALLS = (
    "function_call",
    "custom_tool_call",
    "local_shell_call",
    "shell_call",
    "apply_patch_call",
    "computer_call",
)
_EXIT_CODE = r'(?im)^(?:exit code:?|process exited with code) (-?\d{1,9})\s*$|"exit_code": ?(-?\d{1,9})'
_TIME_KEYS = ("timestamp", "created_at", "time", "at")


def message_of(wire: Any, line: int = 0) -> Message:
    if not isinstance(wire, dict):
        raise BadEntryError('Not a message. Write it like {"role": "user", "content": "Hello"}.')
    message = _item(wire) if is_item(wire) else _turn(wire)
    at = next(filter(None, (time_of(wire.get(key)) for key in _TIME_KEYS)), None)
    session = text_in(wire, "session_id") or text_in(wire, "session") or None
    return message._replace(line=line, at=at, session=session)


def is_item(wire: Wire) -> bool:
    """One of the Responses API's items that are not messages."""
    kind = text_in(wire, "type")
    return "role" not in wire and kind.endswith(("_call", "_output", "reasoning", "compaction", "item_reference"))


def api_of(wires: list[Wire]) -> Api:
    """Plain text messages suit every API but Gemini's, and count as OpenAI's."""
    for wire in wires:
        blocks = {text_in(block, "type") for block in objects(wire.get("content"))}
        if "parts" in wire:
            return "gemini"
        if is_item(wire) or blocks & {"input_text", "output_text", "input_image"}:
            return "responses"
        if blocks & {"tool_use", "tool_result", "thinking", "image", "document"}:
            return "anthropic"
    return "openai"


def joined(first: Message, second: Message) -> Message:
    """Two of Anthropic's or Gemini's messages as one. Both APIs want results before any words."""
    key = "parts" if "parts" in first.wire else "content"
    blocks: list[Wire] = []
    for message in (first, second):
        held = message.wire.get(key)
        blocks += [{"type": "text", "text": held}] if held and isinstance(held, str) else objects(held)
    blocks.sort(key=lambda block: not block.keys() & {"tool_use_id", "functionResponse"})
    return first._replace(
        role=second.role if first.role == "tool" else first.role,
        text="\n".join(filter(None, (first.text, second.text))),
        wire=first.wire | {key: blocks},
        calls=first.calls + second.calls,
        results=first.results + second.results,
    )


def time_of(value: Any) -> str | None:
    with suppress(ValueError, OverflowError, OSError, UsageError):
        if isinstance(value, int | float) and value > 1e8:
            return times.stamp(datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC))
        if isinstance(value, str) and value:
            with suppress(ValueError):
                return times.stamp(datetime.fromisoformat(value))
            return stamp_of(value)
    return None


def words_of(content: Any) -> str:
    """The text of a string, a block or a list of them, without the model's thinking."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(words_of, content)))
    if isinstance(content, dict):
        return "" if content.get("thought") else text_in(content, "text")
    return content if isinstance(content, str) else ""


def _turn(wire: Wire) -> Message:
    role = _ROLES.get(text_in(wire, "role").lower())
    if role is None:
        raise BadEntryError('The message has no "role" of system, developer, user, assistant, model or tool.')
    content = wire.get("parts", wire.get("content"))
    if not isinstance(content, str | list | dict | None) or (content is None and role in ("user", "system")):
        raise BadEntryError('The message\'s "content" is neither text nor a list of blocks.')
    calls = []
    for call in objects(wire.get("tool_calls")):
        named = object_in(call, "function") or object_in(call, "custom")
        calls.append(_call(text_in(call, "id"), named, named.get("arguments", named.get("input"))))
    if old := object_in(wire, "function_call"):
        calls.append(_call("", old, old.get("arguments")))
    results = []
    for block in objects(content):
        if block.get("type") == "tool_use":
            calls.append(_call(text_in(block, "id"), block, block.get("input")))
        elif block.get("type") == "tool_result":
            flag = block.get("is_error")
            results.append(_result(text_in(block, "tool_use_id"), block.get("content"), flag))
        elif call := object_in(block, "functionCall"):
            calls.append(_call(text_in(call, "id"), call, call.get("args")))
        elif answer := object_in(block, "functionResponse"):
            response = object_in(answer, "response")
            said = response.get("error") or response.get("output", response)
            failed = bool(response.get("error")) or None
            tool = text_in(answer, "name")
            results.append(_result(text_in(answer, "id") or tool, said, failed)._replace(tool=tool))
    if role == "tool" and not results:
        result = _result(text_in(wire, "tool_call_id") or text_in(wire, "name"), content)
        return Message("tool", "", wire, results=(result,))
    text = words_of(content)
    return Message("tool" if results and not text else role, text, wire, tuple(calls), tuple(results))


def _item(wire: Wire) -> Message:
    kind, call = wire["type"], text_in(wire, "call_id")
    if kind in _ANSWERED_CALLS:
        given = next((wire[key] for key in ("arguments", "input", "action", "operation") if key in wire), None)
        return Message("assistant", "", wire, calls=(_call(call, {"name": kind} | wire, given),))
    if kind.removesuffix("_output") in _ANSWERED_CALLS:
        return Message("tool", "", wire, results=(_result(call, wire.get("output")),))
    return Message("assistant", "", wire)


def _call(id: str, named: Wire, given: Any) -> Call:
    """Where an API gives calls no id, a result names the tool instead."""
    arguments = given
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            arguments = JSON.decode(given)
    if not isinstance(arguments, dict):
        arguments = {"input": given} if given else {}
    return Call(id or text_in(named, "name"), text_in(named, "name"), arguments)


def _result(call: str, content: Any, failed: Any = None) -> Result:
    text = words_of(content) or (json.dumps(content, ensure_ascii=False) if isinstance(content, dict) else "")
    if not isinstance(failed, bool):
        code = re.search(_EXIT_CODE, text[:300]) or re.search(_EXIT_CODE, text[-300:])
        failed = int(code[1] or code[2]) != 0 if code else None
    if text.startswith('{"output":'):
        with suppress(ValueError, RecursionError):
            text = text_in(JSON.decode(text), "output") or text
    return Result(call, text, failed)
