import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from programs import require
from repos import Repo

from longmemo.backup.routine import keep_backup
from longmemo.store import troubles
from longmemo.store.journal import SPOOL, _write_waiting
from longmemo.store.snapshots import write_files

SECRET = "My landlord is Zebediah"
TASK = {"slot": "task", "text": SECRET, "worktree": "."}


def open_to_others(folder):
    """The files that another user could read, given the way into `folder`."""
    for path in folder.iterdir():
        if path.is_dir() and path.stat().st_mode & 0o011:
            yield from open_to_others(path)
        elif path.is_file() and path.stat().st_mode & 0o044:
            yield path


@pytest.fixture
def no_umask():
    before = os.umask(0)
    yield
    os.umask(before)


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
@pytest.mark.thorough
def test_under_any_umask_only_the_owner_reads_what_is_personal(with_model, no_umask, tmp_path, monkeypatch):
    monkeypatch.setenv("LONGMEMO_HOME", str(tmp_path / "global"))
    repo = Repo.create(tmp_path / "project")
    memory, store = repo.memory, repo.memory._store
    memory.remember(SECRET)
    memory.remember(f"{SECRET}, wherever I work", scope="global")
    repo.prompt(f"I prefer tea. {SECRET}")
    memory.index()
    memory.heartbeat([{"role": "user", "content": f"{SECRET}. " * 200}], 1000)
    memory.restore_snapshot(output=tmp_path / "snapshot")
    write_files(str(tmp_path / "views"), {"memory/lessons.md": SECRET})
    keep_backup(store)
    troubles.log(store.place.home, "hook", SECRET)
    _write_waiting(str(repo.root / SPOOL), "held", [store.event("state", "repo", "personal", **TASK)])
    repo.longmemo("export", "--output", tmp_path / "export.json")
    repo.longmemo("graph", "export", "--output", tmp_path / "graph.json")
    repo.close()

    exposed = list(open_to_others(tmp_path))
    assert repo.root / "README.md" in exposed
    assert list((repo.root / "memory/vectors").glob("*.lance"))
    assert [path for path in exposed if b"Zebediah" in path.read_bytes()] == []
    assert [path for path in exposed if {"longmemo", "memory", "global"} & {*path.relative_to(tmp_path).parts}] == []


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_repository_in_a_common_folder_hears_no_prompt(repo):
    repo.root.chmod(0o1777)
    repo.prompt("I prefer tea")
    os.chown(repo.root / ".git", 12345, -1)
    repo.prompt(f"I prefer coffee. {SECRET}")
    os.chown(repo.root / ".git", 0, -1)

    assert repo.files_holding("I prefer tea")
    assert repo.files_holding("Zebediah") == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs a network namespace and strace")
@pytest.mark.thorough
def test_nothing_connects_or_resolves_a_name(with_model, repo, tmp_path):
    alone = [require("unshare"), "--map-root-user", "--net", "sh", "-c", '"$0" link set lo up && exec "$@"']
    alone.append(require("ip"))
    if subprocess.run([*alone, "true"], capture_output=True).returncode and not os.environ.get("CI_NEEDS_ALL"):
        pytest.skip("this user may not make a network namespace")
    trace = tmp_path / "trace"
    watched = [require("strace"), "-f", "--seccomp-bpf", "-o", trace, "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    # Nothing here may switch a dependency's telemetry off, or lead it to a proxy.
    plain = {name: value for name, value in os.environ.items() if re.match("LONGMEMO_|GIT_|PATH$|HOME$", name)}
    command = [*alone, *watched, sys.executable, Path(__file__).parent / "support/everyday.py"]

    done = subprocess.run(command, cwd=repo.root, env=plain, capture_output=True, encoding="utf-8")

    assert done.returncode == 0, done.stderr
    # A name is resolved by a packet to port 53, which would be among these.
    reached = set(re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', trace.read_text(errors="replace")))
    assert reached == {(str(port), "127.0.0.1") for port in json.loads(done.stdout)}
