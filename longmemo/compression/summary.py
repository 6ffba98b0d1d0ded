"""The seven sections of a summary, as text and back, and which lines go first when room is short."""

import re
from collections.abc import Callable
from itertools import zip_longest

from longmemo.text.labels import one_line, phrase

Sections = dict[str, list[str]]  # Oldest line first.

HEADINGS = {
    "goal": ("Goal", "目标"),
    "plan": ("Plan", "计划"),
    "done": ("Done", "已完成"),
    "current": ("Current step", "当前步骤"),
    "decisions": ("Decisions", "决策"),
    "files": ("Files", "文件"),
    "problems": ("Open problems", "未解决的问题"),
}
LABELS = {
    "then": ("Then: ", "随后："),
    "doing": ("Doing: ", "进行中："),
    "next": ("Next: ", "下一步："),
    "said": ("Last said: ", "最近说明："),
    "ran": ("Last action: ", "最近操作："),
    "passes": ("Now passes: ", "现已通过："),
    "committed": ("Committed: ", "已提交："),
    "agent": ("Agent: ", "助手："),
    "system": ("System: ", "系统："),
    "edited": ("Edited: ", "已修改："),
    "read": ("Read: ", "已读取："),
    "named": ("Mentioned: ", "提及："),
}
_LEAD = ("Summary of this conversation, the messages below included.", "本次对话的摘要，已包含其后的消息。")
_MORE = "…"
_SHORTEST_GOAL = 60


def label(key: str, language: str) -> str:
    return LABELS[key][language == "zh"]


def unlabelled(line: str) -> tuple[str, str]:
    """The key of its label, in either language, and the rest."""
    found = ((key, line.removeprefix(one)) for key, both in LABELS.items() for one in both if line.startswith(one))
    return next(found, ("", line))


def parsed(body: str) -> tuple[Sections, str]:
    """The sections of an earlier summary, and its language."""
    sections: Sections = {key: [] for key in HEADINGS}
    keys = {f"## {heading}": key for key, both in HEADINGS.items() for heading in both}
    lines: list[str] = []
    for line in body.split("\n"):
        if line in keys:
            lines = sections[keys[line]]
        elif line.startswith("- "):
            lines.append(line[2:])
    return sections, "zh" if _LEAD[1] in body else "en"


def fitted(sections: Sections, language: str, fits: Callable[[str], bool]) -> str:
    """As many lines as fit. If none do, the shortest summary there is: the headings and the goal's first words."""
    ranked = _by_worth(sections)
    low, high = 0, len(ranked)
    while low < high:
        middle = high if (low, high) == (0, len(ranked)) else (low + high + 1) // 2
        low, high = (middle, high) if fits(_text(sections, set(ranked[:middle]), language)) else (low, middle - 1)
    if low:
        return _text(sections, set(ranked[:low]), language)
    goal = [one_line(line, _SHORTEST_GOAL) for line in sections["goal"]]
    return _text(sections | {"goal": goal}, {("goal", 0)}, language)


def _text(sections: Sections, chosen: set[tuple[str, int]], language: str) -> str:
    rows = [_LEAD[language == "zh"]]
    for key, headings in HEADINGS.items():
        lines = [f"- {line}" for place, line in enumerate(sections[key]) if (key, place) in chosen]
        more = [_MORE] if len(lines) < len(sections[key]) else []
        rows += [f"## {headings[language == 'zh']}", *(lines + more or [phrase("none", language)])]
    return "\n".join(rows)


def _by_worth(sections: Sections) -> list[tuple[str, int]]:
    def places(key: str, wanted: Callable[[str], object] = bool) -> list[tuple[str, int]]:
        return [(key, place) for place, line in enumerate(sections[key]) if wanted(line)]

    def newest(key: str, *labels: str) -> list[tuple[str, int]]:
        return places(key, lambda line: not labels or unlabelled(line)[0] in labels)[::-1]

    steps_left = places("plan", lambda line: re.match(r"\[[ >]\]", line))
    # Taking turns keeps one long section from crowding out the others.
    needed = (steps_left, newest("problems"), newest("decisions", ""), newest("files", "edited"), places("current"))
    useful = (newest("done"), newest("goal"), newest("decisions"), places("plan"))
    first = [*places("goal")[:1], *places("current")[:1], *newest("goal")[:1]]
    in_turn = [place for tier in (needed, useful) for rank in zip_longest(*tier) for place in rank if place]
    return list(dict.fromkeys([*first, *in_turn, *newest("files")]))
