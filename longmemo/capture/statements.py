"""Storing what a conversation stated, and ending what that replaces."""

from collections.abc import Iterable
from datetime import date

from longmemo.capture.prompt import Statement
from longmemo.capture.prompt import statement as worded
from longmemo.capture.revision import replaces
from longmemo.core.errors import ReadOnlyError
from longmemo.core.memory import Draft, Memory, default_importance
from longmemo.core.place import Whereabouts
from longmemo.recall.query import Query
from longmemo.recall.search import search
from longmemo.store import memories
from longmemo.store.memories import Selection
from longmemo.store.store import Store
from longmemo.write.remember import remember

_REPLACEABLE = ("decision", "preference", "constraint", "deadline", "fact", "profile", "lesson")
_RECENT, _RELATED = 5, 30


def store_statements(
    store: Store,
    statements: Iterable[Statement],
    scope: str,
    session: str | None,
    where: Whereabouts,
    at: str | None = None,
    ceiling: float = 1.0,
    source: str = "prompt",
) -> list[Memory]:
    """At the monthly limit every statement is held before the error is raised."""
    config, held = store.config, None
    stored: list[Memory] = []
    for statement in statements:
        importance = min(default_importance(statement.kind), ceiling)
        wanted = config.auto_capture and importance >= config.min_importance
        if not (statement.explicit or wanted) or (at and _is_overtaken(store, statement, scope, where, at)):
            continue

        def guess(new: Memory, revises: bool = statement.revises) -> list[Memory]:
            return [old for old in _replaced(store, new, revises) if old.id not in {m.id for m in stored}]

        draft = Draft(
            statement.text,
            statement.kind,
            None if statement.explicit else importance,
            scope=scope,
            at=at,
            due=statement.due,
            session=session,
            source=source,
            captured=not statement.explicit,
        )
        try:
            stored.append(remember(store, draft, guess=guess, where=where).memory)
        except ReadOnlyError as error:
            held = error
    if held:
        raise held
    return stored


def _replaced(store: Store, new: Memory, revises: bool) -> list[Memory]:
    earlier = store.applying(new.scope)._replace(branch=new.branch, until=new.at)
    return [
        old for old in near(store, new.text, earlier, new.package) if replaces(new.text, old.title or old.text, revises)
    ]


def _is_overtaken(store: Store, late: Statement, scope: str, where: Whereabouts, at: str) -> bool:
    """The second pass may reach a statement after the user has changed their mind about it."""
    later = store.applying(scope)._replace(branch=where.branch, since=at)
    return any(
        replaces(new.text, late.text, worded(new.text, new.kind, date.today()).revises)
        for new in near(store, late.text, later, where.package)
        if new.at > at
    )


def near(store: Store, text: str, selection: Selection, package: str | None) -> list[Memory]:
    """What a statement could replace: those that share words with it, closest first, and then the latest."""
    query = Query(
        text=text, selection=selection._replace(kinds=_REPLACEABLE), limit=_RELATED, min_score=0, channels=("keyword",)
    )
    related = [hit.memory for hit in search(store, query, None)]
    recent = memories.select(store.db, selection, limit=_RECENT)
    candidates = {old.id: old for old in (*related, *recent) if old.kind in _REPLACEABLE}.values()
    # In a monorepo, what is said in one package retires nothing elsewhere.
    return [old for old in candidates if old.package == package]
