"""Read a prompt before the agent replies: what it tells the memory to do, and what it clearly states for good."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from longmemo.capture.controls import controls_in, has_control_words
from longmemo.capture.cues import clause_spans, clear_kind, cues_of, has_chinese, in_doubt, likely_kind, without_task
from longmemo.capture.prose import REMEMBER_WORDS, Sentence, masked, sentences, without_bullet
from longmemo.text.redact import own_words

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


_ENGLISH = (
    r"(?i)(?:(?:ok|okay|and|also|oh|btw|please|pls|just|so|now|but|hey|always|can you|could you|(?:keep|bear) in mind|"
    r"i (?:want|need) you to|i'?d like you to|you (?:should|must|need to|have to)|(?:be|make) sure (?:to|you))[, ]+)*"
    r"(?:remember|memori[sz]e|make a note(?: of)?|note for the future|save to memory)(?![\w-])"
    r"(?! me\b)(?! (?:when|how|what|why|where)\b(?! to\b| you\b| \w+ing\b|.*:))"
    r"(?: (?:all (?:of )?)?(?:this|that|these|the following)(?: for (?:later|next time|the future))?"
    r"(?=\s*(?:[:：,.!—-]|$))| that\b| to\b)?(?: please)?[\s:：,，!—]*(?:-+\s+)?(?:\.(?:\s|$))?"
)
_CHINESE = (
    r"(?:(?:好的|对了|另外|还有|以后|请|請|麻烦|你要|你|帮我|幫我|给我|一定|务必|千万|要)[，, ]*)*"
    # "记住密码" alone is the name of a checkbox.
    r"(?:[记記]住(?!(?:密[码碼]|我|登[录錄](?:状态)?)(?:[，。]|的?(?:功能|选项|選項|按钮|按鈕|[复勾]选|框|开关|逻辑)|"
    r"[这那]个|不生效|不起作用|没生效|没用|失效|坏了|$))|[记記]一下|[记記]下[来來]?|牢[记記])"
    r"(?:(?:[这這]|以下|下面)(?:[一几]?[点點条條个個些段]|件事|内容)?(?=[：:，,。]|$))?(?:了|啊|哈|哦)?[\s：:，,。！!]*"
)
_COLONS = (":", "：")
_FENCES = ("```", "~~~", '"""')
_POINTS_AHEAD = ("this", "these", "following", "below", "这", "這", "以下", "下面", "如下")
_MOVES_ON = ("now ", "now,", "ok ", "ok,", "okay", "anyway", "thanks", "现在帮", "现在先", "现在把", "好了", "谢谢")
_LONGEST_BLOCK = 4000


def to_remember(sentence: str) -> str | None:
    """What the sentence asks to have remembered: empty for neighbouring text, None when it does not ask."""
    lowered = sentence.lower()
    triggers = {_ENGLISH if word.isascii() else _CHINESE for word in REMEMBER_WORDS if word in lowered}
    if not triggers:
        return None
    shown = masked(sentence)
    for start, _ in clause_spans(sentence):
        start += len(shown[start:]) - len(shown[start:].lstrip())
        for trigger in triggers:
            if match := re.compile(trigger).match(shown, start):
                after = sentence[match.end() :].strip()
                ordered = match[0].rstrip().endswith(_COLONS) or match[0].lower().startswith(("can you", "could you"))
                if shown.endswith(("?", "？", "吗", "没")) and not ordered:
                    return _before_question(after)
                return after if any(map(str.isalnum, after)) else sentence[:start].rstrip(" ,;:，；：—-")
    return None


def meant(text: str, typed: list[Sentence], at: int, asked: str) -> tuple[list[str], int]:
    """The texts to store for sentence `at`, which asks for `asked`, and the last sentence that they use up.

    There are none when it points back: "We use pnpm. Remember that."
    """
    request = typed[at].text
    ends = _sentence_ends(text, typed)
    end = [next(ends) for _ in range(at + 1)][-1]
    if block := _block(text[end : end + 2 * _LONGEST_BLOCK], request, asked):
        last = at + sum(later <= end + len(block) for later in ends)
        return ([_cut(asked + block)] if asked else _items(_cut(block.lstrip(":：").strip()))), last
    last = at
    if not asked:
        if at + 1 == len(typed) or not (request.endswith(_COLONS) or (at == 0 and not _moves_on(typed[1].text))):
            return [], at
        last += 1
        asked = typed[last].text
    elif not request.endswith(asked):
        return [asked], at
    for sentence in typed[last + 1 :]:
        if not sentence.adjacent or "\n\n" in sentence.joint or _moves_on(sentence.text):
            break
        asked += sentence.joint + sentence.text
        last += 1
    return [_cut(asked)], last


def _before_question(text: str) -> str | None:
    """In "remember we use pnpm, can you fix the build?" only the last clause asks."""
    spans = clause_spans(text)
    asking = next((at for at, (start, end) in enumerate(spans) if "asks" in cues_of(text[start:end])), 0)
    return text[: spans[asking - 1][1]] if asking else None


def _sentence_ends(text: str, typed: list[Sentence]) -> Iterator[int]:
    end = 0
    for sentence in typed:
        end = max(text.find(sentence.text, end), end) + len(sentence.text)
        yield end


def _block(following: str, request: str, asked: str) -> str:
    """The lines that the request introduces, as typed: they may be code, settings or a log, which are no sentences."""
    first, *lines = following.splitlines(keepends=True) or [""]
    opening = following.lstrip()
    set_apart = opening.startswith(_FENCES) or without_bullet(opening) != opening
    if first.strip():
        introduces = first.lstrip().startswith(_FENCES + _COLONS)
    else:
        points = not asked or any(word in asked.lower() for word in _POINTS_AHEAD)
        introduces = request.endswith(_COLONS) or (set_apart and points)
    if not introduces:
        return ""
    block, gap, fenced = "", False, False
    for line in (first, *lines):
        words, begun = line.strip(), bool(block.strip(" \r\n:："))
        marked = words.startswith(_FENCES) or line[:1].isspace() or without_bullet(words) != words
        if words and begun and not (fenced or marked) and (gap or _moves_on(words)):
            break
        fenced ^= sum(map(line.count, _FENCES)) % 2 == 1
        block, gap = block + line, not words
    return block.rstrip() if any(map(str.isalnum, block)) else ""


def _items(block: str) -> list[str]:
    """Bullets stand alone, so that each can be replaced alone; numbered steps belong together."""
    lines = [line.rstrip() for line in block.splitlines() if line.strip()]
    if all(without_bullet(line) != line and not line[0].isdigit() for line in lines):
        return [item for item in map(without_bullet, lines) if item]
    return [block]


def _moves_on(line: str) -> bool:
    """Whether the user has turned from what is to be remembered to the work at hand."""
    if not (typed := sentences(line)):
        return False
    cues = cues_of(typed[0].text)
    if "question" in cues or line.lower().startswith(_MOVES_ON) or to_remember(typed[0].text) is not None:
        return True
    if "momentary" in cues and "refers_back" not in cues:
        return True
    step = cues & {"step", "general", "standing"} or line.lower().startswith(("then ", "然后", "接着"))
    return ("opens_task" in cues and ("errand" in cues or not step)) or {"trouble", "pointing"} <= cues


def _cut(text: str) -> str:
    if len(text) <= _LONGEST_BLOCK:
        return text
    kept = text[:_LONGEST_BLOCK]
    return kept + "…" + "\n```" * (kept.count("```") % 2)
