"""How the cost of each job grows with its size, and how much disk single writes take.

usage: python benchmarks/limits.py [--only NAME]... [--writes N]

Each job runs in a process of its own, without a model, at a large usual size and at ten times that. CPU time and
peak memory change little with the machine's load. It needs a POSIX system. `--only disk` is the count of bytes.
"""

import argparse
import json
import logging
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from corpus import Corpus, make_store, write_rows

from longmemo import LongMemo
from longmemo.core.memory import Draft
from longmemo.hook.moment import Moment
from longmemo.hook.steps import handle
from longmemo.sync.mirror import mirror_notes
from longmemo.views.layout import Layout
from longmemo.write.remember import remember

Job = Callable[[], object]


def prose(characters: int, joint: str = " ") -> str:
    corpus = Corpus(seed=2)
    return joint.join(corpus.sentence() for _ in range(characters // 40))[:characters]


def log(characters: int) -> str:
    corpus, line = Corpus(seed=2), "2026-03-21 09:00:{:02} INFO {}.{} key={} token count {} status=200\n"
    return "".join(line.format(n % 60, *corpus.words(3), n) for n in range(characters // 50))[:characters]


def written(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace")
    return path


def bullets(kilobytes: int) -> str:
    return ("# Notes\n\n- " + prose(kilobytes * 1000, "\n- ")).encode()[: kilobytes * 1000].decode(errors="ignore")


def conversation(folder: Path, count: int) -> Path:
    corpus = Corpus(seed=2)
    turns = (("user", corpus.prompt), ("assistant", lambda: " ".join(corpus.sentence() for _ in range(5))))
    rows = [{"role": role, "content": say()} for _ in range(count // 2) for role, say in turns]
    return written(folder / "chat.json", json.dumps(rows, indent=0))


def records(folder: Path, count: int) -> Path:
    corpus = Corpus(seed=2)
    for n in range(1, count + 1):
        body = " ".join(corpus.sentence() for _ in range(10))
        text = f"# {n}. Use {corpus.words(1)[0]}\n\n## Status\n\nAccepted. Amends ADR-{n // 2}\n\n## Decision\n\n{body}"
        written(folder / "adr" / f"{n:04}-record.md", text)
    return folder / "adr"


def pasting(memory: LongMemo, folder: Path, size: int) -> Job:
    moment = Moment("prompt", "one", str(folder), text=f"Why does the cache fail?\n{log(size * 1000)}")
    return partial(handle, memory._store.place, "claude-code", moment, None)


def noting(memory: LongMemo, folder: Path, size: int) -> Job:
    written(folder / "repo/memory/mine.md", bullets(size))
    return memory.index


def restoring(memory: LongMemo, folder: Path, _: int) -> Job:
    return partial(LongMemo.init(written(folder / "new/README", "").parent).import_, folder / "repo/export.json")


def purging(memory: LongMemo, *_: object) -> Job:
    return partial(memory.forget, memory.list(kind="decision", limit=1)[0].id, purge=True)


# A name, the usual size, its unit, and what sets the job up. A job in "memories" gets a store of that size.
JOBS: list[tuple[str, int, str, Callable[[LongMemo, Path, int], Job]]] = [
    ("remember", 40_000, "characters", lambda m, _, n: partial(m.remember, prose(n))),
    ("prompt hook", 500, "KB of log", pasting),
    ("recall", 100_000, "characters", lambda m, _, n: partial(m.recall, prose(n))),
    ("import JSON Lines", 1000, "rows", lambda m, at, n: partial(m.import_, write_rows(at / "rows.jsonl", n))),
    ("import Markdown", 100, "KB", lambda m, at, n: partial(m.import_, written(at / "notes.md", bullets(n)))),
    ("import decision records", 100, "files", lambda m, at, n: partial(m.import_, records(at, n))),
    ("import a transcript", 1000, "messages", lambda m, at, n: partial(m.import_, conversation(at, n))),
    ("compress", 1000, "messages", lambda m, at, n: partial(m.compress, conversation(at, n))),
    ("index a note in place", 100, "KB", noting),
    ("list", 1000, "memories", lambda m, *_: m.list),
    ("export", 1000, "memories", lambda m, *_: m.export),
    ("import an export", 1000, "memories", restoring),
    ("rebuild", 1000, "memories", lambda m, *_: partial(m.index, rebuild=True)),
    ("check", 1000, "memories", lambda m, *_: m.check),
    ("graph", 1000, "memories", lambda m, *_: m.graph),
    ("hygiene", 1000, "memories", lambda m, *_: m.hygiene),
    ("purge", 1000, "memories", purging),
]


def used() -> tuple[float, float]:
    """CPU seconds, with those of git, and this process's peak in MB."""
    own, git = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum((*own[:2], *git[:2])), own.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def work(name: str, size: int, folder: Path) -> None:
    if name == "store":
        written(folder / "repo/export.json", make_store(folder / "repo", size).export())
        return
    job = next(set_up for known, _, _, set_up in JOBS if known == name)(LongMemo.open(folder / "repo"), folder, size)
    logging.disable(logging.WARNING)
    before = used()[0]
    job()
    print(used()[0] - before, used()[1])


def in_a_process(name: str, size: int, folder: Path) -> list[float]:
    command, env = [sys.executable, __file__, "--work", name, str(size), folder], os.environ | {"LONGMEMO_MODEL": "off"}
    return [*map(float, subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout.split())]


def measure(name: str, size: int, unit: str, scratch: Path) -> list[float]:
    count = size if unit == "memories" else 100
    if not (store := scratch / f"store{count}").exists():
        in_a_process("store", count, store)
    folder = shutil.copytree(store, scratch / "job")
    figures = in_a_process(name, size, folder)
    shutil.rmtree(folder)
    return figures


def on_disk(*folders: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for folder in folders for path in folder.rglob("*"))


def disk(root: Path, writes: int) -> None:
    """Team decisions, which cost most: each gets a notes commit of its own. The last 50 are also embedded singly."""
    root.mkdir()
    memory, text = LongMemo.init(root), 0
    for left, row in zip(range(writes - 1, -1, -1), Corpus().rows(writes), strict=True):
        text += len(remember(memory._store, Draft(row["text"], "decision")).memory.text.encode())
        mirror_notes(memory._store)
        if left < 50 or left % 250 == 0:
            memory.index()
    table = Path(Layout(memory._store.place).vectors)
    payload = text + memory.status()["vectors"]["rows"] * 4 * memory._meaning.embedder().dimensions
    parts = {"store": on_disk(root / ".git/longmemo"), "git objects": on_disk(root / ".git/objects")}
    parts |= {"LanceDB": on_disk(table), "in all": on_disk(root), "text plus vectors": payload}
    print(f"{writes:,} single writes:", ", ".join(f"{name} {size / 1e6:.1f} MB" for name, size in parts.items()))
    print(f"That is {parts['in all'] / payload:.1f} times the text plus vectors.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=["disk", *(job[0] for job in JOBS)])
    parser.add_argument("--writes", type=int, default=10_000)
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(options.work[0], int(options.work[1]), Path(options.work[2]))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"LONGMEMO_DAEMON": "0", "LONGMEMO_HOME": os.path.join(scratch, "home")}
        print("| Job | Size | CPU s | At ten times | Growth | Peak MB | At ten times |\n" + "|---" * 7 + "|")
        for name, size, unit, _ in (job for job in JOBS if job[0] in (options.only or [job[0]])):
            (cpu, peak), (more_cpu, more_peak) = (measure(name, n, unit, Path(scratch)) for n in (size, 10 * size))
            times = f"{cpu:.2f} | {more_cpu:.2f} | {more_cpu / cpu:.1f}x"
            print(f"| {name} | {size:,} {unit} | {times} | {peak:.0f} | {more_peak:.0f} |", flush=True)
        if "disk" in (options.only or ["disk"]):
            disk(Path(scratch, "disk"), options.writes)
    return None


if __name__ == "__main__":
    main()
