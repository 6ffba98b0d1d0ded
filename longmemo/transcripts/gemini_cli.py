"""Gemini CLI's chat files: messages that are written again as they grow, and edits to the list of them."""

from typing import Any

from longmemo.transcripts.entries import Entry, object_in, objects, text_in, total
from longmemo.transcripts.model import Message, Transcript, Wire
from longmemo.transcripts.wire import message_of, time_of, words_of


def recognises(record: Wire) -> bool:
    return {"sessionId", "projectHash"} <= record.keys() or record.get("type") == "gemini" or "$set" in record


def read(entries: list[Entry], problems: list[tuple[int, str]]) -> Transcript:
    header: Wire = {}
    earlier, current = _replayed(entries, header)
    records = [*earlier, *current]
    # Newer releases write each result twice: with its call, and as a message in the user's name.
    answered = {
        text_in(part, "functionResponse", "id") for _, record in records for part in _parts(record.get("content"))
    } - {""}
    session, used = text_in(header, "sessionId") or None, None
    messages: list[Message] = []
    for place, (line, record) in enumerate(records):
        if record.get("type") == "user" and not isinstance(record.get("content"), str | list | dict):
            problems.append((line, 'The message\'s "content" is neither text nor a list of parts.'))
        used = total(object_in(record, "tokens"), "input", "output") or used if place >= len(earlier) else None
        for wire in _wires(record, answered):
            message = message_of(wire, line)._replace(
                at=time_of(record.get("timestamp")),
                session=session,
                synthetic=header.get("kind") == "subagent",
                compacted=place < len(earlier),
            )
            # `@file` pastes the file into the content, and what the user typed is kept beside it.
            typed = words_of(record.get("displayContent")) or message.text.partition("--- Content from referenced")[0]
            messages.append(message._replace(text=typed) if message.role == "user" else message)
    return Transcript("gemini-cli", "gemini", messages, used=used, project_hash=text_in(header, "projectHash"))


def _replayed(entries: list[Entry], header: Wire) -> tuple[list[Entry], list[Entry]]:
    """The messages that a compression replaced, and those that stand."""
    earlier: dict[str, Entry] = {}
    current: dict[str, Entry] = {}
    for line, record in entries:
        update = record if "projectHash" in record else object_in(record, "$set")
        header |= update
        if isinstance(update.get("messages"), list):
            earlier |= current
            listed = enumerate(objects(update["messages"]))
            current = {text_in(one, "id") or f"{line}.{place}": Entry(line, one) for place, one in listed}
        elif "$rewindTo" in record:
            while current and current.popitem()[0] != record["$rewindTo"]:
                pass
        elif patch := object_in(record, "$patch"):
            for change in (patch, *objects(patch.get("updates"))):
                if (known := current.get(text_in(change, "id"))) and "content" in change:
                    known.value["content"] = change["content"]
            for gone in patch["removeIds"] if isinstance(patch.get("removeIds"), list) else ():
                current.pop(str(gone), None)
        elif record.get("type") in ("user", "gemini"):
            current[text_in(record, "id") or str(line)] = Entry(line, record)
    return [entry for id, entry in earlier.items() if id not in current], list(current.values())


def _wires(record: Wire, answered: set[str]) -> list[Wire]:
    parts, results = _parts(record.get("content")), []
    if record.get("type") != "gemini":
        return [{"role": "user", "parts": parts}] if parts and record.get("type") == "user" else []
    inline = any("functionCall" in part for part in parts)
    for call in objects(record.get("toolCalls")):
        named = {"id": text_in(call, "id"), "name": text_in(call, "name")}
        if not inline:
            parts.append({"functionCall": named | {"args": object_in(call, "args")}})
        if call.get("result") and named["id"] not in answered:
            given = [part for part in _parts(call["result"]) if "functionResponse" in part]
            response = {"error" if call.get("status") == "error" else "output": words_of(call["result"])}
            results += given or [{"functionResponse": named | {"response": response}}]
    return [{"role": role, "parts": held} for role, held in (("model", parts), ("user", results)) if held]


def _parts(content: Any) -> list[Wire]:
    listed = content if isinstance(content, list) else [content]
    return objects([{"text": part} if isinstance(part, str) else part for part in listed if part])
