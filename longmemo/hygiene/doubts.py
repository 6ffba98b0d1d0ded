"""Finding lessons that may no longer hold. A person decides, so a wrong doubt costs only a look."""

import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterator

from longmemo.capture.claims import claims_of
from longmemo.capture.revision import replaces
from longmemo.core.memory import Memory
from longmemo.hygiene.advice import read_lesson
from longmemo.hygiene.sameness import NEGATIONS, essence
from longmemo.store import memories
from longmemo.store.concerns import Concern
from longmemo.store.memories import Selection
from longmemo.text.terms import GROUP_OF, stem

# ruff: noqa: SIM905

_LONGEST = 300
_COMPARED = 10  # Each with its nearest few alone, so that the work grows in step with the store.
_OPPOSITES = {"after": "before", "disable": "enable", "off": "on", "decrease": "increase", "后": "前", "关": "开"}
_MOOD = frozenset(
    ", always do does must should to we you 要 总 是 必 须 应 该 能 可 以 止 避 一 定 永 远 先 启 闭".split()
)
_ORDERING = frozenset("over before after than instead 比 而 前 后 再 优".split())


def contradictions(lessons: list[Memory]) -> Iterator[Concern]:
    """Pairs that say the same but for a negation, an opposite, a changed value or the order of two things."""
    groups: dict[Hashable, list[tuple[Memory, bool, tuple[str, ...]]]] = defaultdict(list)
    for memory in sorted(lessons, key=lambda memory: (memory.at, memory.id)):
        if len(memory.text) > _LONGEST:
            continue
        lesson = read_lesson(memory.text)
        words = lesson.advice if lesson else essence(memory.text)
        is_against = sum(word in NEGATIONS or word in _OPPOSITES for word in words) % 2 == 1
        plain = tuple(_plain(word) for word in words if word not in NEGATIONS and word not in _MOOD)
        is_ordered = not _ORDERING.isdisjoint(words)
        alike = groups[memory.package, tuple(sorted(plain))]
        rivals = [
            other
            for other, was_against, order in alike[-_COMPARED:]
            if (is_against != was_against if order == plain else is_ordered and is_against == was_against)
        ]
        alike.append((memory, is_against, plain))
        claim = claims_of(memory.text).claims[0]
        if claim.subject and (claim.names or claim.amounts):
            alike = groups[memory.package, claim.subject]
            rivals += [other for other, *_ in alike[-_COMPARED:] if replaces(memory.text, other.text, False)]
            alike.append((memory, is_against, plain))
        for other in rivals:
            yield from (Concern(memory.id, "contradicts", other.id), Concern(other.id, "contradicts", memory.id))


def outdated(db: sqlite3.Connection, scope: str, lessons: list[Memory]) -> Iterator[Concern]:
    """Lessons about a tool that a later decision replaced, and that no decision in force still chooses."""
    if not lessons:
        return
    current = memories.select(db, Selection(scope, other_branches=False, kinds=("decision",)))
    chosen = {memory.id: _tools(memory) for memory in current}
    in_use = set().union(*chosen.values())
    dropped: dict[tuple[str | None, str], Memory] = {}
    for decision in reversed(current):
        for earlier in filter(None, (memories.get(db, id) for id in memories.predecessors(db, decision.id))):
            dropped |= {(decision.package, tool): decision for tool in _tools(earlier) - in_use}
    for lesson in lessons if dropped else ():
        for word in essence(lesson.text):
            if (by := dropped.get((lesson.package, word))) and lesson.at < by.at:
                yield Concern(lesson.id, "stale", by.id)


def _tools(decision: Memory) -> set[str]:
    claims = claims_of((decision.title or decision.text)[:_LONGEST]).claims
    return {name for claim in claims for name in claim.names if name in GROUP_OF}


def _plain(word: str) -> str:
    return stem(_OPPOSITES.get(word, word)) if word.isascii() and word.isalpha() else _OPPOSITES.get(word, word)
