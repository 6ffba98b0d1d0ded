"""The Markdown that people read: MEMORY.md, the lessons and the daily logs."""

import os
from datetime import date, datetime, time, timedelta

from longmemo.core import times
from longmemo.core.memory import Memory
from longmemo.core.phrases import phrase
from longmemo.store import files, index, memories
from longmemo.store.layout import LESSONS_FILE, SUMMARY_FILE, Layout
from longmemo.store.locks import locked
from longmemo.store.markdown import bullet, section, write_view
from longmemo.store.memories import Selection
from longmemo.store.state import user_language
from longmemo.store.store import Store

_SUMMARY_BYTES = 4500  # With its headings the file stays under 5 KB.
_SUMMARY_KINDS = ("constraint", "preference", "decision", "lesson", "procedure", "profile", "deadline", "fact")
_SUMMARY_CANDIDATES = 60
_MOST_LESSONS = 1000
_MOST_A_DAY = 300


def write_curated(store: Store, *, everything: bool = False) -> None:
    """Rewrite the files whose memories changed since the last time."""
    with locked(store.path("markdown.lock"), store.patience):
        _write_curated(store, everything)


def _write_curated(store: Store, everything: bool) -> None:
    main = store.place.main()
    if main.root is None:
        return
    layout, language = Layout(store.place), user_language(store)
    selection = Selection(branch=main.branch())
    reached = index.position(store.db).offset
    offset, branch = index.get(store.db, "markdown", (0, None))
    changed = store.db.execute(
        "SELECT DISTINCT substr(recorded, 1, 16), kind = 'lesson' FROM memories WHERE changed >= ? AND +scope = ?",
        (0 if everything else offset, selection.scope),
    ).fetchall()

    write_view(store, layout.view(main.root, SUMMARY_FILE), _summary(store, selection, language))
    lessons = layout.view(main.root, f"{layout.folder}/{LESSONS_FILE}")
    if (
        everything
        or branch != main.branch()
        or any(is_lesson for _, is_lesson in changed)
        or not os.path.exists(lessons)
    ):
        write_view(store, lessons, _lessons(store, selection, language))
    for day in {times.local_day(minute + "Z") for minute, _ in changed}:
        path = layout.view(main.root, f"{layout.folder}/{day}.md")
        if lines := daily_log(store, day, language):
            write_view(store, path, lines)
        elif files.read_bytes(path):
            write_view(store, path, [f"# {day}"])
    with store.lock():
        index.put(store.db, "markdown", (reached, main.branch()))


def recorded_on(store: Store, scope: str, day: date, limit: int) -> tuple[list[Memory], bool]:
    """The last `limit` memories of a local day, oldest first, superseded ones too; and whether there are more."""
    bounds = [times.stamp(datetime.combine(day + timedelta(days), time())) for days in (0, 1)]
    among = "FROM memories WHERE scope = ? AND recorded >= ? AND recorded < ? AND NOT hidden"
    newest = store.db.execute(f"SELECT seq {among} ORDER BY recorded DESC LIMIT ?", (scope, *bounds, limit + 1))
    seqs = [seq for (seq,) in newest]
    found = memories.load(store.db, seqs[:limit], store.place.main().branch()).values()
    return sorted(found, key=lambda memory: (memory.recorded, memory.id)), len(seqs) > limit


def daily_log(store: Store, day: date, language: str) -> list[str]:
    found, more = recorded_on(store, store.scope, day, _MOST_A_DAY)
    lines = [
        bullet(memory, language, f"{times.local(memory.recorded):%H:%M} {phrase(memory.kind, language)} · ")
        for memory in found
    ]
    return section(f"{phrase('log', language)} {day}", lines + ["", phrase("more", language)] * more, 1)


def _lessons(store: Store, selection: Selection, language: str) -> list[str]:
    found = memories.select(
        store.db, selection._replace(kinds=("lesson",)), order=memories.LAST_MENTIONED, limit=_MOST_LESSONS + 1
    )
    lines = [bullet(memory, language, f"{times.local_day(memory.at)} ") for memory in found[:_MOST_LESSONS]]
    more = ["", phrase("more", language)] * (len(found) > _MOST_LESSONS)
    return section(phrase("lesson", language), lines + more or [phrase("none", language)], 1)


def _summary(store: Store, selection: Selection, language: str) -> list[str]:
    here = selection._replace(other_branches=False)
    candidates = [
        row
        for kind in _SUMMARY_KINDS
        for row in memories.weightiest(store.db, here._replace(kinds=(kind,)), _SUMMARY_CANDIDATES)
    ]
    candidates.sort(key=lambda row: -row[1])
    chosen: dict[str, list[str]] = {kind: [] for kind in _SUMMARY_KINDS}
    room, more = _SUMMARY_BYTES, False
    for memory in (found for seq, _ in candidates for found in memories.load(store.db, [seq], here.branch).values()):
        line = bullet(memory, language, most=300)
        room -= len(line.encode()) + 1
        more = room < 0 or len(chosen[memory.kind]) == _SUMMARY_CANDIDATES - 1
        if more:
            break
        chosen[memory.kind].append(line)
    sections = [line for kind, lines in chosen.items() for line in section(phrase(kind, language), lines)]
    return [f"# {phrase('summary', language)}\n", *sections, *[phrase("more", language)] * more]
