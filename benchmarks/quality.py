"""Measure recall through the public API: python benchmarks/quality.py DATA [--no-ablation] [--json]

DATA holds one folder for each set. A set has questions.jsonl, whose lines are {"query", "evidence"}, and either
memories.jsonl (questions may name a "scope") or folders of decision records (each question names its "repo").
Recall@k is the share of a question's evidence in the top k. A question with no evidence is off-topic, and should get
nothing. A set with such questions is asked at the default minScore, with k = 5; any other with no gate, and k = 10.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from longmemo.api import LongMemo

Question = dict[str, Any]
ALL = ("keyword", "vector", "graph")
# A fusion of None is the default one.
PIPELINES = {
    "default": (ALL, None),
    "keyword + graph": (("keyword", "graph"), None),
    "keyword + vector": (("keyword", "vector"), None),
    "vector + graph": (("vector", "graph"), None),
    "keyword": (("keyword",), None),
    "vector": (("vector",), None),
    "graph": (("graph",), None),
    "all, weighted": (ALL, "weighted"),
    "all, rrf": (ALL, "rrf"),
}


def imported(source: Path, repository: Path) -> LongMemo:
    print(f"Indexing {source}", file=sys.stderr)
    repository.mkdir(parents=True)
    memory = LongMemo.init(repository)
    if problems := memory.import_(source)["problems"]:
        sys.exit(f"{source} did not import cleanly: {problems[0]}")
    memory.index()
    return memory


def set_fusion(repository: Path, fusion: str | None) -> None:
    config = {"memorySearch": {"hybrid": {"fusion": fusion}}} if fusion else {}
    (repository / "memory-config.json").write_text(json.dumps(config), encoding="utf-8")


def outcome(memory: LongMemo, question: Question, channels: tuple[str, ...], gated: bool) -> float:
    """The share of the evidence that came back; for an off-topic question, 1 if nothing did."""
    limit, min_score = (5, None) if gated else (10, 0)
    hits = memory.recall(question["query"], limit, question.get("scope"), min_score, channels)
    if not question["evidence"]:
        return float(not hits)
    return statistics.mean(source in {hit.source for hit in hits} for source in question["evidence"])


def summary(outcomes: list[tuple[Question, float]]) -> dict[str, Any]:
    on_topic = [value for question, value in outcomes if question["evidence"]]
    off_topic = [value for question, value in outcomes if not question["evidence"]]
    return {
        "recall": round(statistics.mean(on_topic), 3) if on_topic else None,
        "silent": round(statistics.mean(off_topic), 3) if off_topic else None,
    }


def measure(folder: Path, scratch: Path, pipelines: list[str]) -> dict[str, Any]:
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_text("utf-8").splitlines() if line]
    gated = not all(question["evidence"] for question in questions)
    names = sorted({question.get("repo", "memories.jsonl") for question in questions})
    stores = {name: imported(folder / name, scratch / name) for name in names}
    results = {}
    for pipeline in pipelines:
        channels, fusion = PIPELINES[pipeline]
        for name in names:
            set_fusion(scratch / name, fusion)
        parts: dict[str, list[tuple[Question, float]]] = {}
        for question in questions:
            value = outcome(stores[question.get("repo", "memories.jsonl")], question, channels, gated)
            parts.setdefault(question.get("repo") or question.get("scope") or "all", []).append((question, value))
        whole = summary([pair for part in parts.values() for pair in part])
        results[pipeline] = whole | {"parts": {name: summary(part) for name, part in parts.items()}}
    return {"k": 5 if gated else 10, "gated": gated, "questions": len(questions), "pipelines": results}


def table(sets: dict[str, dict[str, Any]], pipelines: list[str]) -> str:
    columns = {}
    for name, found in sets.items():
        columns[f"{name} recall@{found['k']}"] = (found, "recall")
        if found["gated"]:
            columns[f"{name} off-topic silent"] = (found, "silent")
    rows = [["Pipeline", *columns], ["---"] * (len(columns) + 1)]
    for pipeline in pipelines:
        values = [found["pipelines"][pipeline][figure] for found, figure in columns.values()]
        rows.append([pipeline, *("" if value is None else f"{value:.3f}" for value in values)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-ablation", action="store_true", help="only the default, and what a hook has alone")
    parser.add_argument("--json", action="store_true", help="also gives each repository's and scope's figures")
    options = parser.parse_args()
    folders = sorted(path.parent for path in options.data.glob("*/questions.jsonl"))
    if not folders:
        parser.error(f"No folder in {options.data} holds a questions.jsonl.")
    pipelines = list(PIPELINES)[: 2 if options.no_ablation else None]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ.update(LONGMEMO_DAEMON="0", LONGMEMO_HOME=str(Path(scratch, "global")))
        sets = {folder.name: measure(folder, Path(scratch, "sets", folder.name), pipelines) for folder in folders}
    print(json.dumps(sets, indent=2) if options.json else table(sets, pipelines))


if __name__ == "__main__":
    main()
