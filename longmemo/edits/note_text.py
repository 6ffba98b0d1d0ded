"""Reading someone's own Markdown as memories: one for each bullet, paragraph or list of steps."""

import re
from datetime import datetime, time
from itertools import groupby

from longmemo.core import times
from longmemo.core.memory import KINDS, Draft
from longmemo.text.front_matter import front_matter, pairs
from longmemo.text.headings import day_in, is_subject, section_named, section_of
from longmemo.text.outline import Entry, entries, unwrapped, with_steps

_TYPES = {"user": "profile", "feedback": "preference"}  # As agents' own memory files name them.
_LONGEST_TAG = 80


def drafts_in(name: str, text: str) -> list[Draft]:
    """The kind comes from the nearest heading that suggests one, the front matter, or the file's name.

    The tags are its subjects, which `with_subjects` has yet to put in the text.
    """
    text = text.replace("\xa0", " ")
    # A note may open with a rule, and what follows that is text unless it starts with a field.
    fields, rest = front_matter(text) if re.match(r"\s*+---\s++[\w-]+:", text) else ({}, text)
    stated = {key: " ".join(line for _, line in lines) for key, lines in groupby(pairs(fields), lambda pair: pair[0])}
    closed, end, rest = rest.rpartition("-->")  # Unclosed ones are slow to pass.
    body = re.sub(r"(?s)(?<!\\)<!--(?!\s*[0-9a-f]{8}\s*-->).*?-->", "", closed + end) + rest
    *folders, stem = name.rpartition(".")[0].split("/")
    type = stated.get("kind") or stated.get("type") or ""
    hints = (_TYPES.get(type), section_named(type), *map(section_named, (stem, *folders[:0:-1])))
    usual = next((hint for hint in hints if hint in KINDS), None)
    found = [Entry(stated["description"], ())] if stated.get("description") and not body.strip() else []
    written = with_steps(entries(body, lone_headings=True))
    found += [entry for entry in written if not entry.tag]  # Tagged lines are from a view.
    drafts = []
    for headings, under in groupby(found, key=lambda entry: entry.headings):
        section = section_of(headings)
        kind = section if section in KINDS else usual
        day = next(filter(None, map(day_in, (*headings[::-1], stem))), None)
        at = times.stamp(min(datetime.combine(day, time(12)), datetime.now())) if day else None
        tags = subjects(headings)
        for said, is_steps in _passages([*under], headings):
            each = "procedure" if is_steps and kind in (None, "fact", "procedure") else kind or "fact"
            drafts.append(Draft(said, each, tags=tags, privacy="personal", at=at, source=name))
    return [draft for draft in drafts if any(map(str.isalnum, draft.text))]


def procedures_among(added: list[Entry]) -> list[tuple[str, list[Entry]]]:
    """Numbered lines that were added to a view together are the steps of one procedure."""
    found = []
    for headings, under in groupby(added, key=lambda entry: entry.headings):
        steps = [entry for entry in under if _is_numbered(entry)]
        if len(steps) > 1 and section_of(headings[1:]) in (None, "procedure") and section_of(headings) != "lesson":
            title = [f"{each}:" for each in headings[1:][-1:] if is_subject(each)]
            found.append(("\n".join([*title, *(_written(step, True) for step in steps)]), steps))
    return found


def with_nested(added: list[Entry]) -> list[Entry]:
    """Bullets that were added under another say little without it."""
    whole: list[Entry] = []
    for entry in added:
        last = whole[-1] if whole else entry
        if last.marker and entry.indent > last.indent and entry.headings == last.headings and entry.ticked is None:
            whole[-1] = last._replace(text=f"{last.text}\n{_written(entry, True)}")
        else:
            whole.append(entry)
    return whole


def subjects(headings: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(each[:_LONGEST_TAG] for each in headings if is_subject(each))


def with_subjects(text: str, about: tuple[str, ...]) -> str:
    """A memory is read without its headings, and "Safe to wipe" must not lose its "Staging"."""
    unsaid = [each.rstrip(":：") for each in about[-2:] if not _names(text, each.rstrip(":："))]
    gap = "\n" if text.startswith(("```", "~~~", "|")) else " "
    return f"{' › '.join(unsaid)}:{gap}{text}" if unsaid else text


def without_subjects(text: str, about: tuple[str, ...]) -> str:
    last = [each.rstrip(":：") for each in about[-2:]]
    lead = next((each for each in (" › ".join(last), *last) if each and text.startswith(f"{each}:")), None)
    is_steps = lead and re.match(r"\n\s*\d", text[len(lead) + 1 :])  # Their title is part of them.
    return text[len(lead) + 1 :].lstrip() if lead and not is_steps else text


def _names(text: str, subject: str) -> bool:
    if not subject.isascii():
        return subject in text
    return re.search(rf"(?ai)(?<!\w){re.escape(subject)}(?!\w)", text) is not None


def _passages(under: list[Entry], headings: tuple[str, ...]) -> list[tuple[str, bool]]:
    """What is nested stays with its bullet, code with its introduction, and steps with each other."""
    is_list = section_of(headings) not in (None, "procedure")  # Numbered decisions are not steps.
    groups: list[list[Entry]] = []
    for entry in under:
        last = groups[-1] if groups else None
        is_step = _is_numbered(entry) and not is_list
        if last and (
            (entry.indent > last[0].indent and last[0].marker)
            or entry.text.startswith(("```", "~~~"))
            or (is_step and (any(map(_is_numbered, last)) or last[-1].text.endswith((":", "："))))
            or (entry.indent and any(map(_is_numbered, last)))
        ):
            last.append(entry)
        else:
            groups.append([entry])
    found = []
    for group in groups:
        is_steps = sum(map(_is_numbered, group)) > 1 and not is_list
        lines = [_written(entry, n > 0 or (is_steps and _is_numbered(entry))) for n, entry in enumerate(group)]
        title = [f"{headings[-1]}:"] if is_steps and headings and _is_numbered(group[0]) else []
        found.append(("\n".join(title + lines), is_steps))
    return found


def _is_numbered(entry: Entry) -> bool:
    return entry.marker[:1].isdigit()


def _written(entry: Entry, with_marker: bool) -> str:
    marker = f"{' ' * entry.indent}{entry.marker} " if with_marker and entry.marker else ""
    box = {None: "", False: "[ ] ", True: "[x] "}[entry.ticked]
    return marker + box + (entry.text if entry.text.startswith("|") else unwrapped(entry.text))
