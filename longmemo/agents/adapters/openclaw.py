"""OpenClaw, through the plugin in hooks/openclaw. It serves many people, and each has a scope of their own."""

from typing import Any

from longmemo.agents.moment import Moment, Name, text_at

_MOMENTS: dict[str, tuple[Name, str]] = {
    "before_prompt_build": ("prompt", "prompt"),
    "agent_end": ("reply_end", "reply"),
}


def read(payload: dict[str, Any]) -> Moment | None:
    sender = payload.get("sender_id")
    sender = str(sender).strip() if type(sender) in (str, int) else ""
    event = text_at(payload, "hook_event_name")
    if not sender or event not in _MOMENTS:
        return None
    # With the channel's colons escaped, no two senders can share a scope.
    channel = text_at(payload, "channel").replace("%", "%25").replace(":", "%3A")
    name, key = _MOMENTS[event]
    scope = f"user:{channel}:{sender}"
    session = f"{text_at(payload, 'session_id')}/{scope}"
    texts = text_at(payload, key), text_at(payload, "prompt")
    return Moment(name, session, text_at(payload, "cwd"), text_at(payload, "turn_id"), *texts, scope=scope)


def reply(payload: dict[str, Any], context: str, notice: str) -> dict[str, Any] | None:
    return {"prependContext": context} if context else {}
