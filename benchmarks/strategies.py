"""What each cost strategy saves on a replayed month: python benchmarks/strategies.py [--days N] [--only STRATEGY]

The month is in month.py. The services are the test suite's loopback stand-ins, which bill at list prices.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest import mock

import month
import time_machine
from corpus import make_store

from longmemo import LongMemo
from longmemo.capture.prose import sentences
from longmemo.extraction import extract
from longmemo.extraction.filter import typed_words
from longmemo.graph.view import GraphView
from longmemo.hook.moment import Moment
from longmemo.hook.steps import handle
from longmemo.recall.search import answer, configured_query

sys.path.append(str(month.ROOT / "tests/support"))
from chat_service import ChatService, echo, messages_in
from stand_in import KEY
from vendors import OpenAI

# The service that each strategy bears on, what it is measured in, and the saving aimed at.
STRATEGIES = {
    "embeddingCache": ("embedding", "embedding nanodollars", (60, 80)),
    "tieredStorage": ("embedding", "embedding nanodollars", (40, 60)),
    "smallModelExtraction": ("chat", "chat nanodollars", (70, 90)),
    "incrementalGraph": ("none", "graph rows", (50, 70)),
}
LABELS = {typed_words(record["prompt"]): record for record in month.labelled() if record["kinds"]}


def model(question: str, text: str) -> Any:
    """Answers from the labels, so that its replies are as long as a good model's."""
    if question != "facts":
        return " ".join(echo(question, text).split()[:80]) if question == "summary" else echo(question, text)
    facts = [
        {"message": number, "text": sentence.text, "kind": LABELS[message]["kinds"][0]}
        for number, message in enumerate(messages_in(text), 1)
        if message in LABELS
        for sentence in sentences(message)
        if any(words in sentence.text for words in LABELS[message]["must_keep"])
    ]
    return {"facts": facts}


class Replay:
    def __init__(self, root: Path, memory: LongMemo) -> None:
        self.root, self.memory, self.noted = root, memory, ""

    def take(self, step: month.Step) -> None:
        memory, store = self.memory, self.memory._store
        if step.what == "morning":  # The daemon and the viewer are started afresh each day.
            memory.close()
            self.memory = LongMemo.open(self.root)
        elif step.what == "turn":
            self._hook("prompt", step, step.text)
            if searcher := memory._meaning.searcher(store, wait=False):  # What the daemon does for a hook.
                answer(store, configured_query(store, step.text, store.applying()), lambda _: searcher)
            self._hook("reply_end", step, step.reply)
            extract(store)
        elif step.what == "session_end":
            self._hook("session_end", step, "")
            memory._meaning.update(store)
        elif step.what == "remember":
            self.noted = memory.remember(step.text, importance=step.importance).id
        elif step.what == "purge":
            memory.forget(self.noted, purge=True)
        elif step.what == "rebuild":
            memory.index(rebuild=True)
        else:
            {"graph": memory.graph, "hygiene": memory.hygiene}[step.what]()

    def vectors_kept(self) -> int:
        store, meaning = self.memory._store, self.memory._meaning
        embedder = meaning.embedder_for(store)
        return meaning.table(store, embedder).count() if embedder else 0

    def _hook(self, name: Any, step: month.Step, text: str) -> None:
        handle(
            self.memory._store.place,
            "claude-code",
            Moment(name, step.session, str(self.root), str(step.time), text),
            None,
        )


def replay(service: str, switched_off: str | None, days: int, memories: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    apply = GraphView._apply

    def counting(view: GraphView, db: Any, edition: Any, changed: list[Any]) -> None:
        counts["graph rows"] += len(changed)
        apply(view, db, edition, changed)

    with (
        tempfile.TemporaryDirectory() as folder,
        OpenAI() as vectors,
        ChatService(model) as chat,
        time_machine.travel((month.FIRST_DAY - timedelta(days=3)).timestamp()) as clock,
        mock.patch.object(GraphView, "_apply", counting),
    ):
        os.environ["LONGMEMO_HOME"] = os.path.join(folder, "home")
        run = Replay(root := Path(folder, "project"), make_store(root, memories))
        settings = {
            "embedding": {"memorySearch": vectors.settings()},
            "chat": {"extraction": {"provider": "openai", "apiBase": chat.url + "/v1"}},
        }.get(service, {})
        strategies = {name: name != switched_off for name in STRATEGIES}
        (root / "memory-config.json").write_text(json.dumps(settings | {"costBudget": {"strategies": strategies}}))
        run.memory.trust()
        run.memory.hygiene(deep=True)
        run.memory.index()
        before = vectors.billed, len(vectors.embedded)
        for step in month.steps(days):
            clock.move_to(step.time.timestamp())
            run.take(step)
        extract(run.memory._store, at_once=True)
        read = [message for text in chat.asked("facts") for message in messages_in(text)]
        counts.update(
            {
                "embedding nanodollars": vectors.billed - before[0],
                "  before the month": before[0],
                "texts embedded": len(vectors.embedded) - before[1],
                "vectors kept": run.vectors_kept(),
                "chat nanodollars": chat.billed,
                "calls for facts": len(chat.asked("facts")),
                "other chat calls": len(chat.requests) - len(chat.asked("facts")),
                "turns read": len(read),
                "durable turns read": sum(message in LABELS for message in read),
            }
        )
        ledger = run.memory._store.local.db.execute("SELECT total(nanos) FROM spending").fetchone()[0]
        assert ledger == vectors.billed + chat.billed, "The ledger differs from what the stand-ins billed."
        run.memory.close()
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=22, help="working days")
    parser.add_argument("--memories", type=int, default=500, help="in the store before the month begins")
    parser.add_argument("--only", choices=STRATEGIES, action="append")
    arguments = parser.parse_args()
    os.environ.update(OPENAI_API_KEY=KEY, LONGMEMO_DAEMON="0", LONGMEMO_MODEL="off")
    print(f"{sum(step.what == 'turn' for step in month.steps(arguments.days))} turns in {arguments.days} days")
    with_all: dict[str, Counter[str]] = {}
    for name in arguments.only or STRATEGIES:
        service, measure, (low, high) = STRATEGIES[name]
        if service not in with_all:
            with_all[service] = replay(service, None, arguments.days, arguments.memories)
        on, off = with_all[service], replay(service, name, arguments.days, arguments.memories)
        saved = 100 * (1 - on[measure] / off[measure])
        verdict = "below" if saved < low else "above" if saved > high else "within"
        print(f"\n{name}: {saved:.0f}% of {measure} saved, {verdict} {low}-{high}%")
        for key in (key for key in off if on[key] != off[key]):
            print(f"  {key:24}{off[key]:>12,} off{on[key]:>12,} on", flush=True)


if __name__ == "__main__":
    main()
