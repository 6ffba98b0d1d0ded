"""Time `longmemo import git`, as a whole process and without embedding, on a generated history."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time

_PARTS = ("cache", "scheduler", "parser", "router", "uploader", "ledger", "mailer", "exporter")
_EXPLAINING = (
    "Move the {part} to its own queue, step {n}\n\nJob {n} waited behind the {other} because they shared workers.",
    "Fix a leak in the {part}, case {n}\n\nHandle {n} stayed open when the {other} failed. It is closed on every path.",
    "{part} 改用连接池（第 {n} 处）\n\n因为 {other} 每次请求都新建连接，高峰期会超时。",
)
_NOISE = ("Fix typo in the {part}", "Bump {part} from 1.{n} to 2.0", "Add {part} option {n}", "更新文档")


def history(commits: int, explaining: float) -> bytes:
    """A stream for `git fast-import`. Each commit changes three of 400 files."""
    draw, stream = random.Random(1), []

    def data(text: str) -> str:
        return f"data {len(text.encode())}\n{text}\n"

    for n in range(commits):
        part, other = draw.sample(_PARTS, 2)
        message = draw.choice(_EXPLAINING if draw.random() < explaining else _NOISE).format(part=part, other=other, n=n)
        stream.append(f"commit refs/heads/main\ncommitter Bench <b@example.com> {1_600_000_000 + n * 3600} +0000\n")
        stream.append(data(message))
        stream += [f"M 644 inline src/{part}/m{file}.py\n{data(str(n))}" for file in draw.sample(range(50), 3)]
    return "".join(stream).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=10_000)
    parser.add_argument("--explaining", type=float, default=1.0, help="the share of commits that become memories")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = os.path.join(folder, "project")
        quiet = {"LONGMEMO_HOME": os.path.join(folder, "home"), "LONGMEMO_DAEMON": "0", "LONGMEMO_MODEL": "off"}

        def run(*command: str, feed: bytes = b"") -> bytes:
            done = subprocess.run(command, cwd=root, env=os.environ | quiet, input=feed, capture_output=True)
            return done.stdout if done.returncode == 0 else sys.exit(done.stderr.decode())

        os.mkdir(root)
        run("git", "init", "-b", "main")
        run(sys.executable, "-m", "longmemo", "init")
        run("git", "fast-import", feed=history(options.commits, options.explaining))
        run("git", "reset", "--hard")
        for command in ("import git", "list --limit 1", "import git"):
            start, before = time.perf_counter(), os.times()
            added = json.loads(run(sys.executable, "-m", "longmemo", *command.split(), "--json")).get("added", 0)
            seconds, after = time.perf_counter() - start, os.times()
            cpu = after.children_user + after.children_system - before.children_user - before.children_system
            print(f"{command}: {added:,} memories added, {seconds:.1f} s, {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
