"""The schedule as two lines of the user's crontab. Every other byte of it stays as it is."""

import os
import re
import shlex

from longmemo.install.schedule.job import PASSES, Job, call, filled, require

_NONE_YET = re.compile(rb"no crontab for|can't open .*No such file", re.IGNORECASE)


def apply(job: Job, *, wanted: bool, dry_run: bool) -> list[str]:
    listed = call("crontab", "-l")
    if not _NONE_YET.search(listed.stderr):
        require(listed)  # To write a table that could not be read would wipe it.
    lines = re.findall(rb"[^\n]*\n|[^\n]+", listed.stdout)
    ours = [line for line in lines if line.rstrip().endswith(f"# {job.name}".encode())]
    entries = _entries(job) if wanted else []
    if [line.rstrip(b"\n") for line in ours] == entries:
        return []
    table = b"".join(line for line in lines if line not in ours)
    if table and not table.endswith(b"\n"):
        table += b"\n"
    table += b"".join(entry + b"\n" for entry in entries)
    if not dry_run:
        require(call("crontab", "-", feed=table))
    changes = [("remove from", line) for line in ours] + [("add to", line) for line in entries]
    return [f"{verb} crontab: {line.decode(errors='replace').strip()}" for verb, line in changes]


def _entries(job: Job) -> list[bytes]:
    variables = [f"{name}={_quoted(value)}" for name, value in job.environment.items()]
    start = ["cd", _quoted(job.folder), "&&", *variables, _quoted(job.script)]
    commands = {name: " ".join([*start, *arguments]) for name, arguments in PASSES.items()}
    return os.fsencode(filled("crontab", name=job.name, **commands)).splitlines()


def _quoted(text: str) -> str:
    """To cron a bare % ends the command, and crons differ on a backslash before another. Both stand alone here."""
    special = {"%": "\\%", "\\": "'\\'"}
    return "".join(special.get(part) or shlex.quote(part) for part in re.split(r"([%\\])", text) if part)
