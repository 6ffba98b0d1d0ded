"""Real processes, racing and dying, against a service that keeps its own bill."""

import subprocess
import sys
import time
from datetime import datetime

import pytest
import time_machine
import vendors
from contract import entries, spent

from longmemo.store import ledger
from longmemo.store.store import Store

# It calls until the limit is marked as reached: a refusal while others are in flight is not yet the end.
SPENDER = """
import sys, time
from longmemo.core.errors import UnavailableError
from longmemo.providers import dialects, meter
from longmemo.providers.services import Usage
from longmemo.store.store import Store
import requests

meter.FIRST_BACKOFF = 0.001
store = Store.open(".")
service = dialects.embedding_service(store.config)
calls = meter.Meter(store, service, "embedding", attempts=10)
body = {"model": service.model, "input": ["one two three four five six seven eight nine ten"]}
print(flush=True)
sys.stdin.readline()
while store.budget().mode in ("ok", "alert"):
    try:
        calls.post("/embeddings", body, Usage(30), lambda reply: Usage(reply["usage"]["prompt_tokens"]))
    except UnavailableError:
        time.sleep(0.02)
"""
WORST, BILLED = 30 * 20, 10 * 20


@pytest.fixture
def server():
    with vendors.OpenAI() as server:
        yield server


@pytest.fixture
def start(repo):
    started = []

    def start(count):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.extend(subprocess.Popen([sys.executable, "-c", SPENDER], cwd=repo.root, **pipes) for _ in range(count))
        for process in started:
            process.stdout.readline()
        for process in started:
            process.stdin.close()
        return started

    yield start
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.mark.thorough
def test_sixteen_processes_never_pass_the_limit_and_the_ledger_equals_the_bill(repo, server, monkeypatch, start):
    limit = 100 * BILLED
    vendors.use(repo, server, monkeypatch, monthlyLimitUsd=limit / 1e9)
    server.faults = [None, None, (429, {"Retry-After": "0.01"}), None, 500] * 6
    assert [process.wait(200) for process in start(16)] == [0] * 16
    assert limit - WORST < spent(repo) == server.billed <= limit
    assert entries(repo) == (len(server.requests), 0)
    assert repo.memory.budget()["mode"] == "read-only"


def test_a_process_killed_between_reserving_and_settling_is_counted(repo, server, monkeypatch, start):
    vendors.use(repo, server, monkeypatch, dailyLimitUsd=(BILLED + WORST + 1) / 1e9)
    server.faults = [None, "stall"]
    [process] = start(1)
    assert server.stalled.wait(100)
    process.kill()
    process.wait()
    assert (server.billed, spent(repo)) == (2 * BILLED, BILLED + WORST)
    assert repo.memory.budget()["unsettled_usd"] == WORST / 1e9


def test_a_reservation_left_by_a_crash_does_not_keep_a_limit_from_being_reached(repo):
    store, modes = Store.open(str(repo.root)), []
    with time_machine.travel(datetime(2026, 4, 10, 12).astimezone()) as clock:
        ledger.reserve(store.local.db, store.config, ledger.nanos(1.5), "test", "embedding")
        for _ in range(2):
            with pytest.raises(ledger.OverBudgetError):
                ledger.reserve(store.local.db, store.config, ledger.nanos(1), "test", "embedding")
            modes.append(store.budget().mode)
            clock.move_to(time.time() + 3600)
    assert modes == ["ok", "daily-limit"]
