"""What every scheduler is asked to run, and calling a scheduler's own program."""

import os
import subprocess
from string import Template
from typing import NamedTuple

from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode
from longmemo.install.programs import template, which

PASSES = {"weekly": ("hygiene",), "monthly": ("hygiene", "--deep")}
MINUTES = {"weekly": 17, "monthly": 47}
WITHOUT_IT = "Without a schedule, hygiene still runs at the first session start after it is due."


class Job(NamedTuple):
    name: str  # Tells this repository's entries from all others.
    folder: str
    script: str
    environment: dict[str, str]


def filled(name: str, /, **values: object) -> str:
    return Template(template(f"schedules/{name}")).substitute(values)


def call(program: str, *arguments: str, feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    path = which(program)
    if path is None:
        raise LongMemoError(f"`{program}` is not on PATH, so nothing was scheduled. Install it. {WITHOUT_IT}")
    try:
        environment = {**os.environ, "LC_ALL": "C"}
        return subprocess.run([path, *arguments], input=feed, capture_output=True, env=environment, timeout=120)
    except subprocess.TimeoutExpired:
        raise LongMemoError(f"`{program}` did not answer in two minutes. Try again.") from None


def require(done: subprocess.CompletedProcess[bytes]) -> None:
    if done.returncode:
        program = os.path.basename(done.args[0])
        said = " ".join(decode(done.stderr or done.stdout, f"What {program} said").split())
        raise LongMemoError(f"`{program}` failed: {said or f'exit {done.returncode}'}. Mend that, and try again.")
