"""Commands that set a store up and look after it."""

from typing import Annotated, Any

import typer

from longmemo.api import LongMemo
from longmemo.cli.installing import offer_agents
from longmemo.cli.output import Json, Scope, is_interactive, out, print_fields, print_json, progress_bars, say
from longmemo.cli.syncing import offer_fetch
from longmemo.core import times
from longmemo.core.errors import UsageError
from longmemo.store import daemon_link, settings
from longmemo.store.store import Store


def init(as_json: Json = False) -> None:
    """Set memory up in this repository, and import what is there. Harmless twice.

    On a terminal it downloads the local model, once for all your repositories.
    """
    with progress_bars() as progress:
        memory = LongMemo.init(progress=progress)
    offer_fetch(memory)
    if is_interactive():
        with progress_bars() as progress:
            memory.index(progress=progress)
    else:  # A script should not wait for a large download.
        daemon_link.ask_or_start(Store.open(".").place, {"do": "upkeep", "download": True}, timeout=1)
    found = memory.status()
    if as_json:
        return print_json(found)
    out(f"Memory is ready in {found['root']}, with {found['memories']:,} memories.")
    if not found["vectors"]["on"]:
        say(f"Vectors are off for now. {found['vectors']['reason']}")
    return offer_agents()


def index(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Make every view afresh from the journal.")] = False,
    as_json: Json = False,
) -> None:
    """Bring every view up to date, and wait for it."""
    memory = LongMemo.open()
    with progress_bars() as progress:
        memory.index(rebuild, progress=progress)
    found = memory.status()
    if as_json:
        return print_json(found)
    counts = found["memories"], found["notes"]["events"], found["vectors"]["rows"]
    return out("Up to date: {:,} memories, {:,} git notes, {:,} vectors.".format(*counts))


def status(
    injected: Annotated[bool, typer.Option("--injected", help="Show what the last prompt was given.")] = False,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """Show what the store holds, and which parts are on."""
    found = LongMemo.open().status(scope=scope)
    if as_json:
        print_json(found)
    elif not injected:
        print_fields(_summary(found))
    elif last := found["injected"]:
        say(f"Session {last['session']}, {times.local(last['time']):%Y-%m-%d %H:%M:%S}:")
        out("\n".join(f"{item['id'][:8]}  {item['text']}" for item in last["memories"]) or "It was given nothing.")
    else:
        say("No hook has seen a prompt yet.")


def check(as_json: Json = False) -> None:
    """Verify the journal, the views and the hooks. Exits 1 on a problem."""
    from longmemo.agents.install import check_hooks

    found = LongMemo.open().check()
    found["hooks"] = check_hooks(Store.open("."))
    if as_json:
        print_json(found)
    else:
        for label, key in (("Problem", "problems"), ("Warning", "warnings")):
            for message in found[key]:
                out(f"{label}: {message}")
        for hook in found["hooks"]:
            out(f"{'Hook' if hook['ok'] else 'Warning'}: {hook['message']}")
        out(f"{found['events']:,} events verified; {len(found['problems']) or 'no'} problems.")
    if not found["ok"]:
        raise typer.Exit(1)


def trust(
    yes: Annotated[bool, typer.Option("--yes", help="Approve without asking.")] = False, as_json: Json = False
) -> None:
    """Approve what memory-config.json asks for beyond this repository."""
    store = Store.open(".")
    asked = settings.untrusted(store.config, store.local)
    for key, value in asked.items():
        say(f"It asks for {key} = {value!r}.")
    if asked and not yes and not is_interactive():
        raise UsageError("Nothing was approved. Pass --yes, or run this on a terminal.")
    if asked and not yes:
        typer.confirm("Approve?", abort=True, err=True)
    approved = settings.trust(store.config, store.local)
    print_json({"approved": approved}) if as_json else out("Approved." if approved else "Nothing needs approval.")


def _summary(found: dict[str, Any]) -> dict[str, Any]:
    vectors, notes, budget = found["vectors"], found["notes"], found["budget"]
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in found["kinds"].items())
    paused = "everywhere" if found["paused"] else found["paused_sessions"] and f"in {found['paused_sessions']} sessions"
    rivals = ["/".join(id[:8] for id in ids) for ids in found["conflicts"]]
    return {
        "Repository": f"{found['root']} ({found['branch'] or 'detached'})",
        "Memories": f"{found['memories']:,}" + (f": {kinds}" if kinds else ""),
        "Conflicts": rivals and f"{', '.join(rivals)}; pick one with `longmemo review --keep ID`",
        "Waiting": (found["waiting_writes"] and f"{found['waiting_writes']} writes are held") or None,
        "Recording": f"paused {paused}; see `longmemo resume`" if paused else None,
        "Git notes": f"{notes['events']:,} shared events" if notes["on"] else f"off. {notes['reason']}",
        "Vectors": f"{vectors['rows']:,} from {vectors['model']}, {vectors['pending']:,} memories to go"
        if vectors["on"]
        else f"off. {vectors['reason']}",
        "Tokens": "exact" if found["tokens"]["exact"] else f"estimated. {found['tokens']['reason']}",
        "Budget": budget["message"] or f"${budget['month_usd']:.2f} of ${budget['monthly_limit_usd']:.2f} this month",
        "Daemon": f"running, pid {found['daemon']['pid']}" if found["daemon"]["running"] else "not running",
    }
