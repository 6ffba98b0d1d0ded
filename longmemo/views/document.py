"""All of a scope as one Markdown document, for reading elsewhere."""

from longmemo.core.memory import REPO_SCOPE, Memory
from longmemo.store import memories
from longmemo.store.memories import Selection
from longmemo.store.state import state_of
from longmemo.store.store import Store
from longmemo.text.labels import labels, phrase
from longmemo.views.lines import escape, section, tag
from longmemo.views.lists import in_reading_order
from longmemo.views.tags import day_prefix


def as_markdown(store: Store, scope: str) -> str:
    """Every current memory, whole, by kind and newest first, after the work in hand."""
    language, state = store.language(scope), state_of(store, scope)
    lines = [f"# {phrase('summary', language)}" + (f" ({escape(scope)})" if scope != REPO_SCOPE else ""), ""]
    for slot, items in zip(("task", "todo", "blocker"), state, strict=True):
        box = "[ ] " if slot != "task" else ""
        lines += section(phrase(slot, language), [f"- {box}{_whole(item.text)}" for item in items])
    for kind, group in in_reading_order(memories.select(store.db, Selection(scope, store.place.branch()))):
        lines += section(phrase(kind, language), [_item(memory, language) for memory in group])
    return "\n".join(lines).strip() + "\n"


def _item(memory: Memory, language: str) -> str:
    notes = [phrase("why", language, memory.why)] if memory.why else []
    notes += [*labels(memory._replace(why=None), language), *memory.files, *(f"#{each}" for each in memory.tags)]
    text = memory.text if not memory.title or memory.title in memory.text else f"{memory.title}\n{memory.text}"
    aside = f" ({escape('; '.join(notes))})" if notes else ""
    return f"- {day_prefix(memory)}{_whole(text)}{aside}{tag(memory.id)}"


def _whole(text: str) -> str:
    """Line breaks stay, and no line of the text starts a list or underlines another."""
    lines = [escape(line) for line in text.splitlines() if line.strip()]
    return "  \n  ".join("\\" + line if n and line[0] in "-+*=_|" else line for n, line in enumerate(lines))
