"""One session in brief: its task, whether that is complete, what was done and what is next."""

from datetime import datetime
from typing import Any, NamedTuple

from longmemo.core import worktrees
from longmemo.sessions.work import AUTOMATIC, Work
from longmemo.store import memories, session_log, sessions, state
from longmemo.store.session_log import TIER_OF, Entry
from longmemo.store.state import read_state
from longmemo.store.store import Store
from longmemo.text.labels import language_of, names_a_task, one_line, phrase

_MOST_ROWS = 5000


class Recap(NamedTuple):
    id: str
    agent: str
    scope: str
    project: str | None
    other_worktree: str | None  # Where it ran, if not here. The main one is ".".
    started: str
    last: str
    status: str
    task: str | None
    request: str | None  # From the prompt log, so it is never injected, stored again or sent to a provider.
    summary: str | None
    done: list[str]
    next: list[str]
    decisions: list[str]
    problems: list[str]
    files: list[str]
    operations: dict[str, int]
    began: bool
    summary_is_news: bool  # Someone wrote it, and it says more than the lists do.

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name not in ("began", "summary_is_news")}

    def language(self, setting: str) -> str:
        return language_of(filter(None, (self.task, self.request, *self.done, *self.next, *self.decisions)), setting)


def recap(store: Store, entry: Entry, since: str | None = None, until: str | None = None) -> Recap:
    """Of the whole session, or of its part in a period."""
    db, first, last = store.local.db, since or "", until or "~"
    during: dict[str, Any] = {"session": entry.id, "scope": entry.scope, "since": first, "until": last}
    rows = sessions.operations(db, -_MOST_ROWS, by_time=True, **during)
    work, counted = Work(reversed(rows)), session_log.tally(db, entry, first, last)
    started = min((first for _, _, first in counted), default=entry.last)
    task, cleared = _task(store, entry, until)
    todos = _todos(store, entry, started) if not (since or until) else []
    complete = (work.complete or (cleared and not work.next)) and not todos
    found = Recap(
        entry.id,
        entry.agent,
        entry.scope,
        entry.project,
        None if entry.worktree == store.place.worktree else worktrees.label(entry.worktree),
        started,
        rows[0].time if rows and until else entry.last,
        "complete" if complete else "in_progress",
        task,
        _request(store, during),
        work.summary.text if work.summary else None,
        _done(work),
        list(dict.fromkeys([*work.next, *todos])),
        _decisions(store, entry.scope, work),
        [*work.problems.values()][-5:],
        [*work.files][-30:],
        {type: count for type, count, _ in counted if type in TIER_OF},
        work.began or bool(task or work.reports),
        work.summary is not None and work.summary.detail != AUTOMATIC,
    )
    if found.done or not work.commands:
        return found
    language = found.language(store.config.language)
    return found._replace(done=[phrase("ran", language, f"`{command}`") for command in [*work.commands][-5:]])


def _done(work: Work) -> list[str]:
    reports = [report for report in work.reports if report not in work.milestones]
    return [*work.milestones][-12:] + reports[-6:]


def _task(store: Store, entry: Entry, until: str | None) -> tuple[str | None, bool]:
    """The last one that the session took up, and whether it has been cleared since."""
    whose = {"scope": entry.scope, "worktree": entry.worktree, "session": entry.id}
    tasks = state.items(store.db, 5, slot="task", removed=False, until=_clock(until) if until else 2**62, **whose)
    task = next((one_line(each.text, 400) for each in tasks if each.text), None)
    return task, bool(task) and not tasks[0].text


def _todos(store: Store, entry: Entry, started: str) -> list[str]:
    """Those still open that were added while it ran."""
    still_open = read_state(store.db, entry.scope, entry.worktree).todos
    return [
        one_line(todo.text, 300)
        for todo in reversed(state.items(store.db, id=[todo.id for todo in still_open]))
        if todo.session == entry.id or (todo.session is None and _clock(started) <= todo.clock <= _clock(entry.last))
    ][:10]


def _request(store: Store, during: dict[str, Any]) -> str | None:
    """How the last prompt that named a task began."""
    from longmemo.capture.requests import requests_in

    for prompt in sessions.prompts(store.local.db, -20, **during):
        line = prompt.text[:400].partition("\n")[0]
        if names_a_task(line) and not ((asks := requests_in(line)) and "more" not in asks):
            return one_line(line, 160)
    return None


def _decisions(store: Store, scope: str, work: Work) -> list[str]:
    """Less those that have been superseded or forgotten since."""
    standing = memories.ids(store.db, store.applying(scope), id=filter(None, work.decisions.values()))
    return [text for text, id in work.decisions.items() if id is None or id in standing][-10:]


def _clock(stamp: str) -> int:
    return round(datetime.fromisoformat(stamp).timestamp() * 1000)
