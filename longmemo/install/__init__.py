"""Connecting agents to a repository's memory, disconnecting them, and telling whether the connection works."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from longmemo.core import times
from longmemo.core.errors import LongMemoError
from longmemo.core.files import locked
from longmemo.core.place import Place
from longmemo.hook.entry import AGENTS
from longmemo.install.changes import Changes
from longmemo.install.layouts import LAYOUTS
from longmemo.install.openclaw import OpenClaw
from longmemo.install.project import Project
from longmemo.install.script import why_unrunnable
from longmemo.store.sessions import last_heard
from longmemo.store.store import Store

_PATIENCE = 30


def install_agent(place: Place, agent: str, *, dry_run: bool) -> tuple[list[str], list[str]]:
    """Returns a line for each file that changes, and what the user should know."""
    with _changing(place, dry_run) as changes:
        notes = _installer(place, agent, changes).install()
        return changes.lines(), notes


def uninstall_agent(place: Place, agent: str, *, dry_run: bool) -> tuple[list[str], list[str]]:
    with _changing(place, dry_run) as changes:
        notes = _installer(place, agent, changes).uninstall()
        return changes.lines(), notes


def agents_to_offer(place: Place) -> list[str]:
    """Those that this machine or this project shows signs of, and that are not connected yet."""
    found = []
    for agent in AGENTS:
        program = LAYOUTS[agent].program if agent in LAYOUTS else agent
        folders = (Path.home(), Path(place.root or place.cwd))
        if shutil.which(program) or any((folder / f".{program}").is_dir() for folder in folders):
            with suppress(LongMemoError):
                if _installer(place, agent, Changes(place)).scripts():
                    continue
            found.append(agent)
    return found


def check_hooks(store: Store) -> list[dict[str, Any]]:
    """For each installed agent: whether its hook can run, and has."""
    heard, verdicts = last_heard(store.local.db), []
    for agent in AGENTS:
        try:
            verdict = _verdict(store.place, agent, heard.get(agent))
        except (LongMemoError, OSError) as error:
            verdict = False, str(error)
        if verdict:
            verdicts.append({"agent": agent, "ok": verdict[0], "message": verdict[1]})
    return verdicts


def _verdict(place: Place, agent: str, heard: str | None) -> tuple[bool, str] | None:
    installer = _installer(place, agent, Changes(place))
    scripts = installer.scripts()
    if not scripts:
        return None
    again = f"Run `longmemo install {agent}`."
    if reason := next(filter(None, map(why_unrunnable, sorted(scripts))), None):
        return False, f"The {agent} hook cannot run: {reason}. {again}"
    if fault := installer.fault():
        return False, f"The {agent} hook {fault}. {again}"
    if heard is None:
        return False, f"The {agent} hook has not fired yet. {installer.first_run}"
    return True, f"The {agent} hook last fired at {times.local(heard):%Y-%m-%d %H:%M}."


def _installer(place: Place, agent: str, changes: Changes) -> Project | OpenClaw:
    return Project(place, agent, changes) if agent in LAYOUTS else OpenClaw(place, changes)


@contextmanager
def _changing(place: Place, dry_run: bool) -> Iterator[Changes]:
    # Two installs at once would each write back their own AGENTS.md and exclude file.
    needs_lock = not dry_run and os.path.isdir(place.home)
    with locked(os.path.join(place.home, "install.lock"), _PATIENCE) if needs_lock else nullcontext():
        changes = Changes(place)
        yield changes
        if not dry_run:
            changes.make()
