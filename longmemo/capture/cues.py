"""Name the linguistic cues in a sentence: that it asks, commands, lays down a rule, names a date and so on.

A cue is a list of phrases, looked up in the sentence's outline, because compiling as many regular
expressions would take longer than the whole hook may. In a phrase, `@` is the start of the sentence, `^` the start
of a clause (after words such as "ok" and "please"), `$` the end of one, `9` a number, `¶` a quotation, and in
Chinese `X` a run of Latin words.
"""

import re
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType

from longmemo.capture.prose import masked
from longmemo.text.tools import ALIASES, GROUP_OF

_LONGEST_PHRASE = 8  # words or characters
_CLAUSE_END = re.compile(r"[,;:](?=\s|[^\x00-\x7f])|，|；|：|——|—| [-–]+ ")
_ASCII_WORD = re.compile(r"[A-Za-z0-9_]+(?:['./+-][A-Za-z0-9_]+)*|\ufffc+")


def has_chinese(text: str) -> bool:
    return not text.isascii() and any("\u3400" <= character <= "\u9fff" for character in text)


def clause_spans(sentence: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    shown = masked(sentence)
    for end in _CLAUSE_END.finditer(shown):
        before = shown[start : end.start()]
        if sum(map(before.count, "({[（")) <= sum(map(before.count, ")}]）")):
            spans.append((start, end.start()))
            start = end.end()
    return [(start, end) for start, end in [*spans, (start, len(sentence))] if sentence[start:end].strip()]


def clauses(sentence: str) -> list[str]:
    """Each clause in a standard spelling, less the small words that open it."""
    shown = masked(sentence).replace("’", "'")
    language = _language(has_chinese(shown))
    plain = (language.plain(shown[start:end], _ASCII_WORD) for start, end in clause_spans(sentence))
    return [clause for clause in plain if clause]


def outline(sentence: str) -> list[str]:
    """Its words, or Chinese characters, between the marks for where it and its clauses start and end."""
    if has_chinese(masked(sentence)):
        return list("@^" + "$^".join(clauses(sentence)) + "$")
    return ("@ ^ " + " $ ^ ".join(clauses(sentence)) + " $").split()


@cache
def _phrases(chinese: bool) -> list[tuple[str, frozenset[str]]]:
    def spelt(phrases: str) -> list[str]:
        if chinese:
            return phrases.replace("@", "@^").split()
        return phrases.replace("^", "^ ").replace("@", "@ ^ ").replace("$", " $").split("|")

    return [(cue, frozenset(spelt(phrases))) for cue, phrases in _language(chinese).CUES.items()]


@lru_cache(maxsize=256)
def cues_of(sentence: str) -> frozenset[str]:
    shown = masked(sentence)
    chinese = has_chinese(shown)
    units, space = outline(sentence), "" if chinese else " "
    runs, longer = set(units), units
    for length in range(1, _LONGEST_PHRASE):
        longer = [run + space + unit for run, unit in zip(longer, units[length:], strict=False)]
        runs.update(longer)
    found = {cue for cue, phrases in _phrases(chinese) if not runs.isdisjoint(phrases)}
    if shown.rstrip("!！ ").endswith(("?", "？")):
        found.add("question")
    if units[-4:] in (["$", "^", "right", "$"], ["$", "^", "correct", "$"]):
        found.add("question")
    words = _ASCII_WORD.findall(sentence)
    if len(units) <= 6:
        found.add("terse")
    if any(ALIASES.get(word, word) in GROUP_OF for word in map(str.lower, words)):
        found.add("tool")
    if any(len(word) > 1 and word[0].isupper() and "'" not in word for word in words[0 if chinese else 1 :]):
        found.add("name")
    if any(word[:2] == "20" and word[4:5] in ("-", "/") and word[-1].isdigit() for word in words):
        found.add("date")
    return frozenset(found)


def _language(chinese: bool) -> ModuleType:
    return import_module(f"longmemo.capture.{'chinese' if chinese else 'english'}")
