"""OpenClaw, through the plugin in hooks/openclaw. It serves many people, each with a scope for every chat."""

import re
from typing import Any

from longmemo.core.events import digest
from longmemo.hook.moment import Moment, Name, text_at

_MOMENTS: dict[str, tuple[Name, str]] = {
    "before_prompt_build": ("prompt", "prompt"),
    "agent_end": ("reply_end", "reply"),
}


def read(payload: dict[str, Any]) -> Moment | None:
    sender = _id_at(payload, "sender_id")
    event = text_at(payload, "hook_event_name")
    if not sender or event not in _MOMENTS or (room := _room(payload, sender)) is None:
        return None
    channel = _escaped(text_at(payload, "channel")) + (f"/{_escaped(room)}" if room else "")
    name, key = _MOMENTS[event]
    scope = f"user:{channel}:{sender}"
    session = f"{text_at(payload, 'session_id')}/{scope}"
    texts = text_at(payload, key), text_at(payload, "prompt")
    return Moment(
        name, session, text_at(payload, "cwd"), text_at(payload, "turn_id"), *texts, scope=scope, in_group=bool(room)
    )


def reply(payload: dict[str, Any], context: str, notice: str) -> dict[str, Any] | None:
    return {"prependContext": context} if context else {}


def _room(payload: dict[str, Any], sender: str) -> str | None:
    """Empty for a direct chat. None where not even the conversation is known, so that nothing is given or kept."""
    key, chat = text_at(payload, "session_key"), _id_at(payload, "chat_id")
    if group := re.fullmatch(r"agent:[^:]+:(?:[^:]+:)*?(?:group|channel):(.+)", key):
        room = group[1]
    elif re.fullmatch(r"agent:[^:]+:(?:[^:]+:){0,2}(?:direct|dm):.+", key):
        return ""
    elif key == "global" or re.fullmatch(r"agent:[^:]+:[^:]+(?::(?:thread|topic):.+)?", key):  # The main session.
        if (key != "global" and payload.get("groups_apart") is True) or chat == sender:
            return ""
        room = chat
    else:
        room = key or text_at(payload, "session_id")
    return (room if len(_escaped(room)) <= 64 and room.isprintable() else digest(room)) or None


def _id_at(payload: dict[str, Any], key: str) -> str:
    return str(payload[key]).strip() if type(payload.get(key)) in (str, int) else ""


def _escaped(name: str) -> str:
    """So that no two senders, and no two rooms, can share a scope."""
    return name.replace("%", "%25").replace(":", "%3A").replace("/", "%2F")
