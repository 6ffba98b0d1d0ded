"""A simulated year of work with weekly hygiene: is memory still current, small and quick at the end of it?

usage: python benchmarks/year.py [--prompts N] [--operations N] [--decisions N] [--days N] [--runs N] [--seed N]

Prompts and session starts go through the hook's own code, in this process and under a moved clock. Tool calls are
written straight to the operation log, and nine in ten conclusions of replies straight to the journal. No model is used.
The hook is then timed as a whole process, taking turns between the final store and a copy made after 30 days. It exits
1 if a claim fails.
"""

import argparse
import gc
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import time_machine
from corpus import Corpus

from longmemo import LongMemo
from longmemo.core.memory import Draft
from longmemo.edits.revisions import created
from longmemo.hook.moment import Moment, Name
from longmemo.hook.steps import handle
from longmemo.providers import tokens
from longmemo.store import troubles
from longmemo.store.sessions import Session
from longmemo.store.sqlite import transaction
from longmemo.store.store import Store
from longmemo.write.commit import commit
from longmemo.write.remember import remember

MOST_TOKENS, MOST_SLOWDOWN = 1500, 1.5
_PROMPTS_A_SESSION = 20
_OPERATIONS = {"file_read": 40, "tool_call": 15, "file_write": 20, "bash_exec": 20, "reasoning": 3, "error": 2}
_TOOLS = ("PostgreSQL", "MySQL", "MongoDB", "SQLite", "DynamoDB")
_AREAS = "billing catalog loyalty shipping warehouse payroll referral coupon audit onboarding".split()  # noqa: SIM905
_PARTS = "ledger archive history inbox journal registry snapshot roster".split()  # noqa: SIM905
_CHINESE_SUBJECTS = [area + part for area in ("会员", "物流", "发票", "库存", "风控") for part in ("流水", "档案")]


@dataclass
class Decision:
    subject: str
    tool: str
    replaced: list[str] = field(default_factory=list)

    def said(self, tool: str) -> str:
        return f"use {tool} for the {self.subject}" if self.subject.isascii() else f"{self.subject}用 {tool}"

    def statement(self) -> str:
        if not self.subject.isascii():
            return f"{'算了，' if self.replaced else '我们决定'}{self.said(self.tool)}。"
        return f"{'Actually,' if self.replaced else 'We decided to'} {self.said(self.tool)}."

    def question(self) -> str:
        return f"what do we use for the {self.subject}?" if self.subject.isascii() else f"{self.subject}用的是什么？"


class Year:
    def __init__(self, root: Path, *, prompts: int, operations: int, decisions: int, days: int, seed: int) -> None:
        self.root, self.first_month = root, root.with_name("first-month")
        self._sizes, self._days = (prompts, operations), days
        self._random, self._corpus = random.Random(seed), Corpus(seed)
        subjects = [*map(" ".join, product(_AREAS, _PARTS)), *_CHINESE_SUBJECTS]
        self._subjects = self._random.sample(subjects, min(decisions, len(subjects)))
        # Each decision is made once, and one in three is changed later.
        self._planted: dict[int, list[str]] = {}
        for number, subject in enumerate(self._subjects):
            made = self._random.randrange(days * 3 // 4)
            for day in [made, self._random.randrange(made + 1, days)][: 1 + (number % 3 == 0)]:
                self._planted.setdefault(day, []).append(subject)
        self._decisions: dict[str, Decision] = {}
        self._lessons: list[str] = []
        self.counts: Counter[str] = Counter()
        self.hygiene: Counter[str] = Counter()

    def live(self) -> dict[str, object]:
        start = datetime.now(UTC) - timedelta(self._days)
        with time_machine.travel(start) as clock:
            self.root.mkdir(parents=True)
            subprocess.run(["git", "init", "--quiet"], cwd=self.root, check=True)
            self._memory, self._store = LongMemo.init(self.root), Store.open(str(self.root))
            self._where = self._store.place.whereabouts()
            for day in range(self._days):
                clock.move_to(start + timedelta(day))
                self._work(day, clock)
                if day % 30 == 29:
                    print(f"Day {day + 1} of {self._days}, {time.process_time():.0f} s of CPU", file=sys.stderr)
                if day % 7 == 6:
                    self.hygiene.update(self._memory.hygiene(deep=day % 28 == 27)["counts"])
                if day == min(29, self._days - 1):
                    shutil.copytree(self.root, self.first_month)
        try:
            return self._verdict()
        finally:
            self._memory.close()
            self._store.close()

    def _work(self, day: int, clock: time_machine.Traveller) -> None:
        due = (total * (day + 1) // self._days for total in self._sizes)
        prompts, operations = (
            total - self.counts[name] for total, name in zip(due, ("prompt", "operations"), strict=True)
        )
        queue = [*self._planted.get(day, ())]
        queue += [""] * (prompts - len(queue))
        self._random.shuffle(queue)
        for number, subject in enumerate(queue):
            session = f"day-{day}-{number // _PROMPTS_A_SESSION}"
            if number % _PROMPTS_A_SESSION == 0:
                self._start(session)
            clock.shift(timedelta(hours=9) / len(queue))
            self._fire("prompt", session, self._decide(subject) if subject else self._prompt())
            self._operate(session, operations * (number + 1) // len(queue) - operations * number // len(queue))
            if self._random.random() < 0.5:
                self._reply(session, f"Done. {self._corpus.sentence()}")
            if self._random.random() < 0.03:
                self._note()

    def _decide(self, subject: str) -> str:
        earlier = self._decisions.get(subject)
        replaced = [*earlier.replaced, earlier.tool] if earlier else []
        tool = self._random.choice([tool for tool in _TOOLS if tool not in replaced])
        self._decisions[subject] = Decision(subject, tool, replaced)
        return self._decisions[subject].statement()

    def _prompt(self) -> str:
        chance, changed = self._random.random(), [each for each in self._decisions.values() if each.replaced]
        if chance < 0.03 and changed:  # The others are never asked about, so only their standing keeps them.
            return self._random.choice(changed).question()
        if chance < 0.05:
            return self._random.choice(("done", "搞定了"))
        if chance < 0.06:
            return "Never run the {} {} without the {}.".format(*self._corpus.words(3))
        return self._corpus.prompt()

    def _reply(self, session: str, text: str) -> None:
        """Rewriting the state file after every one would take a fifth of the run, and bears on no claim."""
        self.counts["replies"] += 1
        if self.counts["replies"] % 10 == 0:
            self._fire("reply_end", session, text)
        else:
            draft = Draft(text, "episode", 0.3, session=session, source="reply", captured=True)
            commit(self._store, lambda _: [created(self._store, draft, self._where)[0]], with_state_file=False)

    def _note(self) -> None:
        """What an agent stores on its own: a trifle, a lesson, or an old lesson in slightly other words."""
        chance = self._random.random()
        if chance < 0.5:
            remember(self._store, Draft(self._corpus.sentence(), importance=0.2))
        elif chance < 0.8 or not self._lessons:
            self._lessons.append("the {} {} before the {} {}".format(*self._corpus.words(4)))
            remember(self._store, Draft(f"Restart {self._lessons[-1]}", "lesson"))
        else:
            remember(self._store, Draft(f"Please restart {self._random.choice(self._lessons)}", "lesson"))

    def _operate(self, session: str, count: int) -> None:
        log = Session(self._store.local.db, session, "repo")
        with transaction(self._store.local.db):
            for type in self._random.choices(list(_OPERATIONS), list(_OPERATIONS.values()), k=count):
                log.log(type, "src/{}/{}.py".format(*self._corpus.words(2)))
        self.counts["operations"] += count

    def _start(self, session: str) -> None:
        size = tokens.counter()(self._fire("session_start", session))
        self.counts["largest_start_tokens"] = max(self.counts["largest_start_tokens"], size)

    def _fire(self, name: Name, session: str, text: str = "") -> str:
        moment = Moment(name, session, str(self.root), str(uuid.uuid4()), text)
        block, _ = handle(self._store.place, "claude-code", moment, None)
        self.counts[name] += 1
        ended = (each.said(tool) for each in self._decisions.values() for tool in each.replaced)
        self.counts["superseded_injected"] += sum(said.lower() in block.lower() for said in ended)
        return block

    def _verdict(self) -> dict[str, object]:
        self._start("the end")
        status, prompts = self._memory.status(), self.counts["prompt"]
        injected = recalled = 0
        for each in self._decisions.values():
            said = each.said(each.tool).lower()
            injected += said in self._fire("prompt", each.subject, each.question()).lower()
            recalled += any(said in hit.text.lower() for hit in self._memory.recall(each.question()))
        return {
            "prompts": prompts,
            "operations": self.counts["operations"],
            "decisions": len(self._decisions),
            "changed": sum(bool(each.replaced) for each in self._decisions.values()),
            "recalled": recalled,
            "injected": injected,
            "superseded_injected": self.counts["superseded_injected"],
            "largest_start_tokens": self.counts["largest_start_tokens"],
            "summary_bytes": (self.root / "MEMORY.md").stat().st_size,
            "tiers": {tier: held["count"] for tier, held in status["tiers"].items()},
            "disk": status["disk"],
            "hygiene": dict(+self.hygiene),
            "troubles": troubles.recent(self._store.place.home),
        }


def time_hooks(roots: list[Path], runs: int) -> dict[str, list[float]]:
    """Median milliseconds in each store. They take turns, so that a busy moment falls on both."""
    script, corpus = shutil.which("longmemo", path=sysconfig.get_path("scripts")), Corpus(seed=1)

    def run(root: Path, event: str, prompt: str) -> float:
        payload = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": str(root), "prompt": prompt}
        start = time.perf_counter()
        subprocess.run([script, "hook", "claude-code"], input=json.dumps(payload).encode(), capture_output=True)
        return 1000 * (time.perf_counter() - start)

    medians = {}
    for event in ("UserPromptSubmit", "SessionStart"):
        prompts = [corpus.prompt() for _ in range(runs + 1)]
        samples = [[run(root, event, prompt) for root in roots] for prompt in prompts][1:]
        medians[event] = [round(statistics.median(column), 1) for column in zip(*samples, strict=True)]
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    sizes = {"prompts": 20_000, "operations": 100_000, "decisions": 60, "days": 365, "runs": 60, "seed": 0}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    runs = options.pop("runs")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"LONGMEMO_DAEMON": "0", "LONGMEMO_MODEL": "off", "LONGMEMO_HOME": f"{scratch}/home"}
        tokens.fetch()
        year = Year(Path(scratch, "project").resolve(), **options)
        gc.freeze()  # A real hook's process has no corpus for the collector to walk.
        found = year.live()
        roots = [year.first_month, year.root]
        timings = time_hooks(roots, runs)
        # A hook that fails early is quick, and still exits 0.
        found["troubles"] = [each for root in roots for each in troubles.recent(str(root / ".git" / "longmemo"))]
    claims = {
        "every standing decision is recalled": found["recalled"] == found["decisions"],
        "no superseded one is injected": found["superseded_injected"] == 0,
        f"a session's start is under {MOST_TOKENS:,} tokens": found["largest_start_tokens"] < MOST_TOKENS,
        f"the hook is at most {MOST_SLOWDOWN}x as slow": all(b <= MOST_SLOWDOWN * a for a, b in timings.values()),
        "nothing failed": not found["troubles"],
    }
    print(json.dumps(found | {"hook_ms_first_month_and_last": timings, "claims": claims}, indent=2))
    sys.exit(not all(claims.values()))


if __name__ == "__main__":
    main()
