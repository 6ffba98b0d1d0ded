"""The slowest text that can be made for each of our regular expressions, and what it costs.

usage: python benchmarks/worst_cases.py [--hook CHARACTERS] [--others CHARACTERS]

Each repeat in each pattern gives texts that lead up to it and then feed it for ever. Every pattern is timed on its
own texts, and the slowest ones go through the hook four times, and through remember, import and compress.
"""

import argparse
import ast
import importlib
import logging
import os
import re
import tempfile
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from re import _parser as parser
from typing import Any

from limits import log, written

import longmemo
from longmemo import LongMemo
from longmemo.edits.differences import read_view
from longmemo.edits.note_text import drafts_in
from longmemo.hook.moment import Moment, Tool
from longmemo.hook.steps import handle

_LETTERS = "a1 A-_./:=\"'\n密"
_LAST = {"role": "user", "content": "Go on"}
_PROBE, _SLOWEST = 1000, 30
# Words that call for a pattern or a loop each time that they occur.
_CUES = (
    *(
        "key",
        "password=a ",
        "token is 1",
        "密码是",
        "<private>",
        "<private></private>",
        "<longmemo>",
        "<ide_a>",
        "```\n",
    ),
    *("-----BEGIN PRIVATE KEY-----", "curl -", "echo a|", "a://a:a@", "don't record a\n", "\x1b]", "\udc80a", "\n"),
)


def patterns() -> Iterator[str]:
    """Most are compiled only when they are needed, so any string in the source that has a repeat in it counts."""
    root = Path(longmemo.__file__).parent
    for path in sorted(root.rglob("*.py")):
        tree = ast.parse(source := path.read_text(encoding="utf-8"))
        if "import re\n" in source:
            module = importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
            prose = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            literals = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in prose]
            yield from _strings([*literals, *(value for name, value in vars(module).items() if name.isupper())])


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, tuple | list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
    elif isinstance(text := getattr(value, "pattern", value), str) and re.search(r"[*+]|\{\d*,", text):
        yield text


def _walk(nodes: Any, lead: str, found: set[tuple[str, str]]) -> str:
    """Returns a short text that the nodes match. `found` gains what leads to each repeat, and what feeds it."""
    text = ""
    for operator, argument in nodes:
        if operator.name == "LITERAL":
            text += chr(argument)
        elif operator.name in ("IN", "ANY", "NOT_LITERAL"):
            one = re._compiler.compile(parser.SubPattern(parser.State(), [(operator, argument)]))
            own = [chr(value) for kind, value in argument if kind.name == "LITERAL"] if operator.name == "IN" else []
            text += next(filter(one.match, [*own, *_LETTERS]), "")
        elif operator.name.endswith("_REPEAT"):
            unit = _walk(argument[2], lead + text, found)
            found |= {(lead + text, unit)} if unit and argument[1] > 4 else set()
            text += unit * argument[0]
        elif operator.name == "BRANCH":
            text += next(iter([_walk(branch, lead + text, found) for branch in argument[1]]))
        elif operator.name in ("SUBPATTERN", "ATOMIC_GROUP"):
            text += _walk(argument[3] if operator.name == "SUBPATTERN" else argument, lead + text, found)
    return text


def pumped(lead: str, unit: str, size: int) -> str:
    return f"{lead}{unit * (size // len(unit))}~"


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def slowest(pattern: str) -> tuple[float, str, str] | None:
    try:
        compiled, found = re.compile(pattern), set[tuple[str, str]]()
    except re.error:
        return None
    _walk(parser.parse(pattern), "", found)
    shapes = (
        found | {("", lead + unit) for lead, unit in found} | {("", lead + unit * 30 + " ") for lead, unit in found}
    )
    timed = ((seconds(partial(compiled.findall, pumped(*shape, _PROBE))), *shape) for shape in shapes)
    return max(timed, default=None)


def hook(memory: LongMemo, text: str) -> None:
    """Our name has all of a text searched, and short lines are read as sentences."""
    place, session = memory._store.place, str(uuid.uuid4())
    for moment in (
        Moment("prompt", session, place.cwd, text=f"{text} longmemo"),
        Moment("prompt", session, place.cwd, text=f"{text[:280]}~\n" * (len(text) // 282)),
        Moment("after_tool", session, place.cwd, tool=Tool("Bash", text, failed=True, output=text)),
        Moment("reply_end", session, place.cwd, text=text),
    ):
        handle(place, "claude-code", moment, None)


def stored(memory: LongMemo, text: str) -> None:
    memory.remember(f"A {text}", "lesson")
    memory.recall(text)
    memory.hygiene()


def imported(memory: LongMemo, text: str) -> None:
    folder = Path(memory._store.place.cwd)
    written(folder / "in/notes.md", f"# Notes\n\n{text}\n\n- {text}\n")
    written(folder / "in/adr/0001-a.md", f"# A\n\n## Status\n\n{text}\n\n## Decision\n\n{text} ADR-2 {text}\n")
    memory.import_(folder / "in", dry_run=True)
    drafts_in("mine.md", f"- {text}\n")
    read_view(f"- {text}\n")


def compressed(memory: LongMemo, text: str) -> None:
    memory.compress([*({"role": role, "content": text} for role in ("user", "assistant")), _LAST], 1000, 1)


DOORS = (hook, stored, imported, compressed)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--hook", type=int, default=5_000_000, help="characters for the hook")
    options.add_argument("--others", type=int, default=20_000, help="characters for the other ways in")
    sizes = options.parse_args()
    warnings.simplefilter("ignore", FutureWarning)
    logging.disable(logging.WARNING)
    worst = sorted(filter(None, map(slowest, set(patterns()))), reverse=True)
    shapes = list(dict.fromkeys((lead, unit) for _, lead, unit in worst))[:_SLOWEST] + [("", cue) for cue in _CUES]
    print(f"{len(worst)} patterns. CPU seconds:", *(door.__name__ for door in DOORS))
    for lead, unit in [("", log(10_000)), *shapes]:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {"LONGMEMO_DAEMON": "0", "LONGMEMO_MODEL": "off", "LONGMEMO_HOME": f"{scratch}/home"}
            with LongMemo.init(scratch) as memory:
                for door in DOORS:
                    text = pumped(
                        lead if (lead + unit).strip() else "a", unit, sizes.hook if door is hook else sizes.others
                    )
                    print(f"{seconds(partial(door, memory, text)):6.2f}", end=" ")
        print(f" {lead[:30]!r} + {unit[:30]!r} * n", flush=True)


if __name__ == "__main__":
    main()
