import pytest
import vendors
from stand_in import KEY

from longmemo import LongMemoError
from longmemo.core.config import Config
from longmemo.store import credentials, settings
from longmemo.store.store import Store


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with vendors.OpenAI() as server:
        yield server


def effective(repo):
    store = Store.open(str(repo.root))
    return settings.trusted(store.config, store.local)


def test_nothing_is_sent_until_trust_has_said_what_goes_where_and_at_what_cost(repo, server):
    repo.configure({"memorySearch": server.settings(), "extraction": {"provider": "openai", "apiBase": server.url}})
    repo.memory.remember("Payments go through Stripe")
    repo.prompt("Staging sits behind the office VPN")
    repo.memory.index()
    assert [hit.text for hit in repo.memory.recall("Stripe")] == ["Payments go through Stripe"]
    said = repo.longmemo("trust", exit_code=2).stderr
    for part in (f"{server.url}/v1", "OPENAI_API_KEY", "not openai's own", "raw prompts", "costs about $0.0", "$50.00"):
        assert part in said
    assert "110 short sentences" in said
    assert "in the log already: up to 1." in said
    assert server.requests == []
    assert repo.json("trust", "--yes")["approved"]["extraction.provider"] == "openai"
    assert (effective(repo).provider, effective(repo).extraction_provider) == ("openai", "openai")


def test_an_address_approved_for_one_provider_never_gets_anothers_key(repo, server):
    for search in ({"provider": "custom", "model": "m", "apiBase": server.url}, {"provider": "openai"}):
        repo.configure({"memorySearch": search})
        repo.memory.trust()
    repo.configure({"memorySearch": {"provider": "openai", "apiBase": server.url}})
    assert (effective(repo).provider, effective(repo).api_base) == ("local", "")


def test_prices_and_raised_limits_wait_for_trust(repo, server, monkeypatch):
    dear = {server.model: {"input": 5}}
    vendors.use(repo, server, monkeypatch, prices=dear, monthlyLimitUsd=80)
    for prices in ({server.model: {"input": 0}}, {}):
        budget = {"prices": prices, "monthlyLimitUsd": 9999, "dailyLimitUsd": 1}
        repo.configure({"memorySearch": server.settings(), "costBudget": budget})
        found = effective(repo)
        assert (found.provider, found.prices, found.monthly_limit_usd, found.daily_limit_usd) == ("openai", dear, 80, 1)
    assert repo.memory.trust()["approved"] == {"costBudget.prices": {}, "costBudget.monthlyLimitUsd": 9999}


def test_an_unapproved_limit_lets_writes_go_on_but_no_paid_call(repo, server, monkeypatch, caplog):
    vendors.use(repo, server, monkeypatch)
    repo.memory.record_spending(50)
    repo.configure({"memorySearch": server.settings(), "costBudget": {"monthlyLimitUsd": 99, "dailyLimitUsd": 99}})
    repo.memory.remember("Writable again")
    repo.memory.index()
    assert server.requests == []
    assert "The raised limit waits for `longmemo trust`" in caplog.text


def test_limits_need_no_trust_where_nothing_is_paid_for(repo):
    repo.configure({"costBudget": {"monthlyLimitUsd": 500}, "memorySearch": {"sharedVectors": "s3://team/vectors"}})
    assert effective(repo).shared_vectors == ""
    assert repo.memory.trust()["approved"] == {"memorySearch.sharedVectors": "s3://team/vectors"}


def test_a_file_that_changes_while_the_user_reads_is_not_approved(repo, server):
    repo.configure({"memorySearch": server.settings()})
    shown = repo.memory.trust({})["asked"]
    repo.configure({"memorySearch": server.settings(model="other")})
    with pytest.raises(LongMemoError, match="changed"):
        repo.memory.trust(shown)
    assert effective(repo).provider == "local"


@pytest.mark.parametrize("base", ["https://me:hunter2@127.0.0.1/v1", "http://127.0.0.1/?key=hunter2", "localhost:1"])
def test_an_address_with_a_login_or_no_scheme_is_refused_without_repeating_the_secret(repo, base):
    repo.configure({"memorySearch": {"provider": "custom", "model": "m", "apiBase": base}})
    with pytest.raises(LongMemoError, match="must be an address") as caught:
        repo.memory.trust()
    assert "hunter2" not in str(caught.value)


def test_only_a_new_key_that_is_in_use_replaces_a_daemon(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-new-one")
    callers, remote = credentials.marks(), Config(provider="openai")
    assert not credentials.are_outdated(callers, remote)
    monkeypatch.setenv("OPENAI_API_KEY", "the-old-one")
    assert credentials.are_outdated(callers, remote)
    assert credentials.are_outdated(callers, Config(extraction_provider="mem0"))
    assert not credentials.are_outdated(callers, Config())
    assert not credentials.are_outdated({}, remote)
