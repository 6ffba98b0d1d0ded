"""Where in a conversation a memory came from, so that what retells it can be found when it goes."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from longmemo.core import times
from longmemo.core.events import Event
from longmemo.core.memory import GLOBAL_SCOPE, REPO_SCOPE
from longmemo.store.sessions import LOGGING_LAG, Prompt, operations, prompts
from longmemo.text.terms import terms
from longmemo.text.traces import Traces, text_of

_TURN_TIME, _TICK = timedelta(hours=1), timedelta(milliseconds=1)
_SHARE_OF_TERMS = 0.5


class Turn(NamedTuple):
    prompt: int | None  # None if the log no longer has it.
    session: str
    scope: str
    start: str
    end: str
    is_bounded: bool  # The log shows where it began, by its prompt or, in a restored log, by its mark alone.


class Retellings:
    """A summary retells a memory if it quotes part of it, or came later in its session and has one of its words."""

    def __init__(self, db: sqlite3.Connection, victims: list[Event]) -> None:
        self.traces = Traces.of(victims)
        self.turns: list[tuple[Turn, set[str]]] = []
        self._said: dict[str | None, list[tuple[str, set[str]]]] = defaultdict(list)
        for victim in victims:
            words, turns = set(terms(text_of(victim))), list(_turn_of(db, victim))
            self.turns += [(turn, words) for turn in turns]
            for session in {text_of(victim, "session"), *(turn.session for turn in turns)} - {""}:
                self._said[session].append((victim.body["time"], words))

    def in_summary(self, session: str | None, time: str, text: str) -> bool:
        earlier = (words for since, words in self._said.get(session, ()) if since <= time)
        return self.traces.within(text) or _shares_a_word(text, earlier)

    def in_reply(self, session: str | None, time: str, text: str) -> bool:
        during = (words for turn, words in self.turns if turn.session == session and turn.start <= time < turn.end)
        return _shares_a_word(text, during)


def _shares_a_word(text: str, among: Iterable[set[str]]) -> bool:
    words = set[str]().union(*among)
    return bool(words) and not words.isdisjoint(terms(text))


def _turn_of(db: sqlite3.Connection, victim: Event) -> Iterator[Turn]:
    """The turn in which a prompt stated it, or in which an agent stored it in other words."""
    body = victim.body
    if victim.type not in ("remember", "state") or "origin" in body:
        return
    scope = REPO_SCOPE if body["scope"] == GLOBAL_SCOPE else body["scope"]
    whose: dict[str, Any] = {"scope": scope} | ({"session": body["session"]} if "session" in body else {})
    source = str(body.get("source"))
    if victim.type == "remember" and (source == "prompt" or source.startswith("turn:")) and "session" in body:
        found = prompts(db, 1, by_time=True, since=body["at"], until=times.shifted(body["at"], LOGGING_LAG), **whose)
        found = found or [Prompt(0, body["session"], scope, body["at"], "", None)]
    else:
        found = prompts(
            db, -1, by_time=True, since=times.shifted(body["time"], -_TURN_TIME), until=body["time"], **whose
        )
        found = [prompt for prompt in found if _is_mostly_in(set(terms(text_of(victim))), prompt.text)]
    for number, session, _, start, *_ in found:
        after: dict[str, Any] = {"after_id": number} if number else {"since": times.shifted(start, _TICK)}
        ends = [prompt.time for prompt in prompts(db, 1, by_time=True, session=session, **after)]
        is_marked = bool(
            operations(db, 1, session=session, turn=True, since=times.shifted(start, -LOGGING_LAG), until=start)
        )
        ends += [mark.time for mark in operations(db, 1, session=session, turn=True, since=times.shifted(start, _TICK))]
        end = min([*ends, times.shifted(start, _TURN_TIME)])
        yield Turn(number or None, session, scope, start, end, bool(number) or is_marked)


def _is_mostly_in(said: set[str], text: str) -> bool:
    return len(said.intersection(terms(text))) >= max(_SHARE_OF_TERMS * len(said), 1)


def by_scope(victims: Iterable[Event]) -> dict[str, list[Event]]:
    found = defaultdict(list)
    for victim in victims:
        found[victim.body["scope"]].append(victim)
    return found
