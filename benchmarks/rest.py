"""REST under load: python benchmarks/rest.py FOLDER [--scopes 1000] [--memories 100000] [--clients 16] [--seconds 40]

Clients recall and write in users' scopes without pause, first through `LongMemo` in this process and then through
`longmemo serve`, each user with a confined token. It exits 1 on any error, lost write or result from another scope, or
if p95 recall over REST is more than 3 times that in process. The store is built in FOLDER and reused from there.
"""

import argparse
import http.client
import json
import os
import random
import secrets
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
from corpus import Corpus

from longmemo import LongMemo
from longmemo.store import daemon_link
from longmemo.store.store import Store

Found = dict[str, Any]

MOST_RATIO = 3
MOST_CALLS_A_SECOND = 500
WRITE_SHARE = 0.1


@dataclass
class Door:
    recall: Callable[[str, str], list[Found]]
    remember: Callable[[str, str], Found]


@dataclass
class Tally:
    recall_ms: list[float] = field(default_factory=list)
    write_ms: list[float] = field(default_factory=list)
    written: list[tuple[str, str, str]] = field(default_factory=list)  # scope, id, text
    results: list[tuple[str, Found]] = field(default_factory=list)  # the scope that asked, and what it got
    errors: list[str] = field(default_factory=list)
    seconds: float = 0


def build(root: Path, scopes: int, memories: int) -> None:
    """Every text ends with its owner's tag, so that a leak shows even if the `scope` field were wrong."""
    shutil.rmtree(root, ignore_errors=True)  # An interrupted build would pass for a smaller store.
    root.mkdir(parents=True)
    with open(rows := root.with_suffix(".jsonl"), "w", encoding="utf-8") as file:
        for number, row in enumerate(Corpus().rows(memories)):
            scope = f"user:{number % scopes}"
            file.write(json.dumps(row | {"scope": scope, "text": f"{row['text']} [{scope}]"}) + "\n")
    with LongMemo.init(root) as memory:
        memory.import_(rows)
    root.with_suffix(".built").touch()


@contextmanager
def stage(name: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    print(f"{name} took {time.perf_counter() - began:.0f} s.", file=sys.stderr)


def in_process(memory: LongMemo) -> Door:
    return Door(
        lambda scope, query: [hit.to_json() for hit in memory.recall(query, scope=scope)],
        lambda scope, text: memory.remember(text, scope=scope).to_json(),
    )


@contextmanager
def over_rest(root: Path, scopes: list[str]) -> Iterator[Door]:
    """The server is killed, not stopped, at the end: what it acknowledged must be on disk already."""
    main_token, own = secrets.token_hex(16), threading.local()
    command = [sys.executable, "-m", "longmemo", "serve", "--port", "0", "--json"]
    server = subprocess.Popen(
        command, cwd=root, env=os.environ | {"LONGMEMO_TOKEN": main_token}, stdout=subprocess.PIPE
    )

    def call(token: str, path: str, body: Found | None = None) -> Found:
        if not hasattr(own, "connection"):
            own.connection = http.client.HTTPConnection(address, timeout=300)
        sent = body and json.dumps(body).encode()
        own.connection.request("POST" if body else "GET", path, sent, {"Authorization": f"Bearer {token}"})
        reply = own.connection.getresponse()
        found = json.load(reply)
        if reply.status >= 300:
            raise RuntimeError(f"{reply.status} {found}")
        return found

    try:
        address = urlsplit(json.loads(server.stdout.readline())["url"]).netloc
        tokens = {scope: call(main_token, "/v1/tokens", {"scope": scope})["token"] for scope in scopes}
        yield Door(
            lambda scope, query: call(tokens[scope], f"/v1/recall?{urlencode({'query': query})}")["results"],
            lambda scope, text: call(tokens[scope], "/v1/memories", {"text": text}),
        )
    finally:
        server.kill()
        server.wait()


def plan(known: dict[str, list[str]], seed: int, count: int) -> list[tuple[str, str, bool]]:
    """Scope, text and whether to write it. A query is five words of a memory of that user, or else of another's."""
    pick, corpus, scopes = random.Random(seed), Corpus(seed), list(known)
    steps = []
    for _ in range(count):
        scope = pick.choice(scopes)
        if pick.random() < WRITE_SHARE:
            steps.append((scope, corpus.sentence(), True))
        else:
            words = pick.choice(known[scope if pick.random() < 0.8 else pick.choice(scopes)]).split()[:-1]
            steps.append((scope, " ".join(pick.sample(words, min(5, len(words)))), False))
    return steps


def load(door: Door, steps: list[tuple[str, str, bool]], clients: int, seconds: float) -> Tally:
    """Takes the steps in order, until the time is up."""
    tally, began = Tally(), time.perf_counter()

    def take(step: tuple[str, str, bool]) -> None:
        scope, text, is_write = step
        if (start := time.perf_counter()) > began + seconds:
            return
        try:
            if is_write:
                text = f"{text} {secrets.randbelow(10**9)} [{scope}]"
                tally.written.append((scope, door.remember(scope, text)["id"], text))
            else:
                tally.results.extend([(scope, hit) for hit in door.recall(scope, text)])
        except Exception as error:
            tally.errors.append(repr(error))
        (tally.write_ms if is_write else tally.recall_ms).append(1000 * (time.perf_counter() - start))

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(take, steps))
    tally.seconds = time.perf_counter() - began
    return tally


def report(name: str, tally: Tally, root: Path) -> bool:
    with LongMemo.open(root) as memory:
        scopes = {scope for scope, _, _ in tally.written}
        stored = {(each.scope, each.id, each.text) for scope in scopes for each in memory.list(scope=scope)}
    lost = len(set(tally.written) - stored)
    foreign = sum(hit["scope"] != scope or not hit["text"].endswith(f"[{scope}]") for scope, hit in tally.results)
    recalls, writes = (
        "{:.0f} / {:.0f}".format(*np.percentile(ms, (50, 95))) for ms in (tally.recall_ms, tally.write_ms)
    )
    rate = (len(tally.recall_ms) + len(tally.write_ms)) / tally.seconds
    counts = f"{len(tally.errors)} | {lost} of {len(tally.written):,} | {foreign} of {len(tally.results):,}"
    print(f"| {name} | {recalls} | {writes} | {rate:.0f} | {counts} |")
    for error in tally.errors[:5]:
        print(error, file=sys.stderr)
    return bool(tally.results) and not (tally.errors or lost or foreign)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    for name, default in (("scopes", 1000), ("memories", 100_000), ("clients", 16), ("seconds", 40)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--keyword-only", action="store_true", help="use no model, which spares embedding the store")
    asked = parser.parse_args()
    root = asked.folder.resolve() / f"{asked.scopes}-{asked.memories}"
    os.environ.update(LONGMEMO_HOME=str(root.parent / "home"), LONGMEMO_DAEMON="0")
    os.environ.update({"LONGMEMO_MODEL": "off"} if asked.keyword_only else {})
    if not root.with_suffix(".built").exists():
        with stage("Importing"):
            build(root, asked.scopes, asked.memories)
    memory, scopes = LongMemo.open(root), [f"user:{number}" for number in range(asked.scopes)]
    with stage("Indexing"):
        memory.index()
    known = {scope: [each.text for each in memory.list(scope=scope, limit=20)] for scope in scopes}
    warm_up, steps = plan(known, 0, 5 * asked.clients), plan(known, 1, MOST_CALLS_A_SECOND * asked.seconds)
    os.environ["LONGMEMO_DAEMON"] = "1"  # As users have it.

    def measure(door: Door) -> Tally:
        load(door, warm_up, asked.clients, asked.seconds)
        return load(door, steps, asked.clients, asked.seconds)

    try:
        direct = measure(in_process(memory))
        with over_rest(root, scopes) as door:
            served = measure(door)
    finally:
        os.environ["LONGMEMO_DAEMON"] = "0"
        daemon_link.stop(Store.open(str(root)).place)
    print("| Through | Recall ms, p50 / p95 | Write ms | Calls a second | Errors | Lost writes | Foreign results |")
    print("|---|---|---|---|---|---|---|")
    is_sound = all([report("Python", direct, root), report("REST", served, root)])
    ratio = np.percentile(served.recall_ms, 95) / np.percentile(direct.recall_ms, 95)
    print(f"\np95 recall over REST is {ratio:.2f} times that in process; the most allowed is {MOST_RATIO}.")
    sys.exit(0 if is_sound and ratio <= MOST_RATIO else 1)


if __name__ == "__main__":
    main()
