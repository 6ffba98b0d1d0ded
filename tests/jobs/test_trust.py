import shutil

import pytest
import vendors
from stand_in import KEY

from longmemo import LongMemo, LongMemoError
from longmemo.core.config import SETTINGS, Config
from longmemo.store.daemon_link import has_outdated_keys, key_marks
from longmemo.store.store import Store


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with vendors.OpenAI() as server:
        yield server


def effective(repo):
    store = Store.open(str(repo.root))
    return store.config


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
    callers, remote = key_marks(), Config(provider="openai")
    assert not has_outdated_keys(callers, remote)
    monkeypatch.setenv("OPENAI_API_KEY", "the-old-one")
    assert has_outdated_keys(callers, remote)
    assert has_outdated_keys(callers, Config(extraction_provider="mem0"))
    assert not has_outdated_keys(callers, Config())
    assert not has_outdated_keys({}, remote)


def value_of(repo, key):
    return getattr(effective(repo), SETTINGS[key].field)


LOOSENINGS = {
    "autoShare": (False, True),
    "sync.autoFetch": (False, True),
    "autoCapture": (False, True),
    "minImportance": (0.5, 0.1),
    "memorySearch.enabled": (False, True),
    "memorySearch.hybrid.vector": (False, True),
    "memorySearch.model": ("off", "auto"),
    "memorySearch.sources": (("memory",), ("memory", "sessions")),
    "injection.subagents": (False, True),
    "redaction.patterns": ((r"ACME-\d+",), ()),
}


def test_a_file_tightens_at_once_and_loosens_only_when_approved(repo):
    tight, loose = ({key: pair[side] for key, pair in LOOSENINGS.items()} for side in (0, 1))
    for _ in range(2):  # An approval is used up by the next tightening.
        repo.configure(tight)
        assert {key: value_of(repo, key) for key in tight} == tight
        (repo.root / "memory-config.json").unlink()
        assert {key: value_of(repo, key) for key in tight} == tight
        repo.configure(loose)
        assert {key: value_of(repo, key) for key in tight} == tight
        found = repo.memory.trust()
        assert (found["approved"], len(found["effects"])) == (loose, len(loose))
        assert {key: value_of(repo, key) for key in loose} == loose


def test_what_would_send_a_provider_more_waits_too(repo, server, monkeypatch):
    vendors.use(repo, server, monkeypatch)
    strategies = dict.fromkeys(("embeddingCache", "tieredStorage", "smallModelExtraction"), False)
    repo.configure({"memorySearch": server.settings(), "costBudget": {"strategies": strategies}})
    assert not any(value_of(repo, f"costBudget.strategies.{name}") is False for name in strategies)


def test_another_worktrees_file_neither_loosens_nor_undoes_an_approval(repo, tmp_path):
    repo.commit({"memory-config.json": "{}"})
    repo.git("worktree", "add", "-q", "-b", "old", tmp_path / "old")
    old = type(repo)(tmp_path / "old")
    assert effective(old).auto_capture
    repo.configure({"autoShare": True, "autoCapture": False}, trust=True)
    assert (effective(old).auto_share, effective(old).auto_capture) == (False, False)
    assert effective(repo).auto_share


@pytest.mark.parametrize("days", [0, 1, 36_500])
def test_an_unapproved_retention_erases_nothing_and_keeps_nothing_longer(repo, days):
    repo.configure({"retention": {"promptDays": days}})
    assert (effective(repo).prompt_days, effective(repo).logs_prompts) == (90, bool(days))
    repo.configure({})
    assert effective(repo).logs_prompts == bool(days)
    repo.memory.trust()
    assert effective(repo).logs_prompts
    repo.configure({"retention": {"promptDays": days}}, trust=True)
    assert effective(repo).prompt_days == days


@pytest.mark.thorough
def test_only_a_pattern_that_spares_ordinary_text_protects_unapproved(repo):
    narrow = [r"ACME-\d+", r"工号\d+", r"(\w+\.)+corp\.internal", r"\b[0-9a-f]{32}\b", r"(?i)project falcon", r"\d{16}"]
    broad = [".+", r"\w{8,}", "(?i)the", r"[\u4e00-\u9fff]{6}", r"\d+", r"\(.*\)", r"(?s).{900}", "ZQ(z+)+$", "^Use .*"]
    broad += ["(?s).*Zebrafish.*", r"\S+\.py", "[а-я]+", "MongoDB"]
    repo.configure({"redaction": {"patterns": broad + narrow}})
    assert effective(repo).secret_patterns == tuple(narrow)
    assert repo.memory.remember("Use the badge ACME-12").text == "Use the badge [redacted]"


def test_each_change_is_told_once_and_status_and_check_go_on_showing_it(repo, caplog):
    for _ in range(2):
        repo.configure({"autoShare": True})
        caplog.clear()
        for _ in range(3):
            LongMemo.open(repo.root).list()
        assert caplog.text.count("autoShare = true") == 1
        assert repo.memory.status()["waiting_settings"] == {"autoShare": True}
        assert any("autoShare = true" in warning for warning in repo.memory.check()["warnings"])
        repo.memory.trust()
        repo.configure({})
        repo.memory.list()


def test_a_store_with_only_its_last_good_file_keeps_the_protections_in_it(repo):
    text = '{"autoShare": true, "autoCapture": false, "retention.promptDays": 400, "redaction.patterns": ["e"]}'
    shutil.rmtree(repo.store / "vitals")
    (repo.store / "config.last-good").write_text(text)
    repo.configure({"autoShare": True})
    assert effective(repo) == Config(auto_capture=False, prompt_days=400, secret_patterns=("e",))


def test_a_hook_tells_once_and_an_unapproved_zero_stops_the_log_without_erasing_it(repo):
    repo.prompt("an earlier walrus question")
    repo.configure({"retention": {"promptDays": 0}})
    told = [repo.hook("claude-code/SessionStart", session_id=name).get("systemMessage", "") for name in "ab"]
    assert ["longmemo trust" in message for message in told] == [True, False]
    repo.prompt("a later walrus question")
    repo.memory.hygiene()
    assert [hit.text for hit in repo.memory.recall("walrus", sources=["sessions"])] == ["an earlier walrus question"]
