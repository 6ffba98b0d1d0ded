"""The tags around text that we inject, by which it is known when it comes back."""

import re

OPEN, CLOSE = "<longmemo>", "</longmemo>"


def without_injected(text: str) -> str:
    if "longmemo" not in text:
        return text
    for opening, closing in ((OPEN, CLOSE), ("&lt;longmemo&gt;", "&lt;/longmemo&gt;")):
        first, *rest = text.split(opening)
        text = first + "".join(part.partition(closing)[2] if closing in part else opening + part for part in rest)
    return text


def defused(text: str) -> str:
    """Text that cannot open or close a fence of ours."""
    return re.sub(r"(?i)(?:<|&lt;)(\s*+/?\s*+longmemo)", r"‹\1", text) if "longmemo" in text.lower() else text
