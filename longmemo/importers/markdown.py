"""Markdown that people and agents keep: instruction files, Claude Code's auto-memory, basic-memory and plain notes."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import unquote

from longmemo.core.errors import UsageError
from longmemo.core.memory import KINDS, PARTS, Draft
from longmemo.core.times import stamp
from longmemo.importers.blocks import Block, outline
from longmemo.importers.items import Item
from longmemo.text.dates import parse_time

INSTRUCTIONS, AUTO_MEMORY, BASIC_MEMORY, PLAIN = "instructions", "claude-code-memory", "basic-memory", "markdown"

_INSTRUCTION = (
    r"(?:^|/)(?:(?:CLAUDE(?:\.local)?|AGENTS(?:\.override)?|GEMINI)\.md|\.cursorrules)$"
    r"|(?:^|/)\.(?:claude|cursor)/rules/|\.mdc$"
)
_NESTED = r"(.+?)/(?:\.(?:claude|cursor)/|(?:CLAUDE|AGENTS|GEMINI)[\w.]*\.md$|\.cursorrules$)"
_AUTO_KINDS = {"user": "profile", "feedback": "preference", "project": "fact", "reference": "fact"}
_OBSERVATION = re.compile(r"\[([^\[\]()\d][^\[\]()]{1,40})\] +(.+)", re.DOTALL)
_CATEGORIES = {kind: kind for kind in KINDS if kind != "episode"} | {"requirement": "constraint", "method": "procedure"}
_BINDING = r"(?i)\b(?:must|never|always|do not|don['’]t)\b|必[须須]|禁止|不要|不得|不[准许許]|务必|一律"
_LIKING = r"(?i)\b(?:prefer|avoid)\b|[优優]先|[尽盡]量|避免|偏好"
_IMPORTANCE = 0.6  # What the user says outright comes before a file's many rules.


class Note(NamedTuple):
    path: str  # for messages
    source: str
    document: str
    fields: dict[str, Any]
    text: str


def is_instruction_file(path: str) -> bool:
    return re.search(_INSTRUCTION, path) is not None


def format_of(path: str, fields: dict[str, Any], text: str) -> str:
    """`path` is absolute, with forward slashes."""
    if is_instruction_file(path) or "alwaysapply" in fields or "globs" in fields:
        return INSTRUCTIONS
    if re.search(r"/projects/[\w]*-[^/]*/memory/", path) or ("description" in fields and _type(fields) in _AUTO_KINDS):
        return AUTO_MEMORY
    observes = re.search(r"(?m)^[-*] \[[a-z]{2,20}\] \S", text)
    return BASIC_MEMORY if "type" in fields and ("permalink" in fields or observes) else PLAIN


def read(format: str, note: Note, now: datetime) -> Iterator[Item | str]:
    if format == INSTRUCTIONS:
        return _instructions(note)
    return _topic(note, now) if format == AUTO_MEMORY and _type(note.fields) else _notes(format, note, now)


def _instructions(note: Note) -> Iterator[Item]:
    fields = note.fields
    globs = [] if _string(fields, "alwaysapply").lower() == "true" else _list(fields, "globs") + _list(fields, "paths")
    nested = re.match(_NESTED, note.source) if note.document == note.source + PARTS else None
    folder = nested[1] if nested and nested[1] != ".claude" else ""
    # A rule deeper in the tree is for that folder alone.
    applies = [posixpath.join(folder, glob) for glob in globs] or ([f"{folder}/"] if folder else [])
    fixed = (re.sub(r"[^/]*[*?{\[].*", "", glob).rstrip("/") for glob in applies)
    files, tags = tuple(filter(None, fixed)), (*(f"glob:{glob}" for glob in globs), *_list(fields, "tags"))
    where = ", ".join(applies)[:200]
    _, blocks = outline(note.text)
    for block in blocks:
        if all(word.startswith("@") for word in block.text.split()):
            continue
        subject = block.heading or _string(fields, "description")[:120]
        title = f"{subject} ({where})" if subject and where else subject or where
        text = f"{title}: {block.text}" if title else block.text
        kind = "constraint" if re.search(_BINDING, text) else "preference" if re.search(_LIKING, text) else "fact"
        draft = Draft(text, kind, _IMPORTANCE, tags=tags, files=files, source=note.source, title=title or None)
        yield _item(note, block.text, draft)._replace(identity=(INSTRUCTIONS,))  # Such files often copy each other.


def _topic(note: Note, now: datetime) -> Iterator[Item | str]:
    """One of Claude Code's files holds one memory: a statement, its reason and how to apply it."""
    at, problems = _time(note, now)
    yield from problems
    if text := note.text.strip() or _string(note.fields, "description"):
        title = _string(note.fields, "description") or _string(note.fields, "name")
        kind = _AUTO_KINDS.get(_type(note.fields), "fact")
        draft = Draft(text, kind, _IMPORTANCE, at=at, source=note.source, title=title[:200] or None)
        yield _item(note, text, draft)._replace(names=_names(note, _string(note.fields, "name")))


def _notes(format: str, note: Note, now: datetime) -> Iterator[Item | str]:
    at, problems = _time(note, now)
    yield from problems
    heading, blocks = outline(note.text)
    name = _string(note.fields, "title")[:200] or heading or _stem(note.source)
    names = _names(note, name)
    if heading and not blocks:
        blocks = [Block("", heading)]
    for number, block in enumerate(blocks):
        title = f"{name} › {block.heading}" if block.heading else name
        text, kind, tags = block.text, "fact", [tag.lstrip("#") for tag in _list(note.fields, "tags")]
        if format == BASIC_MEMORY and (observed := _OBSERVATION.fullmatch(text)):
            title, text, kind = name, f"{name}: {observed[2]}", _CATEGORIES.get(observed[1].lower(), "fact")
            tags.append(observed[1])
        elif format == BASIC_MEMORY and re.fullmatch(r"[^\n\[]{1,60}\[\[[^\n]+", text):
            title, text = name, f"{name}: {text}"
        tags += re.findall(r"(?<!\S)#([^\W\d][\w/-]*)", text) if "```" not in text else []
        draft = Draft(text, kind, _IMPORTANCE if kind != "fact" else None, tags=tuple(tags), at=at, title=title)
        item = _item(note, block.text, draft._replace(source=note.source))
        yield item._replace(names=names if number == 0 else ())


def _item(note: Note, text: str, draft: Draft) -> Item:
    # Whoever has the file can import it, and the file may be this user's alone.
    draft = draft._replace(privacy="personal")
    identity = (PLAIN, posixpath.basename(note.source))
    return Item(note.path, draft, identity, document=note.document, links=_links(note, text))


def _links(note: Note, text: str) -> tuple[tuple[str, str, str], ...]:
    rel = "depends_on" if re.match(r"(?:depends[_ ]on|requires) +\[\[", text) else "related"
    wiki = re.findall(r"\[\[([^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]", text)
    written = re.findall(r"\]\(([^():#\s]{1,300}\.md)[#)]", text)
    paths = [posixpath.normpath(posixpath.join(posixpath.dirname(note.source), unquote(path))) for path in written]
    return tuple(("", rel, _name(target)) for target in (*wiki, *paths))


def _names(note: Note, title: str) -> tuple[str, ...]:
    spellings = (note.source, _string(note.fields, "permalink"), title, _stem(note.source))
    return tuple(_name(name) for name in (*spellings, *_list(note.fields, "aliases")) if name)


def _name(spelt: str) -> str:
    return "note:" + re.sub(r"[\s_-]+", "-", spelt.strip().casefold().removesuffix(".md"))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _time(note: Note, now: datetime) -> tuple[str | None, list[str]]:
    fields = note.fields
    for key in ("date", "created", "created_at", "modified", "updated"):
        if re.search(r"\d{4}", written := _string(fields, key)):
            try:
                return stamp(parse_time(written, now)), []
            except UsageError as error:
                return None, [f'{note.path}: "{key}": {error} The note is imported without its date.']
    with suppress(UsageError):
        if day := re.match(r"\d{4}-\d\d-\d\d(?!\d)", _stem(note.source)):
            return stamp(parse_time(day[0], now)), []
    return None, []


def _type(fields: dict[str, Any]) -> str:
    inner = fields.get("metadata")
    return _string(fields, "type") or (_string(inner, "type") if isinstance(inner, dict) else "")


def _string(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return " ".join(value.split()) if isinstance(value, str) else ""


def _list(fields: dict[str, Any], key: str) -> list[str]:
    value = fields.get(key)
    if isinstance(value, str):  # A comma between braces is part of a glob.
        value = re.findall(r"(?:\{[^{}]*\}|[^,，])+", value[1:-1] if value[:1] + value[-1:] == "[]" else value)
    items = [item.strip(" \"'") for item in value if isinstance(item, str)] if isinstance(value, list) else []
    return [item for item in items if 0 < len(item) <= 300][:50]
