"""A field of the profile is a named memory, whose text makes sense on its own."""

import re

from longmemo.core.errors import UsageError
from longmemo.core.files import clean
from longmemo.core.memory import Draft, Memory

PREFIX = "profile."
USUAL = ("stack", "language", "style")

_IMPORTANCE = 0.9
_LONGEST_NAME, _LONGEST_VALUE = 40, 2000
_OTHER_NAMES = {
    "stack": ("tech stack", "技术栈", "技術棧"),
    "language": ("语言", "語言"),
    "style": ("working style", "work style", "风格", "工作风格", "工作方式", "工作風格"),
}


def field_name(spelt: str) -> str:
    name = " ".join(re.sub(r"[_-]", " ", clean(spelt)).casefold().split())
    if not re.fullmatch(rf"[\w ]{{1,{_LONGEST_NAME}}}", name):
        raise UsageError(f"{spelt[:60]!r} cannot name a field. Use a word or two, such as {', '.join(USUAL)}.")
    return next((usual for usual, others in _OTHER_NAMES.items() if name in others), name)


def field_draft(field: str, value: str, scope: str | None) -> Draft:
    name, value = field_name(field), value.strip()
    if not value:
        raise UsageError(f"The value of {name} is empty. Give one, or remove the field with `longmemo forget ID`.")
    if len(value) > _LONGEST_VALUE:
        raise UsageError(f"The value has {len(value):,} characters, and the limit is {_LONGEST_VALUE:,}. Shorten it.")
    return Draft(f"{name}: {value}", "profile", _IMPORTANCE, scope=scope, source="profile", name=PREFIX + name)


def field_of(memory: Memory) -> str | None:
    named = memory.kind == "profile" and memory.name and memory.name.startswith(PREFIX)
    return (memory.name or "").removeprefix(PREFIX) if named else None


def value_of(memory: Memory) -> str:
    return memory.text.removeprefix(f"{field_of(memory)}: ")


LEVELS = {"l0": ("episode", "fact"), "l1": ("profile",), "l2": ("preference",)}


def level_of(kind: str) -> str | None:
    return next((level for level, kinds in LEVELS.items() if kind in kinds), None)
