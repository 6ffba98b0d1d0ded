"""The schedule as two launch agents, on macOS."""

import os
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from longmemo.core import files
from longmemo.install.schedule.job import MINUTES, PASSES, Job, call, filled, require


def apply(job: Job, *, wanted: bool, dry_run: bool) -> list[str]:
    changes = []
    for name in PASSES:
        path = Path.home() / "Library" / "LaunchAgents" / f"{job.name}-{name}.plist"
        before, after = files.read_bytes(str(path)), _plist(job, name).encode() if wanted else None
        if before != after:
            changes.append(f"{'remove' if after is None else 'create' if before is None else 'update'} {path}")
            if not dry_run:
                _load(path, after)
    return changes


def _load(path: Path, plist: bytes | None) -> None:
    domain = "gui/0"
    if sys.platform != "win32":
        domain = f"gui/{os.getuid()}"
    call("launchctl", "bootout", f"{domain}/{path.stem}")  # It fails if none is loaded, which is as good.
    path.unlink(missing_ok=True)
    if plist is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(str(path), plist, mode=0o644)
        loaded = call("launchctl", "bootstrap", domain, str(path))
        if loaded.returncode:
            path.unlink()  # Or the next install would take it for done.
        require(loaded)


def _plist(job: Job, name: str) -> str:
    variables = job.environment.items()
    return filled(
        "launchd.plist",
        name=f"{job.name}-{name}",
        arguments="".join(f"<string>{escape(word)}</string>" for word in (job.script, *PASSES[name])),
        folder=escape(job.folder),
        environment="".join(f"<key>{key}</key><string>{escape(value)}</string>" for key, value in variables),
        day="Weekday" if name == "weekly" else "Day",
        minute=MINUTES[name],
    )
