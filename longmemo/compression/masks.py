"""Replacing a bulky tool result with its first line, its error or last line, and its size."""

from typing import Any

from longmemo.compression.actions import printed
from longmemo.compression.shapes import Count, dumped, tokens_in
from longmemo.text.command_output import error_line
from longmemo.text.labels import one_line
from longmemo.text.redact import safe_excerpt
from longmemo.transcripts.entries import object_in
from longmemo.transcripts.model import Message, Result

_BULKY = 200  # tokens
_MARK = " tokens of tool output masked]"
_STRUCTURED = ("computer_call_output", "shell_call_output")  # Their API takes no text in place of the output.


def masked(message: Message, count: Count, patterns: tuple[str, ...]) -> Message:
    if not message.results or message.wire.get("type") in _STRUCTURED:
        return message
    results = iter(message.results)

    def short(content: Any) -> str | None:
        result, size = next(results), tokens_in(dumped(content), count)
        already = _MARK in result.text and len(result.text) < 400
        return None if size <= _BULKY or already else _stub(result, size, patterns)

    def block(given: Any) -> Any:
        if isinstance(given, dict) and given.get("type") == "tool_result":
            text = short(given.get("content"))
            return given | {"content": text} if text else given
        if (answer := object_in(given, "functionResponse")) and (text := short(answer)):
            named = {key: answer[key] for key in ("id", "name") if key in answer}
            key = "error" if object_in(answer, "response").get("error") else "output"
            return given | {"functionResponse": named | {"response": {key: text}}}
        return given

    wire = message.wire
    key = next((key for key in ("output", "parts") if key in wire), "content")
    held = wire.get(key)
    if isinstance(held, list) and any(map(_is_result, held)):
        return message._replace(wire=wire | {key: list(map(block, held))})
    text = short(held)
    return message._replace(wire=wire | {key: text}) if text else message


def _is_result(block: Any) -> bool:
    return isinstance(block, dict) and (block.get("type") == "tool_result" or "functionResponse" in block)


def _stub(result: Result, size: int, patterns: tuple[str, ...]) -> str:
    text = safe_excerpt(printed(result), patterns, 20_000)
    first, _, rest = text.partition("\n")
    last = error_line(rest) if result.failed else rest.rpartition("\n")[2]
    return "\n".join(filter(None, (one_line(first, 100), f"[{size:,}{_MARK}", one_line(last, 160))))
