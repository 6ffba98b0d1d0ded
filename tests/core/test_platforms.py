"""What differs between systems, as far as one system can show it."""

import gc
import os
import sys
from pathlib import Path

import pytest

from longmemo.core.place import global_place
from longmemo.install.programs import which
from longmemo.providers.cache import cache_dir


@pytest.mark.parametrize(
    ("platform", "data", "cache"),
    [
        ("linux", ".local/share", ".cache"),
        ("darwin", "Library/Application Support", "Library/Caches"),
        ("win32", "AppData/Roaming", "AppData/Local"),
    ],
)
def test_each_system_has_its_own_folders(platform, data, cache, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("LONGMEMO_HOME", "LONGMEMO_CACHE", "APPDATA", "LOCALAPPDATA"):
            patch.delenv(name, raising=False)
        patch.setattr(sys, "platform", platform)
        found = [global_place().git_dir, cache_dir()]

    usual = [f"~/{data}/longmemo/global.git", f"~/{cache}/longmemo"]
    assert found == [os.path.normpath(os.path.expanduser(path)) for path in usual]


def test_a_program_in_the_current_folder_is_never_found(tmp_path, monkeypatch):
    program = tmp_path / ("tool.exe" if os.name == "nt" else "tool")
    program.touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", "."]))
    assert which("tool") is None

    monkeypatch.setenv("PATH", str(tmp_path))
    assert which("tool") == str(program)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_pack_stays_open_since_windows_could_not_delete_it(repo):
    repo.memory.remember("Charge through Stripe", "decision")
    repo.git("gc", "-q")
    gc.disable()  # As on the command line.
    try:
        repo.memory.remember("Keep amounts in cents", "decision")
        repo.memory.check()
        mapped = Path("/proc/self/maps").read_bytes()
    finally:
        gc.enable()

    assert os.fsencode(repo.root / ".git/objects/pack") not in mapped
