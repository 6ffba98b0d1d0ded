"""Claude Code's session files: a record for each content block, among many that are not messages."""

from longmemo.transcripts.entries import BadEntryError, Entry, object_in, text_in, total
from longmemo.transcripts.model import Message, Transcript, Wire
from longmemo.transcripts.wire import joined, message_of, time_of

_IN_CONTEXT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def recognises(record: Wire) -> bool:
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def read(entries: list[Entry], problems: list[tuple[int, str]]) -> Transcript:
    messages: list[Message] = []
    prompts: dict[str, int] = {}  # By its parent record, where each prompt is in `messages`.
    seen: set[str] = set()
    used, reply, boundary = None, "", 0
    has_main = any(recognises(record) and not record.get("isSidechain") for _, record in entries)
    for line, record in entries:
        uuid = text_in(record, "uuid")
        if (has_main and record.get("isSidechain")) or record.get("isApiErrorMessage") or (uuid and uuid in seen):
            continue
        seen.add(uuid)
        if record.get("subtype") == "compact_boundary":
            used, boundary = None, len(messages)
        try:
            message = _message(record, line)
        except BadEntryError as error:
            problems.append((line, str(error)))
            continue
        if message is None:
            continue
        parent = text_in(record, "parentUuid")
        if parent and record["type"] == message.role == "user" and not message.synthetic:
            # A second prompt with the same parent means that the user went back to there.
            del messages[prompts.setdefault(parent, len(messages)) :]
            boundary = min(boundary, len(messages))
        last, same_reply = messages[-1] if messages else None, reply and reply == text_in(record, "message", "id")
        if last and last.role == message.role and (message.role == "tool" or same_reply):
            messages[-1] = joined(last, message)
        else:
            messages.append(message)
        reply = text_in(record, "message", "id")
        used = total(object_in(record, "message", "usage"), *_IN_CONTEXT) or used
    messages[:boundary] = [message._replace(compacted=True) for message in messages[:boundary]]
    return Transcript("claude-code", "anthropic", messages, used=used)


def _message(record: Wire, line: int) -> Message | None:
    attachment = object_in(record, "attachment")
    if attachment.get("type") == "queued_command":  # Typed while the agent was working.
        wire = {"role": "user", "content": attachment.get("prompt")}
    elif record.get("type") in ("user", "assistant"):
        if "content" not in object_in(record, "message"):
            raise BadEntryError('The record has no "message" with a "content".')
        wire = {"role": record["type"], "content": record["message"]["content"]}
    else:
        return None
    if not wire["content"]:
        return None
    return message_of(wire, line)._replace(
        at=time_of(record.get("timestamp")),
        session=text_in(record, "sessionId") or None,
        cwd=text_in(record, "cwd") or None,
        synthetic=any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain")),
    )
