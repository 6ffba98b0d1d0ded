"""What a decision record says about itself: its title, status and date, in any of the common templates."""

import re
from typing import NamedTuple

from longmemo.text.front_matter import front_matter, pairs

_STATUS_NAMES = ("status", "state", "decision status", "adr status", "状态", "狀態", "决策状态", "決策狀態", "当前状态")
_DECIDED = ("date", "decision date", "date decided", "decided", "decided on")
_DECIDED_ZH = ("日期", "决策日期", "決策日期", "决策时间", "時間", "时间")
_CREATED = ("created", "created on", "created at", "date created", "creation date", "创建日期", "创建时间", "建立日期")
_DATE_NAMES = (*_DECIDED, *_DECIDED_ZH, *_CREATED, "last updated", "updated", "更新日期")  # The first found holds.
_METADATA_HEADINGS = ("metadata", "meta", "header", "info", "元数据", "元信息", "基本信息", "基本資訊")
_LINK_HEADING = (
    r"links?|related.*|supers?[ec]e?de[sd](?: by)?|replace[sd](?: by)?|amend.*|相[关關].*|[关關][联聯].*|被?取代"
)
_DECISION_HEADING = r"(?:the )?decision(?: outcome)?|(?:最[终終])?[决決][策定议議](?:内容|內容|结果|結果)?"

SUPERSEDED = r"super[sc]eded|replaced|obsoleted|取代|替代|代替|替[换換]|推翻"
PARTLY = r"\bpart(?:ly|ial|ially|s)?\b|\bsections?\b|\bportions?\b|部分|局部|一[节節条條]|措[辞辭]|中的|中[「“]"
_STATUSES = {
    "superseded": SUPERSEDED,
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|not (?:accepted|approved)"
    r"|拒[绝絕]|否[决決]|[驳駁]回|撤回|[不未](?:[采採][纳納用]|通[过過]|接受)",
    "deprecated": r"deprecated|obsolete|retired|revoked|reverted|[废廢][弃棄止除]|[弃棄]用|作[废廢]|[过過][时時]|失效",
    "proposed": r"propos(?:ed|al)|pending|draft|review\b|discussion|\bopen\b|\brfc\b|\bwip\b|deferred"
    r"|提[议議案]|草[案稿]|待|[讨討][论論]中|[评評][审審]中",
    "accepted": r"accepted|approved|adopted|agreed|decided|implemented|\bactive\b|\bdone\b|\bfinal\b|amended"
    r"|接受|[采採][纳納用]|通[过過]|批准|生效|[确確][定认認]|已[决決]定|已[实實][施现現]",
}
_NUMBERING = (
    r"(?i)^\[?(?:(?:m?adr|decision(?: record)?|[决決]策(?:[记記][录錄])?)[ _#-]*\d++\]?"
    r"|\d++(?=[.:：、)]\D| [-–—] )|0\d++(?= )|adr(?=[:：]))[\s.:：、)–—-]*"
)


class Header(NamedTuple):
    text: str  # the document without its front matter
    title: str | None
    status: str | None
    partly_superseded: bool
    date: str | None  # as it is written
    statements: tuple[str, ...]  # the lines that speak of the record itself, not of its subject
    prose: tuple[str, ...]  # the other paragraphs, without code
    has_decision: bool


def read_header(document: str) -> Header:
    front, text = front_matter(document.replace("\N{NO-BREAK SPACE}", " "))
    sections = _sections(text)
    fields = _fields([f"{key}: {value}" for key, value in pairs(front)])
    title = next((value.strip("\"'") for name, value in fields if name == "title"), None)
    if len(sections) > 1 and not _is_known_heading(sections[1][0]) and _name(sections[1][0]) not in ("context", "背景"):
        heading, lines = sections.pop(1)
        title = title or heading
        sections[0][1].extend(lines)
    prose: list[str] = []
    for heading, lines in sections:
        name = _name(heading)
        if not heading or name in _METADATA_HEADINGS or _is_field(heading):
            fields += _fields([heading, *lines])
        elif name in _STATUS_NAMES or name in _DATE_NAMES:
            fields += [(key or name, value) for key, value in _fields(lines)]
            fields += [(name, f"{key} {value}") for key, value in _fields(lines) if key and _status_of(key)]
        elif re.fullmatch(_LINK_HEADING, name):
            fields += [(key or name, value) for key, value in _fields(lines)]
        else:
            prose += _paragraphs(lines)
    statuses = [value for name, value in fields if name in _STATUS_NAMES]
    return Header(
        text=text.strip(),
        title=re.sub(_NUMBERING, "", title.replace("**", "")).strip() or None if title else None,
        status=_status(statuses),
        partly_superseded=any(re.search(SUPERSEDED, s.lower()) and re.search(PARTLY, s.lower()) for s in statuses),
        date=next((value for wanted in _DATE_NAMES for name, value in fields if name == wanted and value), None)
        or next((day[0] for status in statuses if (day := re.search(r"\d{4}-\d\d-\d\d(?![\w-])", status))), None),
        statements=tuple(value if name in ("", *_STATUS_NAMES) else f"{name}: {value}" for name, value in fields),
        prose=tuple(prose),
        has_decision=any(re.fullmatch(_DECISION_HEADING, _name(heading)) for heading, _ in sections),
    )


def _sections(text: str) -> list[tuple[str, list[str]]]:
    """Each heading with its lines, after the lines that have none. Code and comments are left out."""
    text = re.sub(r"<!--.*?(?:-->|\Z)", "", text, flags=re.DOTALL)
    sections: list[tuple[str, list[str]]] = [("", [])]
    fence = None
    for line in map(str.strip, text.split("\n")):
        lines = sections[-1][1]
        if line.startswith(fence or ("```", "~~~")) and (fence or line[:3] not in line.lstrip("`~")):
            fence = None if fence else line[:3]
        elif fence or (not line and lines[-2:] == ["", ""]):
            continue
        elif heading := re.match(r"(?:#{1,6}(?!\d)\s*|={1,6} +)([^#\s].*)", line):
            sections.append((heading[1].removesuffix(" #").rstrip(), []))
        elif re.fullmatch(r"={3,}|-{3,}", line) and _is_underlined(lines):
            sections.append((lines.pop(), []))
        # Such as **Status** on a line of its own.
        elif _is_known_heading(line) and not line.startswith(("-", "* ", "|")):
            sections.append((line, []))
        else:
            lines.append(line)
    return sections


def _is_underlined(lines: list[str]) -> bool:
    alone = len(lines) < 2 or not lines[-2].strip("=-")
    return bool(lines and lines[-1]) and alone and not _is_field(lines[-1])


def _is_field(line: str) -> bool:
    return any(value and name in _STATUS_NAMES + _DATE_NAMES for name, value in _fields([line]))


def _is_known_heading(heading: str) -> bool:
    name = "" if re.search("[:：].*[^*_ ]", heading[:80]) else _name(heading)
    return name in _STATUS_NAMES or bool(re.fullmatch(_DECISION_HEADING, name))


def _name(label: str) -> str:
    """`**Superseded-By**`, `2. Status` and `状态 (Status)` as plain lower-case words."""
    name = " ".join(re.sub(r"[\W\d_]+|^[一二三四五六七八九十]+、", " ", label[:80].lower()).split())
    first, _, rest = name.partition(" ")
    return first if rest and first.isascii() != rest.isascii() else name


def _fields(lines: list[str]) -> list[tuple[str, str]]:
    """(name, value) for `Name: value` and for table cells; ("", line) for any other line."""
    fields: list[tuple[str, str]] = []
    columns: list[str] = []
    list_name = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_item = line.startswith(("- ", "* ", "+ "))
        line = re.sub(r"~~[^~]*~~|\*\*|__|`|<br ?/?>", "", line[:2000]).lstrip("-*+>: \t").strip()
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not line.strip("|-: "):
            columns = columns if line else []
        elif re.fullmatch(r"[|: -]++", following) and "|" in following and _names_columns(cells):
            columns = [_name(cell) for cell in cells]
        elif columns:
            fields += zip(columns, cells, strict=False)
        elif len(cells) > 1 and (line.startswith("|") or _name(cells[0]) in _STATUS_NAMES + _DATE_NAMES):
            fields.append((_name(cells[0]), cells[1]))
        elif is_item and list_name and not _field(line)[0]:  # under `Supersedes:` on a line of its own
            fields.append((list_name, line))
        else:
            list_name = _name(line) if line.endswith((":", "：")) else ""
            fields += map(_field, re.split(r"(?i)[\s|·,;，；]\s?(?=(?:status|date|状态|狀態|日期)[:：])", line))
    return fields


def _names_columns(cells: list[str]) -> bool:
    """`| Status | Date |` heads two columns, while `| Status | Accepted |` is a field itself."""
    known = [_name(cell) in _STATUS_NAMES + _DATE_NAMES for cell in cells]
    return any(known[1:]) or (known[0] and len(cells) > 2)


def _field(text: str) -> tuple[str, str]:
    pair = re.match(r"([^:：\[\]\d]{1,40})[:：](?!//)(.*)", text)
    return (_name(pair[1]), pair[2].strip(" \t|·*_\"'")) if pair else ("", text)


def _paragraphs(lines: list[str]) -> list[str]:
    """Wrapped lines are joined; list items and table rows stand alone."""
    parts = re.split(r"\n(?=\n|[-*+|] |\d+\. )", "\n".join(line.lstrip("> ") for line in lines))
    return [" ".join(part.split()) for part in parts if part.strip()]


def _status(lines: list[str]) -> str | None:
    """A status section may list the record's history, in which the last entry holds."""
    said = [status for index, line in enumerate(lines) if (status := _status_of(line, leading=index > 0))]
    return next((status for status in ("superseded", "deprecated") if status in said), said[-1] if said else None)


def _status_of(line: str, *, leading: bool = False) -> str | None:
    line = re.sub(r"\]\([^)]*+\)?|\[(?![ x]\])[^\]]*+(?=\]\()", " ", line.lower())
    line = line.rpartition("→")[2].rpartition("->")[2]
    found = sorted((match.start(), status) for status, words in _STATUSES.items() if (match := re.search(words, line)))
    if not found or line.startswith("[ ]") or len(found) > 3:  # an unticked box, or the template's list of choices
        return None
    start, status = found[0]
    if leading and not re.fullmatch(r"(?:[^\w]|[\dx]|partly|partially|[已被由].*)*+", line[:start]):
        return None
    if status == "superseded" and re.search(PARTLY, line):
        return "accepted"
    if status == "superseded" and not line[start].isascii() and not re.search("[被由]|已[经經]?$", line[:start]):
        return found[1][1] if len(found) > 1 else None  # "取代 ADR-3" is said by the successor
    return status
