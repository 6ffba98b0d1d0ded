"""What the client of every outside service must do. A test class inherits `Contract` and gives it a `client`."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import pytest
from stand_in import KEY, StandIn

from longmemo.core.errors import LongMemoError
from longmemo.providers import meter


class Client(NamedTuple):
    server: StandIn
    key_variable: str
    once: Callable[[], None]  # does the smallest job and asserts its result, or raises the product's error
    many: Callable[[], None]  # does a job of several pages or batches, and asserts that it is whole and in order


def spent(repo):
    return round(repo.memory.budget()["month_usd"] * 10**9)


def entries(repo):
    return repo.memory._store.local.db.execute("SELECT count(*), total(reserved) FROM spending").fetchone()


class Contract:
    @pytest.fixture(autouse=True)
    def _keyed(self, client, repo, monkeypatch, caplog):
        monkeypatch.setenv(client.key_variable, KEY)
        monkeypatch.setattr(meter, "FIRST_BACKOFF", 0.001)
        yield
        assert repo.files_holding(KEY) == []
        assert KEY not in "".join(record.getMessage() for record in caplog.get_records("call"))

    def fails(self, client, match=None):
        with pytest.raises(LongMemoError, match=match) as caught:
            client.once()
        assert KEY not in str(caught.value)

    def test_a_call_is_entered_at_what_was_billed(self, client, repo):
        client.once()
        calls, open_reservations = entries(repo)
        assert calls > 0
        assert (spent(repo), open_reservations) == (client.server.billed, 0)

    def test_a_refused_key_is_named_and_not_tried_again(self, client, repo):
        client.server.always = 401
        self.fails(client, client.key_variable)
        assert (len(client.server.requests), spent(repo)) == (1, 0)

    def test_a_429_is_waited_out(self, client, repo):
        client.server.faults = [(429, {"Retry-After": "0.2"})]
        client.once()
        first, second = client.server.requests[:2]
        assert second.time - first.time >= 0.2
        assert spent(repo) == client.server.billed

    def test_a_long_wait_is_kept_without_blocking(self, client):
        client.server.faults = [(429, {"Retry-After": "3600"})]
        self.fails(client, "429")
        self.fails(client, "429")
        assert len(client.server.requests) == 1

    def test_a_500_is_tried_a_bounded_number_of_times(self, client, repo):
        client.server.always = 500
        self.fails(client, "500")
        assert 1 <= len(client.server.requests) <= 3
        assert spent(repo) == 0

    def test_a_call_that_hangs_is_given_up_and_counted(self, client, repo, monkeypatch):
        within, server = meter._within, client.server

        def until_it_stalls(seconds, action):
            server.stalled.clear()
            threading.Thread(target=lambda: _quietly(action), daemon=True).start()
            assert server.stalled.wait(seconds)
            return within(0.01, server.closing.wait)

        monkeypatch.setattr(meter, "_within", until_it_stalls)
        server.always = "stall"
        self.fails(client, "timed out")
        assert 1 <= len(server.requests) <= 3
        assert spent(repo) >= server.billed

    @pytest.mark.parametrize("fault", ["truncated", "empty"])
    def test_a_broken_reply_is_an_error_and_is_counted(self, client, repo, fault):
        client.server.always = fault
        self.fails(client)
        assert 1 <= len(client.server.requests) <= 3
        assert spent(repo) >= client.server.billed
        assert entries(repo)[0] > 0

    def test_a_large_job_is_paged(self, client, repo):
        client.many()
        assert len(client.server.requests) > 1
        assert spent(repo) == client.server.billed


def _quietly(action):
    try:
        action()
    except Exception:
        return
