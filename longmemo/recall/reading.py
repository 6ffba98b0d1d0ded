"""Read a query: its topics, whom it asks about, and when."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from longmemo.core import entities, times
from longmemo.core.terms import words
from longmemo.recall import pasted
from longmemo.recall.topics import Topic, topics

# ruff: noqa: SIM905

_MOST_TOPICS = 160
_ONE_QUESTION = 80  # characters
_DATE_WORDS = frozenset(
    """
    today yesterday tonight ago day days week weeks weekend month months year years quarter night morning recently
    lately january february march april may june july august september october november december jan feb mar apr jun
    jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday spring summer autumn fall
    winter q1 q2 q3 q4
    """.split()
)
_DATE_CHARACTERS = frozenset("天日周週月年号號期拜季昨晚近")
_NO_DATES = "日志 账号 帐号 编号 序号 单号 机号 本号 括号 符号 引号 分号 过期 周期 预期 期望 聊天".split()
_WHEN = ("when ", "how long ", "what date", "what day", "which day", "which month", "which year", "what year")
_WHEN_CHINESE = ("什么时候", "何时", "哪天", "哪一天", "几号", "多久")
_TEXTBOOK = ("difference between", "what is a ", "what is an ", "what's a ", "explain ")
_TEXTBOOK_CHINESE = ("什么是", "区别", "原理", "什么意思", "有什么不同", "解释", "讲讲", "讲一下")
_HOW = ("how do", "how to", "how can", "what does", "怎么", "怎样", "如何")
_LANGUAGES = frozenset("python java javascript js typescript go golang rust ruby php c++ bash linux vim".split())
_OURS = frozenset("we our us here project repo".split())
_OURS_CHINESE = ("我们", "咱们", "项目", "这里")
_INQUIRING = ("?", "？", "what", "which", "show", "list", "summar", "recap", "什么", "哪", "啥", "总结", "回顾")


class Reading(NamedTuple):
    request: str  # what is embedded
    parts: list[list[Topic]]
    topics: list[Topic]  # of all the parts
    nodes: list[str]  # what the graph may know by name
    speakers: list[str]  # nodes
    period: tuple[str, str] | None  # stamps: its start, and the first moment after it
    only_period: bool  # "what did we do last week?"
    asks_when: bool
    textbook: bool  # worded like a question that general knowledge answers


def read(db: sqlite3.Connection, text: str, scope: str, now: datetime) -> Reading:
    texts = [part.encode(errors="replace").decode().replace("\0", " ") for part in pasted.parts(text)]
    request = "\n".join(part for index, part in enumerate(texts) if not any(part in other for other in texts[:index]))
    period = _period(texts[0], now)
    parts = [topics(part) for part in texts]
    merged = {topic.terms: topic for part in reversed(parts) for topic in part}
    chosen = sorted(merged.values(), key=lambda topic: -topic.weight)[:_MOST_TOPICS]
    names = {topic.word: entities.entity_node(topic.word) for topic in chosen if not topic.fragment}
    speakers = [word for word, node in names.items() if _speaks(db, scope, node)]
    lowered = texts[0].lower()
    return Reading(
        request=_without(speakers, request),
        parts=parts,
        topics=chosen,
        nodes=list(dict.fromkeys([*entities.named_in(request), *names.values()])),
        speakers=[names[word] for word in speakers],
        period=period,
        only_period=period is not None and _asks_only_of_time(lowered, chosen),
        asks_when=lowered.startswith(_WHEN) or any(phrase in lowered for phrase in _WHEN_CHINESE),
        textbook=_is_textbook(lowered),
    )


def _without(speakers: list[str], request: str) -> str:
    """A speaker's name would bring everything they ever said near to the query."""
    kept = [word for word in request.split() if word.lower().strip(",.?!").removesuffix("'s") not in speakers]
    return " ".join(kept) if speakers and kept else request


def _period(text: str, now: datetime) -> tuple[str, str] | None:
    plain = text.lower().translate({ord(mark): " " for mark in ",.?!'’()"})
    for word in _NO_DATES:
        plain = plain.replace(word, " ")
    if not any(map(_is_date_word, plain.split())):
        return None
    from longmemo.core.dates import find_period  # Most prompts name no date, and need not pay for this.

    found = find_period(text, now)
    return (times.stamp(found[0]), times.stamp(found[1])) if found else None


def _is_date_word(word: str) -> bool:
    return word in _DATE_WORDS or "20" in word or "19" in word or not _DATE_CHARACTERS.isdisjoint(word)


def _asks_only_of_time(text: str, found: list[Topic]) -> bool:
    rest = sum(t.weight for t in found if not (t.fragment or _is_date_word(t.word) or t.word[0].isdigit()))
    is_bare = len(text.split()) <= 2 and len(text.encode()) <= 12 and rest <= 0.1
    return is_bare or (rest <= 0.7 and any(word in text for word in _INQUIRING))


def _is_textbook(text: str) -> bool:
    """It asks what a thing is, or how it is done in some language, and does not speak of this project."""
    if len(text) > _ONE_QUESTION:
        return False
    said = set(words(text))
    if said & _OURS or any(word in text for word in _OURS_CHINESE):
        return False
    asks_how = any(phrase in text for phrase in _HOW) and bool(said & _LANGUAGES)
    return asks_how or any(phrase in text for phrase in _TEXTBOOK + _TEXTBOOK_CHINESE)


def _speaks(db: sqlite3.Connection, scope: str, node: str) -> bool:
    """A label that is used once or twice, such as "Docker: ...", is more likely a subject than a person."""
    query = "SELECT 1 FROM traits WHERE scope = ? AND speaker = ? LIMIT 1 OFFSET 2"
    return db.execute(query, (scope, node)).fetchone() is not None
