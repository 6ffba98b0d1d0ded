"""`longmemo hook AGENT`. Whatever happens it exits 0, in time, with nothing but the agent's reply on stdout."""

import json
import os
import sys
from importlib import import_module
from typing import Any, NoReturn, cast

from longmemo.core.files import decode, read_at_most
from longmemo.core.place import find_store
from longmemo.hook.moment import Adapter

AGENTS = ("claude-code", "codex", "gemini-cli", "cursor", "openclaw")
_GIVE_UP_SECONDS = 8  # Installed hooks are allowed ten.


def run(arguments: list[str]) -> NoReturn:
    home = None
    try:
        _set_watchdog()
        agent, scope = _parse(arguments)
        payload = _payload(read_at_most(sys.stdin.buffer, "The payload", 50))
        if "cursor_version" in payload:  # Cursor also runs the hooks that were installed for Claude Code.
            agent = "cursor"
        adapter = cast(Adapter, import_module(f"longmemo.hook.{agent.replace('-', '_')}"))
        moment = adapter.read(payload)
        place = find_store(moment.cwd if moment and os.path.isdir(moment.cwd) else os.getcwd())
        if place is not None:
            home, context, notice = place.home, "", ""
            if moment:
                from longmemo.hook.steps import handle

                context, notice = handle(place, agent, moment, scope)
            if (reply := adapter.reply(payload, context, notice)) is not None:
                sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
                sys.stdout.buffer.flush()
    except BaseException as error:
        _report(home, error)
    finally:
        # Everything is on disk already, and tearing the interpreter down would only keep the agent waiting.
        os._exit(0)


def _parse(arguments: list[str]) -> tuple[str, str | None]:
    agent, *options = [part for argument in arguments if argument != "--json" for part in argument.split("=", 1)] or [
        ""
    ]
    if agent not in AGENTS or (options and (len(options), options[0]) != (2, "--scope")):
        raise ValueError(f"Usage: longmemo hook {'|'.join(AGENTS)} [--scope SCOPE], with the payload on stdin.")
    return agent, options[1] if options else None


def _payload(data: bytes) -> dict[str, Any]:
    try:
        payload = json.loads(data, strict=False)
    except UnicodeDecodeError:
        payload = json.loads(decode(data, "The payload"), strict=False)
    if not isinstance(payload, dict):
        raise ValueError("The payload is not a JSON object.")
    return payload


def _set_watchdog() -> None:
    if sys.platform == "win32":
        import threading

        timer = threading.Timer(_GIVE_UP_SECONDS, os._exit, [0])
        timer.daemon = True
        timer.start()
    else:
        import _signal as signal  # type: ignore[import-not-found]  # `signal` spends a millisecond on its enums.

        def give_up(*_: object) -> None:
            raise SystemExit(f"It gave up after {_GIVE_UP_SECONDS} seconds.")

        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(_GIVE_UP_SECONDS)


def _report(home: str | None, error: BaseException) -> None:
    from longmemo.store import troubles

    if sys.stderr.isatty():
        print(error, file=sys.stderr, flush=True)
    place = None if home else find_store(os.getcwd())
    if home := home or (place.home if place else None):
        troubles.log(home, "hook", error)
