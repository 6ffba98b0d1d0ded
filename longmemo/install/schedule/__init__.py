"""`install cron`: hygiene each week and a deep pass each month, through the system's own scheduler."""

import os
import sys
from contextlib import nullcontext

from longmemo.core.errors import LongMemoError
from longmemo.core.events import digest
from longmemo.core.files import locked
from longmemo.core.place import Place, global_place
from longmemo.install.schedule import cron, launchd, task_scheduler
from longmemo.install.schedule.job import Job
from longmemo.install.script import ON_PATH, find_script

_SCHEDULERS = {"darwin": launchd.apply, "win32": task_scheduler.apply}
# A scheduler starts with next to no environment. These say where things are; no key is ever copied.
_FOLDERS = ("LONGMEMO_HOME", "LONGMEMO_CACHE", "XDG_DATA_HOME", "XDG_CACHE_HOME")


def install_schedule(place: Place, *, dry_run: bool, platform: str = sys.platform) -> tuple[list[str], list[str]]:
    """Returns a line for each change, and what the user should know."""
    job = _job(place)
    if job.script == ON_PATH:
        raise LongMemoError("The `longmemo` script was not found, so nothing was scheduled. Put it on PATH.")
    for text in (job.folder, job.script, *job.environment.values()):
        if any(sign < " " for sign in text):
            raise LongMemoError(f"No schedule can name {text!r}, which holds a control character. Rename it.")
    note = "Hygiene runs on Mondays at 12:17, and with a backup on the 1st of each month at 12:47."
    return _apply(job, platform, True, dry_run), [note] if not dry_run else []


def uninstall_schedule(place: Place, *, dry_run: bool, platform: str = sys.platform) -> tuple[list[str], list[str]]:
    return _apply(_job(place), platform, False, dry_run), []


def _job(place: Place) -> Job:
    folder = place.main().root or place.cwd
    environment = {name: os.path.abspath(os.environ[name]) for name in _FOLDERS if os.environ.get(name)}
    return Job(f"longmemo-{digest(place.common_dir)[:12]}", folder, find_script(), environment)


def _apply(job: Job, platform: str, wanted: bool, dry_run: bool) -> list[str]:
    # All of a user's repositories share one crontab.
    folder = os.path.dirname(global_place().git_dir)
    if not dry_run:
        os.makedirs(folder, 0o700, exist_ok=True)
    with nullcontext() if dry_run else locked(os.path.join(folder, "schedule.lock"), 60):
        return _SCHEDULERS.get(platform, cron.apply)(job, wanted=wanted, dry_run=dry_run)
