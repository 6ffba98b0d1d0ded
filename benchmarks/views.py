"""What the Markdown views cost as a store grows: python benchmarks/views.py [--memories N] [--days N]"""

import argparse
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import time_machine

from longmemo import LongMemo
from longmemo.core.memory import Draft
from longmemo.edits.revisions import created
from longmemo.edits.watch import take_in_edits
from longmemo.store.store import Store
from longmemo.views.pages import write_curated
from longmemo.write.commit import commit

KINDS = ("fact", "fact", "episode", "episode", "decision", "lesson")
AREAS, NAMES_AN_AREA, RUNS = 40, 8, 15


def fill(store: Store, count: int, days: int) -> None:
    """Each memory names two services of one area, and each day has its share."""
    chance, where = random.Random(0), store.place.whereabouts()
    for day in range(days):
        drafts = []
        for n in range(day, count, days):
            area = chance.randrange(AREAS)
            one, other = (f"Area{area}Part{part}" for part in chance.sample(range(NAMES_AN_AREA), 2))
            drafts.append(Draft(f"Note {n}: {one} calls {other}", KINDS[n // days % len(KINDS)], privacy="personal"))
        with time_machine.travel(datetime.now().astimezone() - timedelta(days - 1 - day)):
            commit(store, lambda _, drafts=drafts: [created(store, draft, where)[0] for draft in drafts])


def median_ms(action: Callable[[], object], before: Callable[[int], object] = int, runs: int = RUNS) -> str:
    taken = []
    for n in range(runs):
        before(n)
        start = time.perf_counter()
        action()
        taken.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(taken):.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--days", type=int, default=365)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LONGMEMO_DAEMON="0", LONGMEMO_MODEL="off", LONGMEMO_HOME=f"{scratch}/home")
        root = Path(scratch, "project")
        root.mkdir()
        with LongMemo.init(root) as memory:
            store = Store.open(str(root))
            fill(store, options.memories, options.days)

            def add_line(n: int) -> None:
                with open(root / "MEMORY.md", "a", encoding="utf-8") as file:
                    file.write(f"- Typed line {n} about Area1Part1\n")

            figures = {
                "Every view from scratch": median_ms(lambda: write_curated(store, everything=True), runs=1),
                "Markdown files": str(len([*root.glob("memory/**/*.md")])),
                "A hook's look, nothing changed": median_ms(lambda: take_in_edits(store, quick=True)),
                "A command's look, nothing changed": median_ms(lambda: take_in_edits(store)),
                "An added line taken in, with its views": median_ms(lambda: take_in_edits(store), add_line),
                "A remember, with its views": median_ms(lambda: memory.remember(f"{time.time()} of Area2Part2")),
            }
            store.close()
    print("\n".join(f"{name:<40}{value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
