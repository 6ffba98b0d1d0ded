"""The typer application, and the one handler that turns our errors into a message and an exit code."""

import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from longmemo import __version__
from longmemo.cli import (
    budget,
    care,
    context,
    copies,
    daemon,
    demo,
    forgetting,
    graph,
    hygiene,
    importing,
    installing,
    organize,
    profile,
    reading,
    reviewing,
    serving,
    sessions,
    status,
    syncing,
    trust,
    why,
    writing,
)
from longmemo.cli.output import say
from longmemo.core.errors import LongMemoError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)

_PANELS: dict[str, list[Callable[..., None] | tuple[str, typer.Typer]]] = {
    "Every day": [
        writing.remember,
        reading.recall,
        reading.list_,
        reading.show,
        forgetting.forget,
        writing.state,
        reading.handoff,
        reviewing.review,
        profile.profile,
        serving.serve,
    ],
    "Code and team": [why.why, graph.history, ("graph", graph.app), syncing.sync],
    "Setting up": [
        care.init,
        installing.install,
        installing.uninstall,
        importing.import_,
        organize.organize,
        trust.trust,
        demo.demo,
    ],
    "Looking after it": [
        status.status,
        care.check,
        care.index,
        hygiene.hygiene,
        copies.export,
        copies.backup,
        copies.restore,
        reviewing.pause,
        reviewing.resume,
        ("budget", budget.app),
        ("daemon", daemon.app),
    ],
    "For agents": [
        ("session", sessions.app),
        context.compress,
        context.heartbeat,
        ("snapshot", context.snapshots),
        ("record", context.records),
        serving.mcp,
    ],
}

for _panel, _commands in _PANELS.items():
    for _command in _commands:
        if isinstance(_command, tuple):
            app.add_typer(_command[1], name=_command[0], rich_help_panel=_panel)
        else:
            app.command(_command.__name__.rstrip("_"), rich_help_panel=_panel)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"longmemo {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Long-term memory for AI coding agents, kept in your own git repository."""


@app.command(rich_help_panel="For agents")
def hook(agent: Annotated[str, typer.Argument(help="claude-code, codex, gemini-cli, cursor or openclaw.")]) -> None:
    """Answer an agent's hook: its payload on stdin, its reply on stdout. Always exits 0."""
    from longmemo.agents.hook import run as run_hook

    run_hook([agent])


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def run() -> None:
    # Agents read our output through pipes, whatever the locale's encoding can or cannot spell.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    logging.getLogger("longmemo").addHandler(_Notices())
    try:
        app(prog_name="longmemo", windows_expand_args=False)
    except LongMemoError as error:
        say(f"Error: {error}")
        sys.exit(error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error}. Check the path, the disk's space and the permissions.")
        sys.exit(1)
