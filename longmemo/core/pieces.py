"""Cut a memory into the pieces that are embedded."""

import re
from collections.abc import Iterator

PIECE_BYTES = 600  # In UTF-8 a Chinese character takes three bytes, and says about as much as three letters.
_MOST_PIECES = 200


def pieces(memory_text: str, title: str | None, why: str | None) -> list[str]:
    """One piece for a short memory; for a long record several, each under the record's title."""
    body = f"{memory_text}\n{why}" if why else memory_text
    if not is_long(body):
        return [f"{title}\n{body}" if title and title not in body else body]
    heading = f"{title[:200]}\n" if title else ""
    return [heading + passage for passage in passages(body, PIECE_BYTES)] or [heading + body[:PIECE_BYTES]]


def is_long(text: str) -> bool:
    return len(text) > 1.5 * PIECE_BYTES or size(text) > 1.5 * PIECE_BYTES


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def passages(text: str, most_bytes: int) -> list[str]:
    """Runs of whole sentences without Markdown's marks. A heading starts a new one once the last is half full."""
    found: list[str] = []
    current: list[str] = []
    used = 0
    for sentence, is_heading in _sentences(text[: _MOST_PIECES * PIECE_BYTES], most_bytes):
        length = size(sentence) + 1
        if current and (used + length > most_bytes or (is_heading and used > most_bytes / 2)):
            found.append(" ".join(current))
            current, used = [], 0
        current.append(sentence)
        used += length
    return [*found, " ".join(current)] if current else found


def _sentences(text: str, most_bytes: int) -> Iterator[tuple[str, bool]]:
    for block in re.split(r"\n(?=[ \t]*(?:\n|[#|*>-]|\d+\. ))", text.replace("\r\n", "\n")):
        plain = _plain(block)
        is_heading = block.lstrip().startswith("#")
        for sentence in re.split(r"(?<=[.!?]) |(?<=[。！？；])", plain):
            step = max(1, most_bytes * len(sentence) // max(1, size(sentence)))
            for start in range(0, len(sentence), step):
                if part := sentence[start : start + step].strip():
                    yield part, is_heading
                    is_heading = False


def _plain(block: str) -> str:
    if "](" in block:
        block = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", block)
    block = " ".join(block.replace("**", "").replace("```", " ").split()).lstrip("#> ")
    return block if block.strip("|-:= ") else ""
