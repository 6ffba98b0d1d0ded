"""The JSON that other memory tools keep or export."""

import os
import re
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from longmemo.core.errors import UsageError
from longmemo.core.events import digest
from longmemo.core.memory import PARTS, Draft, checked_scope
from longmemo.core.profile import LEVELS, field_draft
from longmemo.core.times import stamp
from longmemo.importers import jsonl
from longmemo.importers.items import Found, Item, Whole
from longmemo.importers.jsonl import Times, string_at, strings_at, time_at

OURS = "jsonl"
_MEM0_KEYS = {"id", "user_id", "agent_id", "run_id", "hash", "created_at", "categories", "metadata"}
_GRAPH_KEYS = ({"entityType"}, {"relationType"}, {"name", "observations"}, {"entities", "relations"})
_PROFILE_KEYS = {"tech_stack", "work_style", "observed_patterns"}
_DEEPEST = 10
_PROFILE = "ultra-memory-profile" + PARTS
_BOOKKEEPING = ("version", "last_updated", "corrected_at", "created_at", "updated_at", "last_reflection")

_Fields = dict[str, Any]


class Source(NamedTuple):
    path: str
    name: str
    document: str
    times: Times


def format_of(fields: _Fields, name: str) -> str | None:
    """The format that one entry is in."""
    if "text" in fields:  # Codex logs its raw prompts so, and its transcripts say the same with their context.
        return None if fields.keys() == {"session_id", "ts", "text"} else OURS
    if isinstance(fields.get("memory"), str) and (len(fields) == 1 or fields.keys() & _MEM0_KEYS):
        return "mem0"
    if any(keys <= fields.keys() for keys in _GRAPH_KEYS):
        return "mcp-memory"
    if "query" in fields and ("level" in fields or {"response", "timestamp"} <= fields.keys()):
        return "mi-memorystack"
    is_knowledge = len(fields.keys() & {"ts", "project", "title", "tags"}) > 1 and "role" not in fields
    if "content" in fields and (is_knowledge or os.path.basename(name) == "knowledge_base.jsonl"):
        return "ultra-memory"
    profile = _profile_values(fields).keys()
    is_profile = profile & _PROFILE_KEYS or ("language" in profile and os.path.basename(name) == "user_profile.json")
    return "ultra-memory-profile" if is_profile else None


def read(format: str, source: Source, entries: Iterator[tuple[int, Any]]) -> Iterator[Found]:
    complete = True
    for entry in entries:
        line, value = entry
        place = f"{source.path}:{line}"
        try:
            if isinstance(entry, jsonl.Problem):
                raise UsageError(entry.message)
            if format != OURS and not isinstance(value, dict):
                raise UsageError(f"Not a JSON object, as the other entries of this {format} file are. Remove it.")
            yield from _READERS[format](place, value, source)
        except UsageError as error:
            complete = False  # What the bad line held must not be taken for deleted.
            yield f"{place}: {error}"
    if complete and format in ("mcp-memory", "ultra-memory"):
        yield Whole(source.document)


def _ours(place: str, value: Any, source: Source) -> Iterator[Item]:
    draft, when = jsonl.row(value, source.times)
    yield Item(place, draft, when=when)


def _mem0(place: str, fields: _Fields, source: Source) -> Iterator[Item]:
    """A memory keeps its id when mem0 rewords it."""
    owners = [f"{kind}:{name}" for kind in ("user", "agent") if (name := string_at(fields, f"{kind}_id"))]
    metadata = fields.get("metadata")
    words = {key: _word(value) for key, value in metadata.items()} if isinstance(metadata, dict) else {}
    labels = [f"{key}:{word}"[:80] for key, word in words.items() if 0 < len(word) <= 40]
    key, last_day = string_at(fields, "id"), time_at(fields, "expiration_date", source.times)
    draft = Draft(
        _required(fields, "memory"),
        tags=(*strings_at(fields, "categories"), *labels[:20], *owners[1:]),
        scope=checked_scope(owners[0]) if owners else None,
        at=_stamp(fields, "updated_at", source) or _stamp(fields, "created_at", source),
        expires=stamp(last_day + timedelta(days=1)) if last_day else None,
        session=string_at(fields, "run_id") or string_at(fields, "session_id"),
        source=key or source.name,
    )
    document = digest("mem0", key) + PARTS if key else None
    yield Item(place, draft, ("mem0", key, jsonl.when(fields, "updated_at", source.times)), document=document, slot=key)


def _graph(place: str, fields: _Fields, source: Source) -> Iterator[Item]:
    def item(text: str, *tags: str, title: str | None = None) -> Item:
        draft = Draft(text, tags=tags, source=source.name, title=title)
        return Item(place, draft, ("mcp-memory", title), document=source.document)

    if "entities" in fields:  # What its read_graph tool returns.
        for key in ("entities", "relations"):
            parts = fields.get(key)
            if not isinstance(parts, list) or not all(isinstance(it, dict) and "entities" not in it for it in parts):
                raise UsageError(f'"{key}" is not a list of objects. Export the graph again.')
            yield from (found for part in parts for found in _graph(place, part, source))
    elif "relationType" in fields or fields.get("type") == "relation":
        start, relation, end = (_required(fields, key) for key in ("from", "relationType", "to"))
        rel = "depends_on" if re.fullmatch(r"(?i)depends[ _]on|requires", relation) else "related"
        stated = item(f"{start} {relation.replace('_', ' ')} {end}", start, end)
        yield stated._replace(links=((f"entity:{start}", rel, f"entity:{end}"),))
    else:
        name, kind = _required(fields, "name"), string_at(fields, "entityType")
        observations = _sentences(fields, "observations")
        yield item(f"{name} ({kind})" if kind else name, name)._replace(names=(f"entity:{name}",))
        for observed in observations:
            yield item(f"{name}: {observed}", name, title=name)._replace(links=(("", "related", f"entity:{name}"),))


def _exchange(place: str, fields: _Fields, source: Source) -> Iterator[Item]:
    level = (string_at(fields, "level") or "l0").lower()
    level = f"l{level}" if level.isdigit() else level
    if level not in LEVELS:
        raise UsageError(f'"level" is {level[:40]!r}. Use one of: {", ".join(LEVELS)}.')
    user = string_at(fields, "user_id") or os.path.splitext(os.path.basename(source.path))[0]
    text = "\n→ ".join(filter(None, (string_at(fields, key) for key in ("query", "response"))))
    text = text or _required(fields, "query")
    at = _stamp(fields, "timestamp", source)
    draft = Draft(text, LEVELS[level][0], scope=checked_scope(f"user:{user}"), at=at, source="mi-memorystack")
    yield Item(place, draft, ("mi-memorystack", level, jsonl.when(fields, "timestamp", source.times)))


def _knowledge(place: str, fields: _Fields, source: Source) -> Iterator[Item]:
    title, project = string_at(fields, "title"), string_at(fields, "project")
    content = "\n".join(_sentences(fields, "content")) or title or _required(fields, "content")
    text = f"{title}: {content}" if title and title not in content else content
    # A tag, since a project's scope would wall it off from this repository's recall.
    tags = (*strings_at(fields, "tags"), *([project] if project and project != "default" else []))
    importance = 0.8 if fields.get("importance") == "high" else None
    draft = Draft(text, "fact", importance, tags=tags, at=_stamp(fields, "ts", source), source=source.name, title=title)
    if fields.get("superseded") is True or fields.get("merged") is True:
        draft = draft._replace(status="superseded", tags=(*tags, "superseded"))
    identity = ("ultra-memory", project, jsonl.when(fields, "ts", source.times))
    yield Item(place, draft, identity, document=source.document)


def _profile(place: str, fields: _Fields, source: Source) -> Iterator[Found]:
    values = _profile_values(fields)
    at = _stamp(fields, "last_updated", source)
    for name, value in values.items():
        if name in _BOOKKEEPING or name.endswith("_superseded"):
            continue
        try:
            if name == "observed_patterns":
                listed = [{key: item} for key, item in value.items()] if isinstance(value, dict) else value
                patterns = filter(None, map(_spelt, listed if isinstance(listed, list) else [listed]))
                drafts = [Draft(text, "preference", 0.6, source=source.name) for text in patterns]
            else:
                drafts = [field_draft(name, spelt, None)] if (spelt := _spelt(value)) else []
        except UsageError as error:
            yield f"{place}: {error}"
            continue
        for draft in drafts:
            yield Item(place, draft._replace(at=at), ("ultra-memory-profile",), document=_PROFILE, slot=draft.name)


def _profile_values(fields: _Fields) -> _Fields:
    """Its second version wraps each value in a record of evidence."""
    wrapped = fields.get("fields")
    if not isinstance(wrapped, dict):
        return fields
    return {name: record.get("value") for name, record in wrapped.items() if isinstance(record, dict)}


def _spelt(value: Any, depth: int = 0) -> str:
    if depth > _DEEPEST:
        raise UsageError("A value is nested too deeply. Write it as a string, or a list of strings.")
    if isinstance(value, dict):
        keys = [key for key in sorted(value) if not key.endswith("_superseded")]
        shown = ((key.replace("_", " "), _spelt(value[key], depth + 1)) for key in keys)
        return "; ".join(key if word == "yes" else f"{key}: {word}" for key, word in shown if word)
    if isinstance(value, list):
        return ", ".join(filter(None, (_spelt(item, depth + 1) for item in value)))
    return _word(value)


def _word(value: Any) -> str:
    return "yes" if value is True else "no" if value is False else value if isinstance(value, str) else ""


def _sentences(fields: _Fields, key: str) -> tuple[str, ...]:
    """As `strings_at`, but a lone string is not cut at its commas."""
    return strings_at({key: [fields[key]]} if isinstance(fields.get(key), str) else fields, key)


def _required(fields: _Fields, key: str) -> str:
    if value := string_at(fields, key):
        return value
    raise UsageError(f'There is no "{key}". Add it, or remove the entry.')


def _stamp(fields: _Fields, key: str, source: Source) -> str | None:
    moment = time_at(fields, key, source.times)
    return stamp(moment) if moment else None


_READERS: dict[str, Callable[[str, Any, Source], Iterator[Found]]] = {
    OURS: _ours,
    "mem0": _mem0,
    "mcp-memory": _graph,
    "mi-memorystack": _exchange,
    "ultra-memory": _knowledge,
    "ultra-memory-profile": _profile,
}
