"""Help, made from a command's docstring and parameters. It is plain text, since agents read it too."""

import re
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from typer.core import TyperArgument, TyperGroup, TyperOption

from longmemo.cli import terminal
from longmemo.cli.terminal import BOLD

RARE = "More"

_WIDEST = 100


class Page(NamedTuple):
    summary: str
    paragraphs: list[str]
    usage: str
    parameters: list[tuple[str, str]]
    examples: list[str]


def page(command: Any, path: str) -> Page:
    prose, *examples = (part.strip() for part in re.split(r"\bExample: ", command.help or ""))
    summary, *paragraphs = (" ".join(paragraph.split()) for paragraph in prose.split("\n\n"))
    arguments = [each for each in command.params if isinstance(each, TyperArgument)]
    options = [each for each in command.params if isinstance(each, TyperOption)]
    words = [path, *(_name(each) if each.required else f"[{_name(each)}]" for each in arguments)]
    words += [_name(each) for each in options if each.required]
    if isinstance(command, TyperGroup):
        words.append("[COMMAND]" if command.invoke_without_command else "COMMAND")
    parameters = [(_name(each), _meaning(each)) for each in arguments + options]
    return Page(summary, paragraphs, " ".join([*words, "[OPTIONS]"]), parameters, examples)


def command_help(context: Any) -> str:
    command = context.command
    found = page(command, context.command_path)
    names = command.list_commands(context) if isinstance(command, TyperGroup) else []
    return _joined(
        *(terminal.wrap(text, _width()) for text in (found.summary, *found.paragraphs)),
        [f"{_bold('Usage:')} {found.usage}"],
        _table(_summaries(context, names)),
        _table(found.parameters),
        _examples(found),
    )


def root_help(context: Any, groups: dict[str, list[str]]) -> str:
    """Two screens at most, so the rare commands are only named."""
    found = page(context.command, context.command_path)
    column = max(len(name) for title, names in groups.items() if title != RARE for name in names)
    sections = [
        [_bold(title), *_table([(name.ljust(column), summary) for name, summary in _summaries(context, names)])]
        for title, names in groups.items()
        if title != RARE
    ]
    flags = ", ".join(name for name, _ in found.parameters)
    return _joined(
        [*terminal.wrap(found.summary, _width()), f"{_bold('Usage:')} longmemo COMMAND [--json] [--help]"],
        *sections,
        [
            *terminal.wrap(f"{RARE}: {', '.join(groups[RARE])}", _width()),
            *terminal.wrap(f"Options: {flags}", _width()),
            *_examples(found),
        ],
    )


def _name(parameter: TyperArgument | TyperOption) -> str:
    if isinstance(parameter, TyperArgument):
        return (parameter.metavar or parameter.opts[0].upper()) + ("..." if parameter.nargs == -1 else "")
    flag = parameter.opts[0]
    is_number = parameter.type.name.startswith(("int", "float"))
    value = parameter.metavar or ("N" if is_number else flag.rpartition("-")[2].upper())
    return flag if parameter.is_flag else f"{flag} {value}"


def _meaning(parameter: TyperArgument | TyperOption) -> str:
    default = f" The default is {parameter.default}." if parameter.default else ""
    return (parameter.help or "") + default + (f" Or set {parameter.envvar}." if parameter.envvar else "")


def _summaries(context: Any, names: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, page(context.command.get_command(context, name), name).summary) for name in names]


def _examples(found: Page) -> list[str]:
    """Never wrapped, so that they can be copied."""
    return [f"{_bold('Example:')} {example}" for example in found.examples]


def _table(rows: Sequence[tuple[str, str]]) -> list[str]:
    return terminal.table(rows, sys.stdout, _width(), "  ")


def _bold(text: str) -> str:
    return terminal.paint(text, BOLD, sys.stdout)


def _width() -> int:
    return min(terminal.width_of(sys.stdout) or _WIDEST, _WIDEST)


def _joined(*sections: list[str]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
