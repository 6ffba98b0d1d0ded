"""The daily logs: what was recorded on a day, and what was written into that day's file later."""

import os
from datetime import date, timedelta
from typing import Any

from longmemo.core import times
from longmemo.core.memory import PARTS, Memory
from longmemo.store import generations, memories
from longmemo.store.store import Store
from longmemo.text.headings import day_in
from longmemo.text.labels import phrase
from longmemo.views.layout import LEGACY, Layout
from longmemo.views.lines import bullet, more
from longmemo.views.tags import log_prefix

_MOST = 300


def daily_document(source: str | None) -> str | None:
    """What the lines of a file named after a day have in common."""
    name = (source or "").rpartition("/")[2]
    return name + PARTS if name == f"{day_in(name)}.md" else None


def daily_log(store: Store, layout: Layout, day: date, language: str) -> list[str]:
    """Oldest first, superseded ones too. It is empty if there is nothing."""
    start, end = (times.start_of(day + timedelta(days)) for days in (0, 1))
    found = _load(store, recorded_since=start, recorded_before=end, of_a_day=False, order=memories.LAST_RECORDED)
    dated = _load(store, document=f"{day}.md{PARTS}", order=memories.LAST_INDEXED)
    found += [memory for memory in dated if _is_ours_to_show(store, layout, memory.source or "")]
    found.reverse()
    found.sort(key=lambda memory: memory.recorded)
    lines = [bullet(memory, language, log_prefix(memory, language)) for memory in found[-_MOST:]]
    return lines and [title(day, language), "", *lines, *more(language, len(found) > _MOST)]


def title(day: date, language: str) -> str:
    return f"# {phrase('log', language)} {day}"


def _load(store: Store, **filters: Any) -> list[Memory]:
    branch = store.place.main().branch()
    return memories.loaded(store.db, branch, scope=store.scope, hidden=False, limit=_MOST + 1, **filters)


def _is_ours_to_show(store: Store, layout: Layout, source: str) -> bool:
    """Someone's own log needs no twin, until `organize` has taken it over."""
    main = store.place.main()
    row = generations.view(store.local.db, main.worktree, source)
    kept = os.path.join(main.root or "", layout.folder, LEGACY, source.rpartition("/")[2])
    return bool(row and row.page) or os.path.exists(kept)
