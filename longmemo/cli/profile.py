"""`longmemo profile`."""

from typing import Annotated, Any

import typer

from longmemo.cli.options import Json, Scope, id_option, open_scope
from longmemo.cli.output import memory_cells, out, print_json, print_memory, print_results, print_table, say, short_id
from longmemo.cli.terminal import Row
from longmemo.core import times
from longmemo.core.errors import UsageError
from longmemo.core.memory import SHORT_ID, Memory
from longmemo.core.profile import field_name
from longmemo.text.labels import one_line


def profile(
    field: Annotated[str | None, typer.Argument(help="stack, language, style, a pattern, or a name of yours.")] = None,
    value: Annotated[str | None, typer.Argument(help="Its new value.")] = None,
    supersedes: Annotated[list[str] | None, id_option("A learned memory that it corrects. Repeatable.")] = None,
    history: Annotated[bool, typer.Option("--history", help="Show the earlier values too.")] = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Show or correct your stack, language and working style.

    Example: longmemo profile stack "Python, FastAPI, PostgreSQL"
    """
    if (history and value is not None) or (supersedes and value is None):
        raise UsageError("Give FIELD VALUE to correct the profile, with any --supersedes; or --history to look back.")
    if field in ("set", "show", "get"):
        raise UsageError(
            "There is no subcommand: `longmemo profile` shows it, and `longmemo profile FIELD VALUE` sets."
        )
    memory = open_scope(scope)
    if field is not None and value is not None:
        return print_memory(memory.set_profile(field, value, supersedes=supersedes, scope=scope), as_json, "Saved")
    if history:
        versions = memory.profile(history=True, scope=scope)["history"]
        return _print_history([each for each in versions if not field or each["field"] == field_name(field)], as_json)
    found = memory.profile(scope=scope)
    if field is not None:
        name = field_name(field)
        found = {
            "fields": {key: each for key, each in found["fields"].items() if key == name},
            "learned": [],
            "patterns": [pattern for pattern in found["patterns"] if pattern["name"] == name],
        }
    return print_json(found) if as_json else _print_profile(found)


def _print_profile(found: dict[str, Any]) -> None:
    sections: dict[str, list[Row]] = {
        "Profile": [
            (name, f"{one_line(each['value'], 2000)} [{(each['id'] or 'observed')[:SHORT_ID]}]")
            for name, each in found["fields"].items()
        ],
        "Learned from what you said": [memory_cells(Memory.from_json(memory)) for memory in found["learned"]],
        "Observed": [(pattern["name"], pattern["text"]) for pattern in found["patterns"]],
    }
    for number, title in enumerate(title for title, rows in sections.items() if rows):
        out(("\n" if number else "") + title)
        print_table(sections[title], indent="  ")
    if not any(sections.values()):
        say('Nothing is known yet. Set a field, as in `longmemo profile stack "Python, FastAPI"`.')


def _print_history(versions: list[dict[str, Any]], as_json: bool) -> None:
    rows = []
    for each in versions:
        held = f"{times.local_day(each['at'])} to {times.local_day(each['until']) if each['until'] else 'now'}"
        rows.append((short_id(each["id"]), each["field"], held, one_line(each["value"], 2000)))
    print_results(versions, as_json, rows, ("ID", "FIELD", "HELD", "VALUE"), "No value has been set.")
