"""Quick seeded runs of benchmarks/crashes.py: acknowledged means kept, whatever goes wrong."""

import json
import subprocess
import sys

import pytest
from paths import ROOT
from programs import require

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the shim reads /proc")


def crashes(*arguments):
    require("cc")
    script = ROOT / "benchmarks/crashes.py"
    done = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert [failure for report in reports for failure in report["failures"]] == []
    assert done.returncode == 0, done.stderr
    return reports


@pytest.mark.thorough
def test_random_kills_among_writers_lose_and_double_nothing():
    (report,) = crashes("kills", "--kills", "10", "--writers", "4")
    assert report["kills"] >= 10 > 2 * report["landed_in"].get("start-up", 0)
    assert report["acknowledged"] > 7


@pytest.mark.thorough
def test_a_fault_at_a_write_an_fsync_or_a_rename_loses_nothing():
    reports = crashes("faults", "--thin", "--sample", "2", "--work", "remember", "hook", "edit", "sync", "purge")
    assert sum(report["faults"] for report in reports) >= 7


@pytest.mark.thorough
def test_a_hook_that_can_open_no_database_keeps_the_prompt_or_says_so():
    (report,) = crashes("faults", "--work", "hook", "--faults", "error", "full", "--first", "2")
    assert report["faults"] == 4


@pytest.mark.thorough
def test_a_disk_that_fills_up_refuses_a_write_or_keeps_it():
    if subprocess.run([require("unshare"), "--map-root-user", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces are not available")
    (report,) = crashes("disk", "--growth", "9", "--work", "hook")
    assert 0 < report["refused"] < report["trials"]
