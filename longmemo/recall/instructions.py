"""Leave out of an injected block what the agent has read by itself. This is on the hook's path."""

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from longmemo.core.errors import LongMemoError
from longmemo.core.events import digest
from longmemo.core.files import decode
from longmemo.core.memory import PARTS
from longmemo.core.place import Place
from longmemo.recall.block import Line
from longmemo.store import memories
from longmemo.store.store import Store

_MOST_FILES = 200
_MOST_BYTES = 200_000
_CODEX_BYTES = 32_768  # Codex reads no further.
# Files below the working folder, which these agents read once they work there.
_ON_DEMAND = {
    "claude-code": ("/CLAUDE.md#", "/CLAUDE.local.md#", "/.claude/rules/"),
    "gemini-cli": ("/GEMINI.md#",),
    "cursor": ("/AGENTS.md#", "/.cursor/rules/"),
    "codex": (),
}


class _Loaded(NamedTuple):
    documents: set[str]
    lines: set[str]


def not_yet_loaded(store: Store, agent: str, lines: list[Line], *, subagent: bool = False) -> list[Line]:
    """Less the memories that were imported from the agent's own files, or that those files state word for word."""
    ids = [line.memory for line in lines if line.memory]
    if not ids or agent not in _ON_DEMAND or store.place.root is None:
        return lines
    loaded = _load(store.place, agent, subagent)
    known = {
        row.id
        for each in filter(None, (store, store.beside()))
        for row in memories.rows(each.db, id=ids)
        if (document := row.document or "") in loaded.documents
        or (document.endswith(PARTS) and any(part in f"/{document}" for part in _ON_DEMAND[agent]))
        or (loaded.lines and _is_stated(json.loads(row.body), loaded.lines))
    }
    return [line for line in lines if line.memory not in known]


def _is_stated(body: dict[str, str], lines: set[str]) -> bool:
    text = body["text"].removeprefix(f"{body.get('title')}: ")
    return "why" not in body and _wordings(text) <= lines


def _wordings(text: str) -> set[str]:
    return {" ".join(line.casefold().split()).lstrip("-*+ ").rstrip(".。") for line in text.split("\n")}


def _load(place: Place, agent: str, subagent: bool) -> _Loaded:
    loaded, seen = _Loaded(set(), set()), set[str]()
    waiting = [(path, 0) for path in _own_files(place, agent)]
    for path, hops in waiting:
        if len(seen) == _MOST_FILES or not os.path.isfile(path) or (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        most = _CODEX_BYTES if agent == "codex" else _MOST_BYTES
        text = _read(real, most)
        if agent != "codex" or os.path.getsize(real) <= most:
            loaded.documents.add(document_of(place.relative(real)))
        loaded.lines.update(_wordings(text))
        if agent != "codex" and hops < MOST_HOPS:
            folder = os.path.dirname(path)
            waiting += [(os.path.join(folder, os.path.expanduser(name)), hops + 1) for name in includes(text)]
    if agent == "claude-code" and not subagent:
        notes = map(os.path.realpath, _under(_auto_memory(place)))
        loaded.documents.update(document_of(place.relative(path)) for path in notes)
    return loaded


def _own_files(place: Place, agent: str) -> list[str]:
    upward = [place.cwd]
    while upward[-1] != os.path.dirname(upward[-1]):
        upward.append(os.path.dirname(upward[-1]))
    inside = upward[: upward.index(place.root) + 1] if place.root in upward else upward[:1]
    root = inside[-1]
    if agent == "claude-code":
        home = _home("CLAUDE_CONFIG_DIR", ".claude")
        own = _existing(upward, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
        of_project = [path for path in own if os.path.normpath(path) != os.path.join(home, "CLAUDE.md")]
        rules = [path for folder in (os.path.join(root, ".claude"), home) for path in _under(f"{folder}/rules")]
        return [*(of_project or _existing(inside, "AGENTS.md")), os.path.join(home, "CLAUDE.md"), *rules]
    if agent == "codex":
        folders = [_home("CODEX_HOME", ".codex"), *inside]
        return [path for folder in folders for path in _existing([folder], "AGENTS.override.md", "AGENTS.md")[:1]]
    if agent == "gemini-cli":
        home = os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")
        names = _gemini_names(os.path.join(root, ".gemini")) or _gemini_names(home) or ["GEMINI.md"]
        return _existing([home, *inside], *names)
    return [*_existing(inside, "AGENTS.md", ".cursorrules"), *_under(os.path.join(root, ".cursor", "rules"))]


def _gemini_names(folder: str) -> list[str]:
    """Its `context.fileName` setting. The file may hold comments, so only that value is parsed."""
    _, found, rest = _read(os.path.join(folder, "settings.json"), _MOST_BYTES).partition('"fileName"')
    try:
        value = json.JSONDecoder().raw_decode(rest.lstrip(" \t\n:"))[0] if found else []
    except (ValueError, RecursionError):
        return []
    return [name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str)]


def _auto_memory(place: Place) -> str:
    name = claude_project(place.main().root or place.cwd)
    return os.path.join(_home("CLAUDE_CONFIG_DIR", ".claude"), "projects", name, "memory")


def _home(variable: str, name: str) -> str:
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), name)


def _existing(folders: list[str], *names: str) -> list[str]:
    return [path for folder in folders for name in names if os.path.isfile(path := os.path.join(folder, name))]


def _under(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        yield from (os.path.join(parent, name) for name in names if name.endswith((".md", ".mdc")))


def _read(path: str, most: int) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            data = file.read(most)
        return decode(data.rpartition(b"\n")[0] if len(data) == most else data, path)
    except (OSError, LongMemoError):
        return ""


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
