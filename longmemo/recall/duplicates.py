"""Tell when two memories say the same. In doubt they do not: a repeat wastes a line, a wrong merge hides a fact."""

import unicodedata

from longmemo.core.memory import Memory
from longmemo.text.sizes import is_long
from longmemo.text.terms import is_cjk, literals, words

# ruff: noqa: SIM905

_FILLERS = frozenset(
    """
    a also always an are as be for in is it just of our please really remember should so that the this very we will
    的 了 吧 啊 呢 哦 请 都 也 就 我 们 要 是 来
    """.split()
)
_CHINESE_FILLERS = (("使用", "用"), ("采用", "用"), ("记住", ""), ("记得", ""), ("一律", ""), ("统一", ""))


def gist(memory: Memory) -> tuple[str | None, ...]:
    """Equal for texts that differ only in case, punctuation, plurals and filler words."""
    if is_long(memory.text):
        return memory.due, "".join(memory.text.lower().split())
    text = memory.text
    for phrase, plain in _CHINESE_FILLERS:
        text = text.replace(phrase, plain)
    units = [unit for word in words(text) for unit in (word if is_cjk(word) else [word])]
    # A capital in mid-sentence makes a name: "plan A".
    kept = [unit.lower() for index, unit in enumerate(units) if (unit if index else unit.lower()) not in _FILLERS]
    signs = "".join(
        mark
        for mark in text
        if not mark.isalnum() and (unicodedata.category(mark) in ("Sm", "Sc", "So") or mark == "%")
    )
    return (
        memory.due,
        signs + "-" * f" {text}".count(" -"),
        *literals(memory.text),
        *(word.removesuffix("s") if len(word) > 3 else word for word in kept or [text]),
    )
