"""What importing and injecting must agree on about the files that agents read by themselves."""

import re

from longmemo.core.events import digest

PARTS = "#parts"
MOST_HOPS = 5


def document_of(path: str) -> str:
    """What the parts of one file have in common. `path` is as `Place.relative` spells it."""
    outside = path.startswith("/") or path[1:3] == ":/"  # Such a path would tell of this machine.
    return (digest(path) if outside else path) + PARTS


def includes(text: str) -> list[str]:
    """The paths written as `@path`, outside code."""
    if "@" not in text:
        return []
    prose = " ".join(part for block in text.split("```")[::2] for part in block.split("`")[::2])
    found = re.findall(r"(?<!\S)@((?:\\ |[^\s，。；])+)", prose)
    return list(dict.fromkeys(path.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)") for path in found))


def claude_project(path: str) -> str:
    """How Claude Code spells a path in the name of its folder for that project."""
    return "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in path)
