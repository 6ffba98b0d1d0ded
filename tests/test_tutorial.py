"""The tutorial is typed into one real shell. An `sh` block must succeed, and a `console` block print what it shows."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

PAGE = Path(__file__).parent.parent / "docs/tutorial.md"
ID, DATE = r"\b[0-9a-f]{8}\b", r"\b\d{4}-\d\d-\d\d\b"
END = "-- end of the step --"


def steps():
    """Each command, with the output that the page shows for it, if it shows any."""
    for language, block in re.findall(r"```(\w*)\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL):
        if language == "sh":
            yield block, None
        else:
            assert block.startswith("$ ")
            yield from (step.split("\n", 1) for step in re.split(r"(?m)^\$ ", block)[1:])


def run(shell, command):
    shell.stdin.write(f"{{ {command}\n}} </dev/null\necho '{END}'\n")
    shell.stdin.flush()
    printed = ""
    for line in shell.stdout:
        if line == f"{END}\n":
            return printed
        printed += line
    pytest.fail(f"{command}\nfailed with:\n{printed}")


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="The tutorial is written for a POSIX shell.")
def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    real_ids = {}

    def with_real_ids(text):
        return re.sub(ID, lambda shown: real_ids.get(shown[0], shown[0]), text)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["bash", "-e", "-o", "pipefail"], cwd=tmp_path, encoding="utf-8", **pipes) as shell:
        for command, shown in steps():
            printed = run(shell, with_real_ids(command))
            if shown is not None:
                # An id stands for the one that was printed where the page first shows it.
                real_ids = dict(zip(re.findall(ID, shown), re.findall(ID, printed), strict=False)) | real_ids
                assert re.sub(DATE, "DATE", printed) == re.sub(DATE, "DATE", with_real_ids(shown)), command
    assert real_ids
