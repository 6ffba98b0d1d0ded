"""Commands that keep a context within its window."""

import sys
from typing import Annotated

import typer

from longmemo.cli.options import Json, Scope, open_scope, option
from longmemo.cli.output import counted, out, print_exactly, print_json, print_results, say, short_id, when
from longmemo.compression.restore import text_of
from longmemo.core.files import read_at_most
from longmemo.core.memory import SHORT_ID

snapshots = typer.Typer()

_TRANSCRIPT = "An agent's transcript, or a list of messages in JSON or JSON Lines; - for stdin."
_ADVICE = {"warning": "Compress soon", "critical": "Compress now"}


def compress(
    transcript: Annotated[str, typer.Argument(help=_TRANSCRIPT)],
    max_tokens: Annotated[int, typer.Option(help="The most that the whole result may hold.")] = 8000,
    keep_recent: Annotated[int, typer.Option(help="How many of the last messages stay whole.")] = 10,
    task: Annotated[str | None, typer.Option(help="The summary's goal. The default is the first request.")] = None,
    output: Annotated[str | None, option("FILE", "Write the result to this file.")] = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Shrink a conversation, saving what it decided.

    Example: longmemo compress chat.json --max-tokens 8000 --keep-recent 10
    """
    done = open_scope(scope).compress(
        _source(transcript), max_tokens, keep_recent, task=task, output=output, scope=scope
    )
    if as_json:
        return print_json(done.to_json())
    if output is None:
        print_exactly(done.text.encode())
    size = f"{done.tokens_before:,} tokens became {done.tokens:,}" if done.summary else f"{done.tokens:,} tokens fit"
    return say(f"{size}, in {len(done.messages):,} messages. New memories: {len(done.memories)}.")


def heartbeat(
    transcript: Annotated[str | None, typer.Argument(help=f"{_TRANSCRIPT} The default is the memory files.")] = None,
    window: Annotated[int | None, typer.Option(help="The model's context window, in tokens.")] = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Say how full the context is; snapshot from 70%.

    Example: longmemo heartbeat chat.json --window 128000
    """
    beat = open_scope(scope).heartbeat(None if transcript is None else _source(transcript), window, scope=scope)
    if as_json:
        return print_json(beat)
    out(f"{beat['level']}: {beat['tokens']:,} of {beat['window']:,} tokens ({beat['percent']}%) in {beat['source']}")
    if beat["snapshot"]:
        out(f"Snapshot {beat['snapshot']['id'][:SHORT_ID]} holds it.")
    if advice := _ADVICE.get(beat["level"]):
        say(f"{advice}: see `longmemo {'hygiene' if transcript is None else 'compress'} --help`.")
    return None


@snapshots.callback(invoke_without_command=True)
def _snapshot(context: typer.Context, scope: Scope = None, as_json: Json = False) -> None:
    """List and restore what `heartbeat` saved.

    Example: longmemo snapshot list
    """
    if context.invoked_subcommand is None:
        list_(scope, as_json)
    elif scope or as_json:
        raise typer.BadParameter(f"Put --scope and --json after `{context.invoked_subcommand}`.")


@snapshots.command("list")
def list_(scope: Scope = None, as_json: Json = False) -> None:
    """List the snapshots, newest first.

    Example: longmemo snapshot list
    """
    found = open_scope(scope).snapshots(scope=scope)
    rows = [
        (short_id(one["id"]), when(one["time"]), one["level"], counted(one["tokens"], "token"), one["source"])
        for one in found
    ]
    if_none = "No snapshots. `longmemo heartbeat` takes one from 70% of the window on."
    print_results(found, as_json, rows, ("ID", "WHEN", "LEVEL", "SIZE", "SOURCE"), if_none)


@snapshots.command()
def restore(
    id: Annotated[str | None, typer.Argument(help="Its id, or the start of it. The default is the newest.")] = None,
    output: Annotated[str | None, option("PATH", "A file for its messages, or a new folder for its files.")] = None,
    state: Annotated[bool, typer.Option("--state", help="Also put its task, to-dos and blockers back.")] = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Print or write out what a snapshot holds.

    Example: longmemo snapshot restore 3fa9c1d2 --output chat.json
    """
    snapshot = open_scope(scope).restore_snapshot(id, output=output, state=state, scope=scope)
    if as_json:
        print_json(snapshot)
    elif output is None:
        out(text_of(snapshot))
    else:
        say(f"Restored {snapshot['id'][:SHORT_ID]} to {output}.")


def _source(transcript: str) -> str | bytes:
    return read_at_most(sys.stdin.buffer, "stdin", 500) if transcript == "-" else transcript
