from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, datetime, timedelta

import pytest
import time_machine

from longmemo import LongMemo, ReadOnlyError, UsageError
from longmemo.store import ledger
from longmemo.store.store import Store


def test_the_mode_follows_the_spending_to_the_nanodollar(repo):
    modes = [repo.memory.record_spending(usd)["mode"] for usd in (1.599999999, 0.000000001, 0.4, 48)]
    assert modes == ["ok", "alert", "daily-limit", "read-only"]
    assert repo.json("budget").items() >= {"month_usd": 50.0, "day_usd": 50.0}.items()


def test_amounts_are_exact_and_unrounded(repo):
    for _ in range(3):
        repo.memory.record_spending(0.0000001)
    assert repo.memory.budget()["month_usd"] == 0.0000003


@pytest.mark.parametrize("usd", [-1, float("nan"), float("inf"), 1e300])
def test_an_impossible_amount_is_refused(repo, usd):
    with pytest.raises(UsageError):
        repo.memory.record_spending(usd)


def test_the_alert_is_given_once_a_day(repo):
    repo.memory.record_spending(1.7)
    assert "running low" in repo.hook("claude-code/SessionStart")["systemMessage"]
    assert repo.hook("claude-code/SessionStart", session_id="two") == {}
    assert repo.longmemo("remember", "One").stderr == ""


def test_the_daily_limit_stops_paid_calls_but_not_writes(repo):
    repo.memory.record_spending(2)
    store = Store.open(str(repo.root))
    with pytest.raises(ledger.OverBudgetError, match="dailyLimitUsd"):
        ledger.reserve(store.local.db, store.config, 1, "test", "embedding")
    repo.memory.remember("Still writable")
    assert repo.texts() == ["Still writable"]


def test_racing_reservations_never_pass_the_limit(repo):
    store = Store.open(str(repo.root))

    def call(_):
        with suppress(ledger.OverBudgetError):
            entry = ledger.reserve(store.local.db, store.config, ledger.nanos(0.3), "test", "embedding")
            ledger.settle(store.local.db, entry, ledger.nanos(0.25))
            return 0.25
        return 0

    with ThreadPoolExecutor(8) as pool:
        billed = sum(pool.map(call, range(40)))
    assert 1.5 <= repo.memory.budget()["day_usd"] == billed <= 2


def test_a_call_that_does_not_fit_marks_the_limit_reached_until_the_limit_changes(repo):
    repo.configure({"costBudget": {"dailyLimitUsd": 100, "monthlyLimitUsd": 10}})
    repo.memory.record_spending(9.9)
    store = Store.open(str(repo.root))
    with pytest.raises(ledger.OverBudgetError):
        ledger.reserve(store.local.db, store.config, ledger.nanos(0.2), "test", "embedding")
    assert repo.memory.budget()["mode"] == "read-only"
    repo.configure({"costBudget": {"dailyLimitUsd": 100, "monthlyLimitUsd": 20}})
    assert repo.memory.budget()["mode"] == "ok"


def test_a_limit_of_zero_does_not_lock_a_store_that_spends_nothing(repo):
    repo.configure({"costBudget": {"dailyLimitUsd": 0, "monthlyLimitUsd": 0}})
    assert repo.memory.remember("Free").text == "Free"


def test_held_writes_repeat_and_replace_one_another_like_any_others(repo):
    repo.memory.record_spending(50)
    for database in ("数据库用 PostgreSQL", "数据库改用 MySQL"):
        repo.prompt(database)
        repo.longmemo("state", "--todo", "Migrate", exit_code=3)
    assert repo.texts() == []
    repo.configure({"costBudget": {"monthlyLimitUsd": 100}})
    assert repo.texts() == ["数据库改用 MySQL"]
    assert [item["text"] for item in repo.memory.state()["todos"]] == ["Migrate"]


def test_held_writes_land_once_with_their_original_time_when_the_month_turns(repo):
    doomed = repo.memory.remember("To be forgotten")
    repo.memory.record_spending(50)
    for _ in range(2):
        with pytest.raises(ReadOnlyError, match=r"until \d{4}-\d\d-01"):
            repo.memory.remember("Held fact", at="2025-05-05T05:05:05Z")
    with pytest.raises(ReadOnlyError):
        repo.memory.state(task="Held task")
    notices = [repo.hook("claude-code/UserPromptSubmit", prompt="We use PostgreSQL for the database") for _ in range(2)]
    assert ["held" in notice.get("systemMessage", "") for notice in notices] == [True, False]
    repo.memory.forget(doomed.id)
    assert repo.texts() == []
    assert "<longmemo>" in repo.memory.handoff()

    Store.open(str(repo.root)).local.db.execute("UPDATE spending SET day = ?", (f"{date.today().year - 1}-01-31",))
    assert repo.texts() == ["We use PostgreSQL for the database", "Held fact"]
    assert repo.memory.list()[1].at == "2025-05-05T05:05:05.000Z"
    assert repo.memory.state()["task"] == "Held task"
    assert repo.memory.status()["waiting_writes"] == 0


def test_the_report_breaks_the_month_down_and_projects_it(repo):
    db = Store.open(str(repo.root)).local.db
    year = date.today().year + 1
    for month, day, usd, provider in ((3, 31, 9, "openai"), (4, 2, 1, "openai"), (4, 10, 0.5, "voyage")):
        with time_machine.travel(datetime(year, month, day, 12).astimezone()):
            ledger.record(db, ledger.nanos(usd), provider, "embedding")
            ledger.record_saving(db, "embeddingCache", 10, ledger.nanos(0.25))
            found = repo.memory.budget()
    assert [(row["day"], row["usd"]) for row in found["by_day"]] == [(f"{year}-04-02", 1), (f"{year}-04-10", 0.5)]
    assert [row["provider"] for row in found["by_provider"]] == ["openai", "voyage"]
    assert found["by_purpose"] == [{"purpose": "embedding", "calls": 2, "usd": 1.5}]
    assert found["projected_month_usd"] == 4.5
    assert found["savings"]["embeddingCache"] == {"on": True, "count": 20, "unit": "texts", "usd": 0.5}


def test_a_small_amount_is_not_shown_as_nothing(repo):
    shown = repo.longmemo("budget", "record", "--usd", "0.0004", "--purpose", "试验").stdout
    assert "试验   $0.000400  calls: 1" in shown


def days_off(days):
    return time_machine.travel(datetime.now().astimezone() + timedelta(days))


def test_a_clock_set_back_lifts_no_limit_and_hides_no_spending(repo):
    repo.memory.record_spending(60)
    for days in (-365, -40, -730, -1):
        with days_off(days):
            with pytest.raises(ReadOnlyError):
                repo.memory.remember("Bins go out on Tuesday")
            repo.memory.record_spending(1)
    assert repo.memory.budget()["month_usd"] == 64
    assert repo.texts() == []


def test_spending_under_a_clock_far_ahead_counts_now_and_only_now(repo):
    repo.memory.record_spending(5)
    with days_off(365):
        repo.memory.record_spending(60)
    assert repo.memory.budget().items() >= {"mode": "read-only", "month_usd": 65}.items()
    for days in (32, *range(60, 366, 25), 365):
        with days_off(days):
            assert repo.memory.budget()["month_usd"] == 0


def test_a_clock_set_back_into_a_time_of_disuse_lifts_no_limit_either(repo):
    for days, usd in ((200, 60), (100, 0), (200, 0)):
        with days_off(days):
            assert repo.memory.record_spending(usd)["month_usd"] == 60


def test_a_clock_that_stays_back_is_believed_in_the_end(repo):
    repo.memory.record_spending(60)
    for days in (*range(-365, -358), -320):
        with days_off(days):
            mode = repo.memory.budget()["mode"]
        assert mode == ("ok" if days == -320 else "read-only")


@pytest.mark.parametrize("left", [None, b"", b"not a database" * 500], ids=["deleted", "emptied", "garbled"])
def test_losing_the_local_database_lifts_nothing(repo, left):
    repo.configure({"autoCapture": False})
    repo.memory.pause()
    repo.configure({})
    repo.memory.record_spending(60)
    with pytest.raises(ReadOnlyError):
        repo.memory.remember("Bins go out on Tuesday")
    repo.memory.close()
    for _ in range(2):
        for path in repo.store.glob("local.db*"):
            path.unlink()
        if left is not None:
            (repo.store / "local.db").write_bytes(left)
        memory = LongMemo.open(repo.root)
        found = memory.status()
        assert (found["paused"], found["budget"]["month_usd"], found["waiting_writes"]) == (True, 60, 1)
        assert found["waiting_settings"] == {"autoCapture": True}
        memory.close()


def test_a_tiny_limit_holds_writes_and_loses_none(repo):
    repo.memory.record_spending(0.01)
    repo.configure({"costBudget": {"monthlyLimitUsd": 0}})
    repo.prompt("We use Valkey for the cache")
    assert repo.texts() == []
    repo.configure({})
    assert repo.texts() == ["We use Valkey for the cache"]
