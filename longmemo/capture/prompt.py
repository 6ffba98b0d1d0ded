"""Read a prompt before the agent replies: what it tells the memory to do, and what it clearly states for good."""

import re
from datetime import date
from typing import NamedTuple

from longmemo.capture.controls import controls_in, has_control_words
from longmemo.capture.cues import clause_spans, cues_of, has_chinese
from longmemo.capture.prose import Sentence, sentences
from longmemo.capture.reminders import meant, to_remember
from longmemo.capture.rules import clear_kind, in_doubt, likely_kind, without_task
from longmemo.text.wrappers import own_words

__all__ = ["Reading", "Statement", "own_words", "passed_over", "read_prompt", "statement"]

_LONGEST_SENTENCE = 500
_FIRST_SENTENCES, _LAST_SENTENCES = 30, 10
_EDGE = 120
_LONGEST_DISPUTE = 6  # words
_DENIALS = ("no", "nope", "no no", "hmm", "sorry", "wait", "actually", "again", "不", "不是", "哎", "等等")
_PRIVATELY = (
    r"(?i)(?:(?:please )?(?:remember(?: this| that)? privately|privately remember)(?: th(?:is|at))?\b"
    r"|请?(?:帮我)?(?:私下|私密地?|悄悄)记(?:住|一下|下))[\s:：,，.。]*"
)
_SECOND_THOUGHTS = ("actually", "no,", "wait")


class Statement(NamedTuple):
    text: str
    kind: str
    due: str | None = None  # YYYY-MM-DD
    explicit: bool = False  # the user asked to have it remembered
    revises: bool = False  # worded as a changed mind or a correction
    private: bool = False  # the user asked to have it remembered privately


class Reading(NamedTuple):
    control: str | None  # skip, pause, resume or dispute
    statements: tuple[Statement, ...]


def read_prompt(text: str, last_reply: str | None, today: date, whole: str = "") -> Reading:
    """Read the user's own words; `last_reply` is the agent's message that they answer.

    `whole` is the prompt that `text` may be cut from.
    """
    typed = sentences(text)
    controls = controls_in(typed)
    if "\n…\n" in text and len(whole) > len(text):
        controls |= controls_in(sentences(whole)) & {"pause", "skip"}
    # An opt-out counts at either end of the prompt even on a line that looks like a log.
    for edge in {text[:_EDGE].partition("\n")[0], text[-_EDGE:].rpartition("\n")[2]}:
        if not any(sentence.text == edge for sentence in typed[:1] + typed[-1:]):
            said = controls_in([Sentence(edge, "", False, False)])
            controls |= said if edge.startswith("[") else said & {"skip"}
    for silence in ("pause", "skip"):
        if silence in controls:
            return Reading(silence, _privately(text, today))
    statements = _statements(text, typed, today)
    if last_reply and typed and (choice := _choice(typed[0].text, last_reply)):
        statements = [choice, *(found for found in statements if found.text != typed[0].text)]
    if "resume" in controls:
        return Reading("resume", tuple(statements))
    disputed = not statements and 0 < len(typed) <= 2 and all(_is_bare_dispute(sentence.text) for sentence in typed)
    return Reading("dispute" if disputed else None, tuple(dict.fromkeys(statements)))


def passed_over(text: str, today: date) -> list[Sentence]:
    """The sentences that `read_prompt` neither took nor ruled out, each less any request beside it."""
    reading = read_prompt(text, None, today)
    if reading.control not in (None, "resume"):
        return []
    taken = [found.text for found in reading.statements]
    left: list[Sentence] = []
    adjacent = False
    for sentence in _ends(sentences(text)):
        own = without_task(sentence.text[:_LONGEST_SENTENCE])
        cues = cues_of(own)
        if "foreign" in cues:
            break
        settled = any(own in kept or kept in sentence.text for kept in taken) or has_control_words(own)
        if settled or in_doubt(cues) or len(sentence.text) > _LONGEST_SENTENCE:
            adjacent = False
            continue
        follows = adjacent and sentence.adjacent and not sentence.listed and sentence.text.startswith(own)
        left.append(sentence._replace(text=own, adjacent=follows))
        adjacent = sentence.text.endswith(own)
    return left


def statement(text: str, kind: str, today: date, explicit: bool = False) -> Statement:
    """A statement of the given kind, with its date resolved and its wording read for a changed mind."""
    revises = bool(cues_of(text) & {"change", "wrong"}) or text.lower().startswith(_SECOND_THOUGHTS)
    due = None
    if kind == "deadline":
        from longmemo.text.dates import find_due  # its patterns are compiled only for a deadline

        due = find_due(text, today)
    return Statement(text, kind, due.isoformat() if due else None, explicit, revises)


def _privately(text: str, today: date) -> tuple[Statement, ...]:
    """The one thing that a prompt which is off the record may store."""
    asked = re.match(_PRIVATELY, text)
    said = text[asked.end() :].partition("\n\n")[0].strip() if asked else ""
    return (statement(said, _asked_kind(said), today, explicit=True)._replace(private=True),) if said else ()


def _ends(typed: list[Sentence]) -> list[Sentence]:
    """The middle of a very long prompt is pasted text."""
    if len(typed) <= _FIRST_SENTENCES + _LAST_SENTENCES:
        return typed
    resumed, *last = typed[-_LAST_SENTENCES:]
    return [*typed[:_FIRST_SENTENCES], resumed._replace(adjacent=False), *last]


def _choice(answer: str, reply: str) -> Statement | None:
    from longmemo.capture.choices import chosen

    text = chosen(answer, reply)
    return Statement(text, "decision") if text else None


def _statements(prompt: str, typed: list[Sentence], today: date) -> list[Statement]:
    found: list[Statement] = []
    taken = -1  # the last sentence that is part of a statement
    foreign = building = False
    for at, sentence in enumerate(typed):
        if at <= taken:
            continue
        before = typed[at - 1].text if at - 1 > taken and sentence.adjacent else None
        asked = to_remember(sentence.text)
        if asked is not None:
            texts, last = meant(prompt, typed, at, asked)
            if not texts and found and taken == at - 1:
                found[-1] = found[-1]._replace(explicit=True)
            elif not texts and at:
                texts = [typed[at - 1].text] if sentence.adjacent else []
            found += [statement(text, _asked_kind(text), today, explicit=True) for text in texts]
            taken = last
            continue
        if len(sentence.text) > _LONGEST_SENTENCE or _FIRST_SENTENCES <= at < len(typed) - _LAST_SENTENCES:
            continue
        text = without_task(sentence.text)
        cues = cues_of(text)
        foreign = foreign or "foreign" in cues
        if building and not cues & {"ours", "project", "aside"}:
            cues |= {"detail"}
        building = building or "builds" in cues
        if before and _is_bare_dispute(before) and "wrong" not in cues:
            text = before + sentence.joint + text
            cues |= {"wrong"}
        kind = None if foreign else _kind(text, cues)
        if not kind:
            continue
        if before and before not in text and "refers_back" in cues and _gives_context(before):
            text = before + sentence.joint + text
        taken = at
        if text.endswith(sentence.text) and at + 1 < len(typed) and _continues(typed[at + 1]):
            taken += 1
            text += typed[taken].joint + typed[taken].text
        if _has_content(text):
            found.append(statement(text, kind, today))
    return found


def _kind(text: str, cues: frozenset[str]) -> str | None:
    kind = clear_kind(cues)
    if "wrong" in cues and kind not in ("deadline", "decision"):
        passing = in_doubt(cues) or cues & {"pointing", "task", "trouble"}
        return "lesson" if kind or (not passing and not _is_bare_dispute(text)) else None
    return kind


def _asked_kind(text: str) -> str:
    cues = cues_of(text[:_LONGEST_SENTENCE])
    return likely_kind(cues) or ("preference" if "taste" in cues else "deadline" if {"date", "by"} <= cues else "fact")


def _is_bare_dispute(sentence: str) -> bool:
    if len(sentence) > 60 or "wrong" not in cues_of(sentence):
        return False
    parts = [sentence[start:end] for start, end in clause_spans(sentence)]
    return all(
        part.lower().strip(" .!。！") in _DENIALS or ("wrong" in cues_of(part) and _size(part) <= _LONGEST_DISPUTE)
        for part in parts
    )


def _size(clause: str) -> int:
    """About how many words it has."""
    return len(clause.strip()) * 3 // 4 if has_chinese(clause) else len(clause.split())


def _gives_context(sentence: str) -> bool:
    return len(sentence) <= _LONGEST_SENTENCE and not cues_of(sentence) & {"question", "opens_task"}


def _continues(sentence: Sentence) -> bool:
    if not sentence.adjacent or sentence.listed or len(sentence.text) > 160 or to_remember(sentence.text) is not None:
        return False
    cues = cues_of(sentence.text)
    return "refers_back" in cues and not in_doubt(cues) and not cues & {"task", "trouble", "pointing"}


def _has_content(text: str) -> bool:
    return len(text) >= 6 if has_chinese(text) else len(text.split()) >= 2
