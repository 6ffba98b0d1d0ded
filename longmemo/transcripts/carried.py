"""The tag around a summary that `compress` wrote, by which it is known when the conversation comes back."""

import re
from typing import NamedTuple

from longmemo.core.events import digest
from longmemo.text.redact import CLOSE, defused
from longmemo.transcripts.model import Message

_TAG = rf"<longmemo summary=(\d{{1,9}}):(\w*)((?: [a-z]+)*)>\n(.*?)\n{CLOSE}"
_FLAGS = ("paused", "muted", "private")


class Carried(NamedTuple):
    body: str
    covers: int = 0  # So many of the messages after it are already in it, and in memory.
    last: str = ""  # The fingerprint of the last of those.
    paused: bool = False  # Whether recording was paused, and the turn muted, where the messages after it begin.
    muted: bool = False
    private: bool = False  # It tells of turns that were off the record.

    def text(self) -> str:
        flags = "".join(f" {flag}" for flag in _FLAGS if getattr(self, flag))
        return f"<longmemo summary={self.covers}:{self.last}{flags}>\n{defused(self.body)}\n{CLOSE}"


def carried_in(message: Message) -> Carried | None:
    found = re.match(_TAG, message.text, re.DOTALL) if message.role in ("user", "system") else None
    return found and Carried(found[4], int(found[1]), found[2], *(flag in found[3].split() for flag in _FLAGS))


def fingerprint(message: Message) -> str:
    calls = [call.id for call in message.calls] + [result.call for result in message.results]
    return digest(message.role, *calls, "" if calls else message.text)[:4]


def covered(messages: list[Message]) -> set[int]:
    """The places of the messages that an earlier compression has dealt with. None, if they were edited since."""
    places: set[int] = set()
    for place, message in enumerate(messages):
        carried = carried_in(message)
        end = place + carried.covers if carried else len(messages)
        if carried and end < len(messages) and fingerprint(messages[end]) == carried.last:
            places.update(range(place + 1, end + 1))
    return places
