"""What the git hooks add to a commit and to a rebase, beside the time of one prompt hook.

Usage: python benchmarks/git_hooks.py [--daemon]
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from longmemo import LongMemo
from longmemo.core.place import find_place
from longmemo.install.git_hooks import install_git

ROUNDS, MEMORIES, REBASED = 15, 1000, 100
SCRIPT = shutil.which("longmemo", path=sysconfig.get_path("scripts")) or "longmemo"
Cost = tuple[float, float]  # Milliseconds on the clock, and of processor time.


def run(root: Path, *command: str, feed: str = "") -> Cost:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, before = time.perf_counter(), used()
    subprocess.run(command, cwd=root, input=feed.encode(), capture_output=True, check=True)
    return (time.perf_counter() - started) * 1000, (used() - before) * 1000


def commit(root: Path) -> Cost:
    name = f"{os.urandom(4).hex()}.py"
    (root / name).write_text("".join(f"value_{n} = {name!r}\n" for n in range(40)))
    run(root, "git", "add", name)
    return run(root, "git", "commit", "-m", f"Add {name}")


def commit_with_decision(root: Path) -> Cost:
    with LongMemo.open(root) as memory:
        memory.remember(f"Use library {os.urandom(4).hex()}", "decision")
    return commit(root)


def rebase(root: Path) -> Cost:
    return run(root, "git", "rebase", "--force-rebase", "main", "long")


def prompt(root: Path) -> Cost:
    text = f"Which queue does service {os.urandom(1)[0]} use?"
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(root), "prompt": text}
    return run(root, SCRIPT, "hook", "claude-code", feed=json.dumps(payload))


def prepare(root: Path, *, hooks: bool) -> Path:
    root.mkdir()
    run(root, "git", "init", "--initial-branch=main")
    commit(root)
    run(root, "git", "switch", "-c", "long")
    for _ in range(REBASED):
        commit(root)
    run(root, "git", "switch", "main")
    rows = (json.dumps({"text": f"Service {n} uses queue {n % 17}"}) for n in range(MEMORIES))
    (root / "rows.jsonl").write_text("\n".join(rows))
    with LongMemo.init(root) as memory:
        memory.import_(root / "rows.jsonl")
        memory.status()
    if hooks and (place := find_place(str(root))):
        install_git(place, sync_on_push=False, dry_run=False)
    return root


def report(label: str, action: Callable[[Path], Cost], hooked: Path, plain: Path | None) -> None:
    rounds = [(action(hooked), action(plain) if plain else (0, 0)) for _ in range(ROUNDS)]
    clock, processor = (statistics.median(one[n] - other[n] for one, other in rounds) for n in (0, 1))
    print(f"{label:<34}{clock:>8.0f}{processor:>12.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--daemon", action="store_true", help="with a daemon running, whose own time is not counted")
    with_daemon = parser.parse_args().daemon
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        config = Path(folder, "gitconfig")
        config.write_text("[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
        os.environ.update(
            GIT_CONFIG_GLOBAL=str(config), LONGMEMO_HOME=folder, LONGMEMO_DAEMON="0", LONGMEMO_MODEL="off"
        )
        hooked, plain = prepare(Path(folder, "hooked"), hooks=True), prepare(Path(folder, "plain"), hooks=False)
        if with_daemon:
            del os.environ["LONGMEMO_DAEMON"]
            for root in (hooked, plain):
                run(root, SCRIPT, "daemon", "start")
                running.callback(run, root, SCRIPT, "daemon", "stop")
        print(f"{f'median of {ROUNDS}, ms':<34}{'clock':>8}{'processor':>12}")
        report("one prompt hook", prompt, hooked, None)
        report("added to a commit", commit, hooked, plain)
        report("added to a commit with a decision", commit_with_decision, hooked, plain)
        report(f"added to a rebase of {REBASED} commits", rebase, hooked, plain)


if __name__ == "__main__":
    main()
