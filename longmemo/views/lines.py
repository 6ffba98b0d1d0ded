"""The lines of a Markdown view: memory text stays text, and each line names its memory."""

import re

from longmemo.core.memory import SHORT_ID, Memory
from longmemo.text.labels import describe, labels, phrase
from longmemo.text.outline import OPENERS

LONGEST, BRIEF = 2000, 300  # How much of a text a line shows.
STEP = r"\d{1,3}[.)] "
NO_MEMORY = "0" * SHORT_ID  # The tag of a line that is ours, but stands for no memory.


def escape(text: str) -> str:
    """For the inside of a line: no tag, comment, link or image survives as markup."""
    text = " ".join(text.split())
    if "<" in text or "](" in text:
        text = re.sub(r"(?<!\\)(\\*)(<(?=[A-Za-z!/?])|\](?=\())", r"\1\1\\\2", text)
    bare = text.lstrip("\\")
    return "\\" * (len(text) - len(bare) + 1) + text if bare.startswith(OPENERS) else text


def tag(named: str) -> str:
    return f" <!-- {named[:SHORT_ID]} -->"


def most_shown(memory: Memory, most: int) -> int:
    return BRIEF if memory.title else most


def bullet(memory: Memory, language: str, prefix: str = "", most: int = LONGEST) -> str:
    return f"- {prefix}{escape(describe(memory, language, most_shown(memory, most)))}{tag(memory.id)}"


def steps(memory: Memory, language: str, prefix: str) -> str:
    """As `bullet`, but numbered steps keep a line each."""
    lines = [escape(line) for line in memory.text.splitlines() if line.strip()]
    start = next((n for n, line in enumerate(lines) if re.match(STEP, line)), len(lines))
    is_plain = len(memory.text) <= LONGEST and not (memory.title or labels(memory, language) or "```" in memory.text)
    if not (is_plain and len(lines) - start > 1 and all(re.match(STEP + r"[^\s\[]", line) for line in lines[start:])):
        return bullet(memory, language, prefix)
    head = f"- {prefix}{' '.join(lines[:start])}".rstrip() + tag(memory.id)
    return "\n  ".join([head, *lines[start:]])


def remark(text: str) -> str:
    return escape(text) + tag(NO_MEMORY)


def more(language: str, is_cut: bool) -> list[str]:
    return ["", remark(phrase("more", language))] if is_cut else []


def section(heading: str, lines: list[str], level: int = 2) -> list[str]:
    return [f"{'#' * level} {heading}", "", *lines, ""] if lines else []
