"""Printing: results to stdout, messages and progress to stderr."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from longmemo.core import times
from longmemo.core.decoding import clean
from longmemo.core.describe import describe
from longmemo.core.memory import REPO_SCOPE, SHORT_ID, Memory
from longmemo.core.progress import Progress

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Scope = Annotated[str | None, typer.Option(help="user:ID, agent:ID or project:NAME. The default is the repository.")]


def out(text: str) -> None:
    """Memory may come from other people, so none of it reaches the terminal as a control sequence."""
    print(clean(text), flush=True)


def say(message: str) -> None:
    print(clean(message), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def memory_row(memory: Memory, snippet: str | None = None, most: int = 300) -> str:
    notes = [memory.scope] * (memory.scope != REPO_SCOPE) + [memory.source or ""] * bool(memory.title)
    text = describe(memory, "en", most, snippet) + "".join(f" [{note}]" for note in notes if note)
    return f"{memory.id[:SHORT_ID]}  {memory.kind:<10}  {times.local_day(memory.at)}  {text}"


def print_memory(memory: Memory, as_json: bool, verb: str) -> None:
    if as_json:
        print_json(memory.to_json())
    else:
        out(f"{verb} {memory_row(memory)}")


def print_memories(found: Sequence[Memory], as_json: bool, if_none: str) -> None:
    if as_json:
        print_json({"results": [memory.to_json() for memory in found]})
    elif found:
        out("\n".join(map(memory_row, found)))
    else:
        say(if_none)


def print_fields(fields: dict[str, Any]) -> None:
    shown = {name: value for name, value in fields.items() if value or (value == 0 and value is not False)}
    width = max(map(len, shown), default=0)
    for name, value in shown.items():
        out(f"{name:<{width}}  {', '.join(value) if isinstance(value, list) else value}")


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on a terminal; elsewhere a line for each tenth of a job."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.MofNCompleteColumn())
    with rich.Progress(*columns, rich.TimeRemainingColumn(), console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, rich.TaskID] = {}

        def report(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total or None)

        yield report


def _progress_lines() -> Progress:
    steps: dict[str, int] = {}

    def report(label: str, done: int, total: int) -> None:
        step = done * 10 // total if total else done // 10_000
        if steps.get(label) != step:
            steps[label] = step
            say(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

    return report
