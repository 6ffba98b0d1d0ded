"""Read a query: what it asks among any pasted logs and code, its topics, whom it asks about, and when."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from longmemo.core import times
from longmemo.recall.topics import Topic, topics
from longmemo.text.names import entity_node, named_in
from longmemo.text.terms import words

_SHORT = 400  # characters
_PART = 500
_END = 20_000  # Of a huge prompt only the two ends are read.
_ERROR_LINES = 3
_ERROR_WORDS = ("error", "exception", "fatal", "fail", "panic", "denied", "refused", "cannot", "错误", "异常", "失败")
_NO_SYMBOLS = str.maketrans("", "", '0123456789{}[]()<>=/\\|_:;$#*"')
_NO_DIGITS = str.maketrans("", "", "0123456789")


def _asking_parts(text: str) -> list[str]:
    """The parts that may each carry the subject: the opening words, the closing words, and the errors quoted."""
    if len(text) > 2 * _END:
        text = f"{text[:_END]}\n{text[-_END:]}"
    text = text.strip()
    if len(text) <= _SHORT and text.count("\n") < 3:
        return [text]
    prose, pasted = _sort_lines(text)
    said = "\n".join(prose)
    found = [said] if len(said) <= 2 * _PART else [said[:_PART], said[-_PART:]]
    if pasted and len(prose) > 1:
        found += [prose[0][:_PART], prose[-1][-_PART:]]
    errors = [line for line in pasted if any(word in line.lower() for word in _ERROR_WORDS)]
    quoted = errors or pasted
    found += [line[:_SHORT] for line in quoted[: _ERROR_LINES - 1] + quoted[-1:]]
    return list(dict.fromkeys(filter(None, found))) or [text[:_PART]]


def _sort_lines(text: str) -> tuple[list[str], list[str]]:
    """What was typed and what was pasted. Lines that differ only in their numbers count once, as pasted."""
    shapes: dict[str, tuple[str, bool]] = {}
    fenced = False
    for line in _lines(text):
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif line.strip():
            shape = line.translate(_NO_DIGITS)
            first = shapes.get(shape)
            shapes[shape] = (first[0], False) if first else (line.strip(), not fenced and _is_prose(line))
    return [line for line, prose in shapes.values() if prose], [line for line, prose in shapes.values() if not prose]


def _lines(text: str) -> list[str]:
    """A line of great length, such as a request with a log run into it, stands for its two ends."""
    lines = []
    for line in text.splitlines():
        lines += [line] if len(line) <= 2 * _PART else [line[:120], line[120:_PART], line[-_PART:-120], line[-120:]]
    return lines


def _is_prose(line: str) -> bool:
    return not line.startswith(("    ", "\t")) and len(line.translate(_NO_SYMBOLS)) > 0.88 * len(line)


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
    texts = [part.encode(errors="replace").decode().replace("\0", " ") for part in _asking_parts(text)]
    request = "\n".join(part for index, part in enumerate(texts) if not any(part in other for other in texts[:index]))
    period = _period(texts[0], now)
    parts = [topics(part) for part in texts]
    merged = {topic.terms: topic for part in reversed(parts) for topic in part}
    chosen = sorted(merged.values(), key=lambda topic: -topic.weight)[:_MOST_TOPICS]
    names = {topic.word: entity_node(topic.word) for topic in chosen if not topic.fragment}
    speakers = [word for word, node in names.items() if _speaks(db, scope, node)]
    lowered = texts[0].lower()
    return Reading(
        request=_without(speakers, request),
        parts=parts,
        topics=chosen,
        nodes=list(dict.fromkeys([*named_in(request), *names.values()])),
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
    from longmemo.text.dates import find_period  # Most prompts name no date, and need not pay for this.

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
