"""Every scheduler here is a stand-in at the front of PATH."""

import os
import plistlib
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from repos import Repo

from longmemo.core.errors import LongMemoError
from longmemo.core.place import find_place
from longmemo.install.schedule import install_schedule, uninstall_schedule

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are shell scripts")

STAND_INS = {
    "crontab": """
        [ -e "$STATE/broken" ] && { echo "crontab: you are not allowed to use this program" >&2; exit 1; }
        case "$1" in
            -l) cat "$STATE/table" 2>/dev/null || { echo "no crontab for tester" >&2; exit 1; } ;;
            -) cat > "$STATE/table" ;;
            *) exit 2 ;;
        esac""",
    "launchctl": 'echo "$1" >> "$STATE/calls"',
    "schtasks": """
        case "$1" in
            /Query) cat "$STATE/$3" ;;
            /Create) cp "$5" "$STATE/$3" ;;
            /Delete) rm "$STATE/$3" ;;
        esac""",
}
THEIRS = b"MAILTO=me\n\n# caf\xe9 \r\n0 0 * * * date +\\%F # longmemo\n"


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    for folder in ("bin", "state"):
        (tmp_path / folder).mkdir()
    for name, script in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("STATE", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def odd(tmp_path):
    made = Repo.create(tmp_path / '100% \\%PATH% \\\\ it\'s "$(touch x)" <&> #项目')
    yield made
    made.close()


def as_cron_reads(line):
    """crontab(5): an unescaped % ends the command."""
    command = line.split(None, 5)[5]
    assert "\\\\" not in command
    assert not re.search(r"(?<!\\)%", command)
    return command.replace("\\%", "%")


def test_crons_entries_run_hygiene_in_a_folder_of_any_name(odd, state, tmp_path):
    odd.memory.remember("Lunch is at noon", at="2020-01-01")
    odd.longmemo("install", "cron")
    weekly, monthly = (state / "table").read_text(encoding="utf-8").splitlines()
    assert (weekly.split()[2:5], monthly.split()[2:5]) == (["*", "*", "1"], ["1", "*", "*"])
    assert " hygiene >" in weekly

    bare = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin"}
    subprocess.run(["/bin/sh", "-c", as_cron_reads(monthly)], cwd=tmp_path, env=bare, check=True)
    assert odd.memory.list()[0].tier == "archived"
    assert odd.memory.status()["hygiene"]["last_deep"]
    assert not list(tmp_path.rglob("x"))


def test_other_entries_and_other_repositories_are_left_alone(repo, odd, state):
    (state / "table").write_bytes(THEIRS)
    ours, other = find_place(str(repo.root)), find_place(str(odd.root))
    assert len(install_schedule(ours, dry_run=True)[0]) == 2
    assert (state / "table").read_bytes() == THEIRS
    install_schedule(other, dry_run=False)
    before = (state / "table").read_bytes()
    install_schedule(ours, dry_run=False)
    assert install_schedule(ours, dry_run=False)[0] == []
    assert len(repo.json("uninstall", "cron")["changes"]) == 2
    assert (state / "table").read_bytes() == before
    uninstall_schedule(other, dry_run=False)
    assert (state / "table").read_bytes() == THEIRS


def test_a_crontab_that_cannot_be_read_is_not_written(repo, state, monkeypatch):
    (state / "broken").touch()
    with pytest.raises(LongMemoError, match="not allowed to use this program"):
        install_schedule(find_place(str(repo.root)), dry_run=False)
    monkeypatch.setenv("PATH", str(state))
    with pytest.raises(LongMemoError, match="`crontab` is not on PATH"):
        install_schedule(find_place(str(repo.root)), dry_run=False)


def test_a_line_break_in_a_path_adds_no_entry(repo, state):
    place = find_place(str(repo.root))._replace(root="/a\n* * * * * date")
    with pytest.raises(LongMemoError, match="control character"):
        install_schedule(place, dry_run=False)
    assert not (state / "table").exists()


def test_launchd(odd, state):
    place, agents = find_place(str(odd.root)), Path.home() / "Library/LaunchAgents"
    install_schedule(place, dry_run=False, platform="darwin")
    monthly, weekly = (plistlib.loads(path.read_bytes()) for path in sorted(agents.iterdir()))
    assert weekly["WorkingDirectory"] == str(odd.root)
    assert (weekly["ProgramArguments"], weekly["StartCalendarInterval"]["Weekday"]) == ([odd.script, "hygiene"], 1)
    assert (monthly["ProgramArguments"][2:], monthly["StartCalendarInterval"]["Day"]) == (["--deep"], 1)
    assert install_schedule(place, dry_run=False, platform="darwin")[0] == []
    uninstall_schedule(place, dry_run=False, platform="darwin")
    assert list(agents.iterdir()) == []
    assert (state / "calls").read_text().split() == ["bootout", "bootstrap"] * 2 + ["bootout"] * 2


def test_task_scheduler(odd, state):
    place = find_place(str(odd.root))
    install_schedule(place, dry_run=False, platform="win32")
    monthly, weekly = (ElementTree.parse(path) for path in sorted(state.iterdir()))
    assert weekly.find(".//{*}ScheduleByWeek") is not None
    assert len(monthly.find(".//{*}Months")) == 12
    arguments = monthly.find(".//{*}Arguments").text
    assert (arguments.count('"'), "%" in arguments, "$(" in arguments) == (2, False, False)
    assert f"-LiteralPath ('{odd.root}')" in re.sub(r"'\+\[char](\d+)\+'", lambda sign: chr(int(sign[1])), arguments)
    assert arguments.endswith('hygiene --deep"')
    assert install_schedule(place, dry_run=False, platform="win32")[0] == []
    uninstall_schedule(place, dry_run=False, platform="win32")
    assert list(state.iterdir()) == []
