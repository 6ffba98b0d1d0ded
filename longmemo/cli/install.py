"""Commands that connect LongMemo to an agent, to git or to the system's scheduler, and disconnect it."""

from typing import Annotated

import typer

from longmemo.cli import completion
from longmemo.cli.options import DryRun, Json
from longmemo.cli.output import is_interactive, out, print_json, say, say_error
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.place import Place, find_place
from longmemo.hook.entry import AGENTS
from longmemo.install import agents_to_offer, install_agent, uninstall_agent
from longmemo.install.git_hooks import uninstall_git
from longmemo.install.schedule import install_schedule, uninstall_schedule
from longmemo.store.store import Store

_TARGETS = (*AGENTS, "git", "cron")

Target = Annotated[
    str,
    typer.Argument(help=f"{', '.join(_TARGETS[:-1])} or {_TARGETS[-1]}.", autocompletion=completion.among(_TARGETS)),
]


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
        from longmemo.install.git_hooks import install_git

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


def offer_agents() -> None:
    """On a terminal, ask whether to install for each agent on this machine, and for git. Elsewhere, say how."""
    targets = [*agents_to_offer(_repository()), "git"]
    if not is_interactive():
        say("\n".join(["To connect it:", *(f"  longmemo install {target}" for target in targets)]))
        return
    for target in targets:
        is_local = target != "openclaw"
        question = f"Install for {target}?" + (
            " This changes its settings in your home folder." if not is_local else ""
        )
        if typer.confirm(question, default=is_local, err=True):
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
