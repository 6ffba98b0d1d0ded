"""The prompt hook as a whole process, beside a bare script that appends, fsyncs and runs one FTS5 query.

usage: python benchmarks/hook.py [FOLDER]

The stores are built in FOLDER and reused from there. It needs a POSIX system, for peak memory.
"""

import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from pathlib import Path

from corpus import Corpus, make_store

from longmemo import LongMemo

SCRIPT = shutil.which("longmemo", path=sysconfig.get_path("scripts"))
RUNS = 60
BARE = """
import fcntl, json, os, re, sqlite3, sys
prompt = json.load(sys.stdin)["prompt"]
with open("bare.log", "a") as log:
    fcntl.flock(log, fcntl.LOCK_EX)
    log.write(json.dumps(prompt) + "\\n")
    log.flush()
    os.fsync(log.fileno())
query = " OR ".join(f'"{word}"' for word in re.findall(r"\\w{6,}", prompt)[-3:] or ["none"])
rows = sqlite3.connect("bare.db").execute("SELECT text FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10", (query,))
print(json.dumps(rows.fetchall()))
"""
# A child's peak memory starts from its parent's, so a small process does the spawning and the timing.
TIMER = """
import os, sys, time
start = time.perf_counter()
usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2]
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), file=sys.stderr)
"""


def prepare(root: Path, size: int) -> None:
    if root.exists():
        return
    make_store(root, size).close()
    with sqlite3.connect(root / "bare.db") as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(text)")
        db.executemany("INSERT INTO t VALUES (?)", [(row["text"],) for row in Corpus().rows(size)])


def run(command: list[str], root: Path, prompt: str) -> tuple[float, float]:
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": str(uuid.uuid4()),
        "cwd": str(root),
        "prompt": prompt,
    }
    timed = [sys.executable, "-S", "-c", TIMER, *command]
    done = subprocess.run(timed, cwd=root, input=json.dumps(payload), capture_output=True, text=True, check=True)
    seconds, megabytes = map(float, done.stderr.split())
    return seconds * 1000, megabytes


def compare(label: str, root: Path, pause: float = 0) -> None:
    """They take turns, so that a busy moment falls on all of them."""
    corpus, hook = Corpus(seed=1), [SCRIPT, "hook", "claude-code"]
    samples = []
    for _ in range(RUNS + 1):
        prompt = corpus.prompt()
        statement = "We use {} for the {} {}. ".format(*corpus.words(3)) + prompt
        queue = [SCRIPT, "session", "queue", "--scope", "user:1", prompt, corpus.prompt()]
        turns = (([sys.executable, "-c", BARE], prompt), (hook, prompt), (hook, statement), (queue, ""))
        samples.append([(time.sleep(pause), run(command, root, text))[1] for command, text in turns])
    bare, asking, stating, queueing = (statistics.median(row[n][0] for row in samples[1:]) for n in range(4))
    peak = max(megabytes for row in samples[1:] for _, megabytes in row[1:])
    cells = (
        label,
        f"{bare:.0f}",
        f"{asking:.0f} ({asking / bare:.1f}x)",
        f"{stating:.0f} ({stating / bare:.1f}x)",
        f"{queueing:.0f} ({queueing / bare:.1f}x)",
        f"{peak:.0f}",
    )
    print("|", " | ".join(cells), "|", flush=True)


def main(folder: Path) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ |= {"LONGMEMO_DAEMON": "0", "LONGMEMO_HOME": str(folder / "home")}
    print(
        "| Memories | Bare script, ms | Hook, ms | Hook that also captures a decision, ms | Chat queue, ms | Peak MB |"
    )
    print("|---" * 6 + "|")
    for size in (10_000, 100_000):
        prepare(folder / str(size), size)
        compare(f"{size:,}", folder / str(size))

    root = folder / "10000"
    LongMemo.open(root).index()
    del os.environ["LONGMEMO_DAEMON"]
    subprocess.run([SCRIPT, "recall", "warm up"], cwd=root, capture_output=True, check=True)
    try:
        # A person's prompts are seconds apart, so the daemon has finished with one when the next comes.
        compare("10,000, with the daemon's vectors", root, pause=0.7)
    finally:
        subprocess.run([SCRIPT, "daemon", "stop"], cwd=root, capture_output=True, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
