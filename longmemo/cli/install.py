"""Commands that connect LongMemo to an agent, to git or to the system's scheduler, and disconnect it."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from longmemo.cli import completion
from longmemo.cli.options import AlwaysJson, DryRun, Json, Scope
from longmemo.cli.output import is_interactive, out, print_json, say, say_error
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.place import Place, find_place
from longmemo.hook.entry import AGENTS, run
from longmemo.install import agents_to_offer, install_agent, uninstall_agent
from longmemo.install.git_hooks import install_git, uninstall_git
from longmemo.install.schedule import install_schedule, uninstall_schedule
from longmemo.store.store import Store

_TARGETS = (*AGENTS, "git", "cron")


def _one_of(names: Sequence[str]) -> Any:
    return typer.Argument(help=f"{', '.join(names[:-1])} or {names[-1]}.", autocompletion=completion.among(names))


Target = Annotated[str, _one_of(_TARGETS)]


def install(
    target: Target,
    sync_on_push: Annotated[bool, typer.Option("--sync-on-push", help="For git: sync memory on each push.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Connect an agent or git to this memory, or schedule hygiene.

    Running it again is harmless.

    Example: longmemo install claude-code
    """
    _require_known(target)
    if sync_on_push and target != "git":
        raise UsageError("--sync-on-push belongs to git: run `longmemo install git --sync-on-push`.")
    place = Store.open(".").place
    notes: list[str] = []
    if target == "git":
        changes = install_git(place, sync_on_push=sync_on_push, dry_run=dry_run)
    elif target == "cron":
        changes, notes = install_schedule(place, dry_run=dry_run)
    else:
        changes, notes = install_agent(place, target, dry_run=dry_run)
    _report(target, changes, notes, dry_run, as_json)


def uninstall(target: Target, dry_run: DryRun = False, as_json: Json = False) -> None:
    """Undo `install`. The memories stay.

    Example: longmemo uninstall cron
    """
    _require_known(target)
    place = _repository()
    notes: list[str] = []
    if target == "git":
        changes = uninstall_git(place, dry_run=dry_run)
    elif target == "cron":
        changes, notes = uninstall_schedule(place, dry_run=dry_run)
    else:
        changes, notes = uninstall_agent(place, target, dry_run=dry_run)
    _report(target, changes, notes, dry_run, as_json)


def hook(agent: Annotated[str, _one_of(AGENTS)], scope: Scope = None, as_json: AlwaysJson = False) -> None:
    """Answer an agent's hook. `install` sets this up.

    It reads the payload on stdin, writes the agent's reply on stdout, and always exits 0.

    Example: longmemo hook claude-code < payload.json
    """
    # For the help: the entry point runs a real hook before typer is loaded.
    run([agent, "--scope", scope] if scope else [agent])


def offer_agents() -> None:
    """On a terminal, ask whether to install for each agent on this machine, and for git. Elsewhere, say how."""
    targets = [*agents_to_offer(_repository()), "git"]
    if not is_interactive():
        say("\n".join(["To connect it:", *(f"  longmemo install {target}" for target in targets)]))
        return
    for target in targets:
        is_local = target != "openclaw"
        warning = "" if is_local else " This changes its settings in your home folder."
        if typer.confirm(f"Install for {target}?{warning}", default=is_local, err=True):
            try:
                install(target)
            except LongMemoError as error:  # The store is made, and the other targets may still work.
                say_error(str(error))


def _require_known(target: str) -> None:
    if target not in _TARGETS:
        raise UsageError(f"There is no target {target!r}. Choose one of {', '.join(_TARGETS)}.")


def _repository() -> Place:
    """With or without a store: hooks can outlive one."""
    place = find_place(".")
    if place is None:
        raise LongMemoError("This folder is not in a git repository. Run the command in your project.")
    return place


def _report(target: str, changes: list[str], notes: list[str], dry_run: bool, as_json: bool) -> None:
    if as_json:
        return print_json({"target": target, "dry_run": dry_run, "changes": changes, "notes": notes})
    out("\n".join(changes) or "Nothing to change.")
    for note in (["This was a dry run: nothing was written."] if dry_run and changes else []) + notes:
        say(note)
    return None
