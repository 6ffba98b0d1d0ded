"""What a heading or a file's name says of the lines under it, in English and Chinese."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache

NOTES = "notes"  # A section that mixes kinds.
SLOTS = ("task", "todo", "blocker")

# The first that fits holds.
_WORDS = {
    NOTES: "recent notes|key context|最近记录|关键上下文",
    "task": "current task|当前任务",
    "todo": "to-?do|pending action|next step|待办|下一步",
    "blocker": "blocker|阻塞",
    "lesson": "lesson|learning|gotcha|pitfall|mistake|troubleshooting|教训|经验|踩坑",
    "procedure": "procedure|procedural|how[ -]to|workflow|runbook|playbook|step|recipe|流程|步骤|如何|操作指南",
    "decision": "decision|决策|决定|选型",
    "preference": "preference|偏好|喜好",
    "constraint": "constraint|rule|convention|约束|规则|规范|约定",
    "deadline": "deadline|due date|截止",
    "profile": "profile|about me|about the user|用户画像|关于我|个人信息",
    "episode": "episode|episodic|daily log|journal|diary|经历|日志$|日记",
    "fact": "fact|semantic|事实",
}
_GENERAL = (
    "memory|memories|md|note|long.term|project|user|my|our|and|key|recent|important|general|other|misc|learned|learnt|"
    "today|yesterday|earlier|later|morning|afternoon|evening|summary|overview|今天|昨天|上午|下午|晚上|总结|概述|"
    "记忆|长期|笔记|项目|用户|我的|最近|重要|关键|其他|日期|事项"
)


@cache
def section_named(heading: str) -> str | None:
    """A kind, a slot of the session state, NOTES, or None if it says nothing."""
    plain = _plain(heading)
    if exact := _exact().get(plain.removesuffix("s")):
        return exact
    patterns = ((section, f"(?<![a-z])(?:{words})s?(?![a-z])") for section, words in _WORDS.items())
    found = (
        section
        for section, pattern in patterns
        if any(word[:2] in plain for word in _WORDS[section].split("|")) and re.search(pattern, plain)
    )
    return next(found, None) or ("episode" if day_in(plain) else None)


def section_of(headings: Iterable[str]) -> str | None:
    """The innermost heading that says anything decides."""
    return next(filter(None, map(section_named, reversed([*headings]))), None)


@cache
def is_subject(heading: str) -> bool:
    """Whether it says what its lines are about, and not only what kind they are or when they were written."""
    rest = re.sub(f"(?<![a-z])(?:{'|'.join(_WORDS.values())}|{_GENERAL})s?(?![a-z])", "", _plain(heading))
    return any(map(str.isalpha, rest)) and not day_in(heading)


def day_in(name: str) -> date | None:
    match = re.search(r"(?<!\d)(20\d\d)[-_./年]?(\d\d|\d(?=\D))[-_./月]?(\d\d?)(?!\d)", name) if "20" in name else None
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().replace("_", " ").split())


@cache
def _exact() -> dict[str, str]:
    """Our own headings are found without compiling a pattern, which the hook has no time for."""
    ours = {"to-do": "todo", "recent decision": "decision", "最近决策": "decision", "经验教训": "lesson"}
    words = {word.removesuffix("s"): section for section, words in _WORDS.items() for word in words.split("|")}
    return words | ours | {"截止日期": "deadline"}
