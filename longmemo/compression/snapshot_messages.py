"""A conversation as it may be stored: no secrets, nothing off the record, and within a size."""

from typing import Any

from longmemo.capture.transcript import hear
from longmemo.compression.fit import Fitting, fit
from longmemo.compression.shapes import answers, dumped, said
from longmemo.compression.tool_calls import flat, grouped
from longmemo.text.redact import REDACTED, redact, safe_excerpt, safe_text
from longmemo.transcripts.model import Call, Message, Result, Transcript

_LONGEST = 20_000  # characters of any one text
_DEEPEST = 20


def keepable(transcript: Transcript, patterns: tuple[str, ...], max_bytes: int) -> list[dict[str, Any]]:
    """Each message is written anew from what we understand of it, so no unknown field carries anything through."""
    api, heard = transcript.api, hear(transcript.messages, patterns)
    silenced = any(not one.on_record for one in heard)
    messages: list[Message] = []
    for message, _, _, on_record, *_ in heard:
        # A client's own summary may retell what was off the record.
        if message.compacted or not on_record or (silenced and message.synthetic):
            continue
        text = safe_excerpt(message.text, patterns, _LONGEST)
        if message.results:
            results = [
                Result(_name(call), safe_excerpt(output, patterns, _LONGEST), failed, _name(tool))
                for call, output, failed, tool, _ in message.results
            ]
            messages += answers(api, results, text)
        else:
            calls = (Call(_name(id), _name(name), _safe(given, patterns)) for id, name, given in message.calls)
            # Past the opening, a system message can be summarised away, and so cannot outgrow the size.
            role = "user" if message.role == "system" and len(messages) > 2 else message.role
            messages += said(api, role, text, tuple(calls))
    messages = flat(grouped(messages, api)[0])
    if messages and messages[0].role == "assistant":
        messages = said(api, "user", "…") + messages
    how = Fitting(lambda text: len(text.encode()), max_bytes, 0, patterns=patterns)
    return [message.wire for message in fit(Transcript(api, api, messages), how).messages]


def _name(text: str) -> str:
    return safe_text(text, ())[:200]


def _safe(value: Any, patterns: tuple[str, ...], key: str = "", depth: int = 0) -> Any:
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, dict):
        return {safe_text(name, patterns): _safe(held, patterns, name, depth + 1) for name, held in value.items()}
    if isinstance(value, list):
        if value and all(isinstance(word, str) for word in value):  # A secret may be told by the word before it.
            joined = " ".join(value)
            if len(joined) <= _LONGEST and (safe := safe_text(joined, patterns)) != joined.strip():
                return [safe]
        return [_safe(held, patterns, key, depth + 1) for held in value]
    if value is None or isinstance(value, bool):
        return value
    kept = safe_excerpt(str(value), patterns, _LONGEST)
    if kept == str(value).strip():
        kept = value
    # Its key may be all that shows a value to be a secret.
    pair = dumped({key: kept})
    return REDACTED if "\n" not in str(kept) and REDACTED not in pair and redact(pair, patterns) != pair else kept
