"""`longmemo daemon`."""

from typing import Any

import typer

from longmemo.cli.options import Json
from longmemo.cli.output import out, print_json
from longmemo.core.errors import LongMemoError
from longmemo.store import daemon_link
from longmemo.store.store import Store

app = typer.Typer()


@app.callback()
def _daemon() -> None:
    """Control the process that keeps the model warm.

    It starts and exits by itself, and everything works without it.

    Example: longmemo daemon status
    """


@app.command()
def start(as_json: Json = False) -> None:
    """Start the daemon now.

    Example: longmemo daemon start
    """
    place = Store.open(".").place
    if not daemon_link.allowed():
        raise LongMemoError("LONGMEMO_DAEMON forbids background processes. Unset it to start the daemon.")
    if daemon_link.ask_or_start(place, {"do": "upkeep"}, timeout=5, wait=True) is None:
        raise LongMemoError("The daemon did not start. `longmemo check` shows why; everything works without it.")
    status(as_json)


@app.command()
def stop(as_json: Json = False) -> None:
    """Stop the daemon. The next hook starts another.

    Example: longmemo daemon stop
    """
    daemon_link.stop(Store.open(".").place)
    _print(None, as_json)


@app.command()
def status(as_json: Json = False) -> None:
    """Say whether the daemon is running.

    Example: longmemo daemon status --json
    """
    _print(daemon_link.ask(Store.open(".").place, {"do": "status"}, timeout=5), as_json)


def _print(reply: dict[str, Any] | None, as_json: bool) -> None:
    if as_json:
        print_json({"running": reply is not None, "pid": None} | (reply or {}))
    else:
        out("Not running." if reply is None else f"Running, pid {reply.get('pid')}.")
