"""Writing Markdown views: memory text stays text, and an edit by hand is never thrown away."""

import os
import re
import time

from longmemo.core.decoding import decode
from longmemo.core.describe import describe
from longmemo.core.errors import LongMemoError
from longmemo.core.events import digest
from longmemo.core.memory import SHORT_ID, Memory
from longmemo.core.redact import redact
from longmemo.store import files, troubles
from longmemo.store.layout import MARK
from longmemo.store.store import Store


def escape(text: str) -> str:
    """For the inside of a line: no tag, comment, link or image survives as markup."""
    text = " ".join(text.split())
    if "<" in text or "](" in text:
        text = re.sub(r"(\\*)(<(?=[A-Za-z!/?])|\](?=\())", r"\1\1\\\2", text)
    return "\\" + text if text.startswith(("#", ">", "```", "~~~")) else text


def bullet(memory: Memory, language: str, prefix: str = "", most: int = 2000) -> str:
    text = escape(describe(memory, language, 300 if memory.title else most))
    return f"- {prefix}{text} <!-- {memory.id[:SHORT_ID]} -->"


def section(heading: str, lines: list[str], level: int = 2) -> list[str]:
    return [f"{'#' * level} {heading}", "", *lines, ""] if lines else []


def write_view(store: Store, path: str, lines: list[str]) -> None:
    body = "\n".join(lines).strip() + "\n"
    text = f"{MARK} {_generation(body)} Generated: change it with `longmemo remember` and `forget`. -->\n{body}"
    before = files.read_bytes(path)
    if before == text.encode():
        return
    if before:
        _keep_if_edited(store, path, before)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    files.replace(path, text.encode())


def _generation(body: str) -> str:
    return digest(*body.split())[:12]


def _keep_if_edited(store: Store, path: str, data: bytes) -> None:
    name = os.path.basename(path)
    try:
        text = decode(data, name)
    except LongMemoError:
        text = data.decode(errors="replace")
    header, _, body = text.partition("\n")
    if text.strip() and _generation(body) not in header:
        os.makedirs(store.path("edited"), 0o700, exist_ok=True)
        copy = os.path.join(store.path("edited"), f"{time.time_ns()}-{name}")
        files.replace(copy, redact(text, store.config.secret_patterns).encode(), durable=True)
        troubles.log(store.place.home, name, f"It was edited by hand and has been regenerated. Your text is in {copy}.")
