"""Telling from its content what a transcript is, and reading it."""

from pathlib import Path
from typing import Any

from longmemo.core.errors import LongMemoError
from longmemo.text.input_files import read_bytes
from longmemo.transcripts import claude_code, codex, gemini_cli
from longmemo.transcripts.entries import BadEntryError, Entry, entries, objects
from longmemo.transcripts.model import Transcript, Wire
from longmemo.transcripts.wire import api_of, is_item, message_of

_LIST_KEYS = ("messages", "input", "contents", "history")
_CLIENTS = (
    (codex.recognises, codex.read),
    (claude_code.recognises, claude_code.read),
    (gemini_cli.recognises, gemini_cli.read),
)
_MAX_MEGABYTES = 500


class NotATranscriptError(LongMemoError):
    """The file is readable, but holds no conversation."""


def read_transcript(path: str) -> Transcript:
    return parse_transcript(read_bytes(Path(path), path, _MAX_MEGABYTES), path)


def parse_transcript(data: bytes, name: str) -> Transcript:
    """Entries that cannot be read are left out, and named in `problems`."""
    values, problems, in_array = entries(data, name)
    records = [entry for entry in values if isinstance(entry.value, dict)]
    problems += [(line, "Not a JSON object.") for line, value in values if not isinstance(value, dict)]
    read = next((read for knows, read in _CLIENTS if any(knows(record) for _, record in records)), None)
    is_empty_list = in_array and not (values or problems)
    if read:
        transcript = read(records, problems)
    elif is_empty_list or any(_is_message(record) or list_key(record) for _, record in records):
        transcript = _message_list(records, problems, as_lines=not in_array)
    else:
        cause = "Line {}: {} ".format(*min(problems)) if problems else ""
        raise NotATranscriptError(
            f"{name} holds no conversation. {cause}Give a Claude Code, Codex or Gemini CLI transcript, "
            'or a JSON list of messages like {"role": "user", "content": "Hello"}.'
        )
    return transcript._replace(problems=tuple(f"{name}:{line}: {problem}" for line, problem in sorted(problems)))


def list_key(request: Wire) -> str | None:
    """Where a request body keeps its messages."""
    return next((key for key in _LIST_KEYS if any(map(_is_message, objects(request.get(key))))), None)


def _is_message(value: Any) -> bool:
    return is_item(value) or ("role" in value and bool(value.keys() & {"content", "parts", "tool_calls"}))


def _message_list(records: list[Entry], problems: list[tuple[int, str]], as_lines: bool) -> Transcript:
    messages = []
    for line, record in records:
        key = None if "role" in record else list_key(record)
        for place, wire in enumerate(record[key] if key else [record], 1):
            try:
                messages.append(message_of(wire, line))
            except BadEntryError as error:
                problems.append((line, f"Message {place}: {error}" if key else str(error)))
    alone = records[0].value if len(records) == 1 else {}
    request = alone if "role" not in alone and list_key(alone) else None
    api = api_of([message.wire for message in messages])
    if api == "openai" and request:
        api = "anthropic" if "system" in request else "responses" if "input" in request else api
    return Transcript(api, api, messages, request=request, as_lines=as_lines and not request)
