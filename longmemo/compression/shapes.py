"""Writing messages in the shape of an API, and counting them as they are written."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from longmemo.transcripts.model import Api, Call, Message, Result, Transcript, Wire
from longmemo.transcripts.reader import list_key
from longmemo.transcripts.wire import message_of

Count = Callable[[str], int]

IMAGE_TOKENS = 1600
_INLINE_DATA = r'(?:"data": "|;base64,)[A-Za-z0-9+/=]{256,}+'


def dumped(value: Any) -> str:
    """A client that cuts its output short can leave half of a surrogate pair, which no API takes."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def rendered(transcript: Transcript, messages: Iterable[Message]) -> str:
    """One message a line, in the container that they came in."""
    lines = [dumped(message.wire) for message in messages]
    if transcript.as_lines and lines:
        return "\n".join(lines) + "\n"
    array = "[\n" + ",\n".join(lines) + "\n]" if lines else "[]"
    if transcript.request is None:
        return array + "\n"
    key = list_key(transcript.request)
    fields = (f"{dumped(name)}: {array if name == key else dumped(held)}" for name, held in transcript.request.items())
    return "{" + ",\n".join(fields) + "}\n"


def tokens_in(text: str, count: Count) -> int:
    """A model is charged for a picture, and not for its base64."""
    bare, images = re.subn(_INLINE_DATA, "", text)
    return count(bare) + images * IMAGE_TOKENS


def images_in(message: Message) -> int:
    return len(re.findall(_INLINE_DATA, dumped(message.wire)))


def said(api: Api, role: str, text: str, calls: tuple[Call, ...] = ()) -> list[Message]:
    """The Responses API makes an item of each call. The others keep them in the message."""
    wires: list[Wire]
    if api == "gemini":
        parts: list[Wire] = [{"text": text}] if text else []
        parts += [{"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}} for call in calls]
        wires = [{"role": "model" if role == "assistant" else "user", "parts": parts}]
    elif not calls:
        wires = [{"role": role, "content": text}]
    elif api == "anthropic":
        blocks: list[Wire] = [{"type": "text", "text": text}] if text else []
        blocks += [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments} for call in calls]
        wires = [{"role": role, "content": blocks}]
    elif api == "responses":
        wires = [{"role": role, "content": text}] if text else []
        wires += [{"type": "function_call", "call_id": call.id, **_function(call)} for call in calls]
    else:
        listed = [{"id": call.id, "type": "function", "function": _function(call)} for call in calls]
        wires = [{"role": role, "content": text or None, "tool_calls": listed}]
    return [message_of(wire) for wire in wires] if text or calls else []


def answers(api: Api, results: Iterable[Result], text: str = "") -> list[Message]:
    """Anthropic and Gemini take a turn's results, and any words after them, as one message."""
    blocks = [_answer(api, result) for result in results]
    if not blocks or api in ("openai", "responses"):
        return [*map(message_of, blocks), *said(api, "user", text)]
    if api == "gemini":
        return [message_of({"role": "user", "parts": blocks + ([{"text": text}] if text else [])})]
    return [message_of({"role": "user", "content": blocks + ([{"type": "text", "text": text}] if text else [])})]


def _function(call: Call) -> Wire:
    return {"name": call.name, "arguments": dumped(call.arguments)}


def _answer(api: Api, result: Result) -> Wire:
    if api == "gemini":
        response = {"error" if result.failed else "output": result.text}
        return {"functionResponse": {"id": result.call, "name": result.tool, "response": response}}
    if api == "anthropic":
        flag = {} if result.failed is None else {"is_error": result.failed}
        return {"type": "tool_result", "tool_use_id": result.call, "content": result.text, **flag}
    if api == "responses":
        return {"type": "function_call_output", "call_id": result.call, "output": result.text}
    return {"role": "tool", "tool_call_id": result.call, "content": result.text}
