"""`record`: subagent contracts and blueprints, kept by name."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from longmemo.cli.options import Json, Scope, choice, open_scope
from longmemo.cli.output import print_reply, print_results, when
from longmemo.core.errors import UsageError
from longmemo.core.files import decode, read_at_most
from longmemo.core.memory import Memory
from longmemo.text.input_files import read_bytes
from longmemo.text.labels import one_line
from longmemo.write.records import TYPES, name_of

app = typer.Typer(
    help="""Keep subagent contracts and blueprints by name.

    Example: longmemo record set reviewer "Report findings; change no files." --type contract --ttl 2h
    """
)

Name = Annotated[str, typer.Argument(help="The record's name.")]
Type = Annotated[str | None, choice(f"One of: {', '.join(TYPES)}.", TYPES)]


@app.command("set")
def set_(
    name: Name,
    text: Annotated[str | None, typer.Argument(help="What it says; - for stdin.")] = None,
    file: Annotated[str | None, typer.Option(help="Take the text from this file.")] = None,
    type: Type = None,
    ttl: Annotated[str | None, typer.Option(help="How long it holds, such as 30m, 2h or 7d.")] = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Set a record, superseding the one of that name.

    Example: longmemo record set checkout --file blueprint.md --type blueprint --ttl 7d
    """
    if (text is None) == (file is None):
        raise UsageError("Give the record's text, or --file, but not both.")
    if file is not None:
        text = decode(read_bytes(Path(file), file, 2), file)
    elif text == "-":
        text = decode(read_at_most(sys.stdin.buffer, "stdin", 2), "stdin")
    record = open_scope(scope).set_record(name, text or "", type=type, ttl=ttl, scope=scope)
    print_reply(record.to_json(), as_json, f"Set {_row(record)}")


@app.command()
def get(name: Name, scope: Scope = None, as_json: Json = False) -> None:
    """Print a record's text.

    Example: longmemo record get checkout
    """
    [record] = open_scope(scope).records(name, scope=scope)
    print_reply(record.to_json(), as_json, record.text)


@app.command("list")
def list_(type: Type = None, scope: Scope = None, as_json: Json = False) -> None:
    """List the records that hold now.

    Example: longmemo record list --type contract
    """
    found = open_scope(scope).records(type=type, scope=scope)
    rows = [(name_of(record), _terms(record), one_line(record.text, 100)) for record in found]
    if_none = "No records. Add one with `longmemo record set`."
    print_results(map(Memory.to_json, found), as_json, rows, ("NAME", "TYPE", "TEXT"), if_none)


@app.command()
def remove(name: Name, scope: Scope = None, as_json: Json = False) -> None:
    """Forget a record.

    Example: longmemo record remove checkout
    """
    memory = open_scope(scope)
    [record] = memory.forget(memory.records(name, scope=scope)[0].id, scope=scope)
    print_reply(record.to_json(), as_json, f"Removed {_row(record)}")


def _row(record: Memory) -> str:
    return f"{name_of(record)} ({_terms(record)}): {one_line(record.text, 100)}"


def _terms(record: Memory) -> str:
    return ", ".join(record.tags) + (f", expires {when(record.expires)}" if record.expires else "")
