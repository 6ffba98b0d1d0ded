"""Measure automatic capture on labelled prompts: python benchmarks/capture.py [PROMPTS.jsonl] [--model M] [--errors]

A line is {"lang", "prompt", "kinds", "must_keep"}; `kinds` is empty when nothing should be stored. Prompts that are
also shipped as examples are scored in five folds, each by a classifier fitted without that fold.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path
from typing import Any

from longmemo.capture import examples
from longmemo.capture.classifier import Classifier
from longmemo.capture.prompt import own_words, read_prompt
from longmemo.providers import local_model
from longmemo.providers.embedder import Embedder

FOLDS = 5
HELD_OUT = Path(__file__).parents[1] / "tests" / "data" / "capture_prompts.jsonl"
Record = dict[str, Any]
# `re`, `typing` and `datetime` are left out of the time: the hook has loaded them by then.
FAST_PATH = """
import datetime, re, time, typing
text = {text}
start = time.process_time()
from longmemo.capture.language.prompt import own_words, read_prompt
read_prompt(own_words(text), "Done. Anything else?", datetime.date.today())
print((time.process_time() - start) * 1000)
"""
TIMED = {
    "English prompt": ascii("The cart total is off by a cent, please fix it. By the way, I prefer small commits."),
    "Chinese prompt": ascii("购物车总价差了一分钱，帮我修一下。这个项目用 Tailwind，不要原生 CSS"),
    "40 sentences": ascii(" ".join(f"Card {n} gets a title, an avatar and a link to page {n}." for n in range(40))),
    # The hook cuts a longer prompt to this size before it is read.
    "100 kB log": r"'why does this fail\n' + '2026-03-01 10:00:01 ERROR <worker> job 17 failed\n' * 2000",
}


def capture(records: list[Record], embedder: Embedder) -> None:
    """Add to each record the texts that the rules, and both passes together, would store."""
    shipped = examples.shipped()
    overlaps = not {example.prompt for example in shipped}.isdisjoint(record["prompt"] for record in records)
    for fold in [records[at::FOLDS] for at in range(FOLDS)] if overlaps else [records]:
        unseen = {record["prompt"] for record in fold}
        start = time.perf_counter()
        classifier = Classifier.fit(embedder, [example for example in shipped if example.prompt not in unseen])
        seconds = time.perf_counter() - start
        for record in fold:
            text = own_words(record["prompt"])
            record["rules"] = [found.text for found in read_prompt(text, None, date.today()).statements]
            record["both"] = record["rules"] + [found.text for found in classifier.statements(text, date.today())]
    method = f"{FOLDS}-fold cross-validation" if overlaps else "no prompt is among the examples"
    print(f"{embedder.name}; {method}; a fit on {len(shipped)} examples took {seconds:.1f} s\n")


def is_kept(record: Record, passes: str) -> bool:
    return bool(record[passes]) and all(any(words in text for text in record[passes]) for words in record["must_keep"])


def report(records: list[Record]) -> None:
    print("| Language | Passes | Durable kept | Others promoted | Text stored, of durable prompts | Of all prompts |")
    print("|---|---|---|---|---|---|")
    for language in sorted({record["lang"] for record in records}):
        own = [record for record in records if record["lang"] == language]
        durable, others = [r for r in own if r["kinds"]], [r for r in own if not r["kinds"]]
        for passes in ("rules", "both"):
            kept = share(sum(is_kept(record, passes) for record in durable), len(durable))
            promoted = share(sum(bool(record[passes]) for record in others), len(others))
            print(
                f"| {language} | {passes} | {kept} | {promoted} | {stored(durable, passes)} | {stored(own, passes)} |"
            )


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / max(whole, 1):.0%})"


def stored(records: list[Record], passes: str) -> str:
    typed = sum(len(record["prompt"]) for record in records)
    return f"{sum(len(text) for record in records for text in record[passes]) / max(typed, 1):.0%}"


def report_speed() -> None:
    print("\nImport and read in a new process, median CPU time of 15:")
    with tempfile.TemporaryDirectory() as bytecode:
        # An installed package has its bytecode, whatever this environment says about writing it.
        python = [sys.executable, "-E", "-X", f"pycache_prefix={bytecode}", "-c"]
        for name, text in TIMED.items():
            runs = [float(subprocess.check_output([*python, FAST_PATH.format(text=text)])) for _ in range(15)]
            print(f"  {name}: {statistics.median(runs):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", nargs="?", type=Path, default=HELD_OUT)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--errors", action="store_true", help="list the prompts that were missed or wrongly promoted")
    options = parser.parse_args()
    records = [json.loads(line) for line in options.prompts.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    local_model.fetch(options.model)
    capture(records, local_model.load(options.model))
    report(records)
    for record in records if options.errors else []:
        if not is_kept(record, "both") if record["kinds"] else record["both"]:
            print(f"\n{record['prompt']!r}\n  wanted {record['must_keep']}\n  stored {record['both']}")
    report_speed()


if __name__ == "__main__":
    main()
