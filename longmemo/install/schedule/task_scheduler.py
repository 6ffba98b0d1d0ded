"""The schedule as two tasks of Windows' Task Scheduler."""

import os
import re
import tempfile
from xml.sax.saxutils import escape

from longmemo.core.events import digest
from longmemo.install.schedule.job import MINUTES, PASSES, Job, call, filled, require

_MONTHS = "January February March April May June July August September October November December"
_DAYS = {
    "weekly": "<ScheduleByWeek><DaysOfWeek><Monday/></DaysOfWeek><WeeksInterval>1</WeeksInterval></ScheduleByWeek>",
    "monthly": "<ScheduleByMonth><DaysOfMonth><Day>1</Day></DaysOfMonth>"
    f"<Months>{''.join(f'<{month}/>' for month in _MONTHS.split())}</Months></ScheduleByMonth>",
}


def apply(job: Job, *, wanted: bool, dry_run: bool) -> list[str]:
    changes = []
    for name in PASSES:
        task, command = f"{job.name}-{name}", _command(job, name)
        found, version = call("schtasks", "/Query", "/TN", task, "/XML"), digest(command, _DAYS[name])
        # What schtasks prints is in the console's code page, so a task is known again by a hash.
        if version.encode() in found.stdout.replace(b"\0", b"") if wanted else found.returncode:
            continue
        changes.append(f"{'remove' if not wanted else 'create' if found.returncode else 'update'} the task {task}")
        if wanted and not dry_run:
            values = {"folder": escape(f"{job.folder} ({version})"), "command": escape(command)}
            _create(task, filled("task-scheduler.xml", minute=MINUTES[name], days=_DAYS[name], **values))
        elif not dry_run:
            require(call("schtasks", "/Delete", "/TN", task, "/F"))
    return changes


def _create(task: str, xml: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "task.xml")
        with open(path, "w", encoding="utf-16") as file:
            file.write(xml)
        require(call("schtasks", "/Create", "/TN", task, "/XML", path, "/F"))


def _command(job: Job, name: str) -> str:
    variables = [f"$env:{key} = {_quoted(value)}" for key, value in job.environment.items()]
    move = f"Set-Location -ErrorAction Stop -LiteralPath {_quoted(job.folder)}"
    return "; ".join([*variables, move, f"& {_quoted(job.script)} {' '.join(PASSES[name])}"])


def _quoted(text: str) -> str:
    """Task Scheduler expands %NAME% and $(Arg0) and has no escape for them, so such signs are given by number."""
    return "('" + re.sub("[%$\"'‘’‚‛“”]", lambda sign: f"'+[char]{ord(sign[0])}+'", text) + "')"
