"""What is forgotten or off the record does not come back by way of a session."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
import vendors
from agents import Agent, last

from longmemo.hook.moment import Tool
from longmemo.sessions.expiry import compact_logs
from longmemo.store import daemon_link, session_log
from longmemo.store.store import Store

CONVERSATIONS = [
    ("We decided to use Zorblax for the session cache.", "Noted, I switched the settings over to Zorblax."),
    ("我们决定缓存用 Zorblax。", "好的，配置已经改成 Zorblax 了。"),
]
both_ways = pytest.mark.parametrize("purge", [False, True])


def everything(repo):
    memory = repo.memory
    snapshots = [memory.restore_snapshot(each["id"]) for each in memory.snapshots()]
    told = [Agent(repo, prompt).say(prompt) for prompt in ("continue where we left off", "what did we do today")]
    given = session_log.injections(Store.open(str(repo.root)).local.db, "repo")
    read = [memory.sessions(), memory.search_sessions("zorblax"), given, memory.profile()]
    return json.dumps([snapshots, told, read, repo.texts(), memory.handoff("the cache")], ensure_ascii=False)


@both_ways
@pytest.mark.parametrize(("prompt", "reply"), CONVERSATIONS)
def test_no_session_summary_snapshot_or_injection_gives_it_back(repo, prompt, reply, purge):
    agent = Agent(repo, "one")
    agent.work("Add refunds to the payment service", "refunds.py", "I added the refund endpoint and its tests.")
    agent.work(prompt, "settings.py", reply + "\nNext: load-test Zorblax")
    for cue in ("done", "summarize this session"):
        agent.say(cue)
    repo.memory.summarize_session("Refunds are in, and we went with Zorblax.")
    repo.memory.heartbeat([{"role": "user", "content": prompt}], 10)
    [decision] = repo.memory.list(kind="decision")

    repo.memory.forget(decision.id, purge=purge)

    assert "Zorblax" not in everything(repo)
    assert not purge or repo.files_holding("Zorblax") == []
    [work] = repo.memory.restore_session("one")["sessions"]
    assert work["done"] == ["I added the refund endpoint and its tests."]
    assert work["files"] == ["refunds.py"] + ["settings.py"] * (not purge)


@both_ways
def test_a_logged_decision_leaves_the_summaries_that_retell_it_and_no_others(repo, purge):
    repo.memory.start_session(session="other")
    repo.memory.summarize_session("Tidied the cache folder.")
    repo.memory.start_session(session="own")
    repo.memory.log_operation("decision", "The cache is kept in Zorblax from now on")
    repo.memory.summarize_session("We picked Zorblax.")

    repo.memory.forget(repo.memory.list(kind="decision")[0].id, purge=purge)

    assert "Zorblax" not in everything(repo)
    assert repo.texts() == ["Tidied the cache folder."]


@both_ways
def test_a_compacted_day_does_not_give_it_back(repo, purge):
    prompt, reply = CONVERSATIONS[0]
    with time_machine.travel(datetime.now(UTC) - timedelta(100)):
        Agent(repo, "one").work(prompt, "settings.py", reply)
    Agent(repo, "two").fire("session_start")  # The prompt expires.
    compact_logs(Store.open(str(repo.root)))

    repo.memory.forget(repo.memory.list(kind="decision")[0].id, purge=purge)

    assert "Zorblax" not in everything(repo)


def test_a_forgotten_global_memory_leaves_this_repositorys_log(repo):
    repo.memory.log_operation("reasoning", "The user said: my editor is Zorblax")
    repo.memory.log_operation("milestone", "Refunds work")
    repo.memory.forget(repo.memory.remember("My editor is Zorblax", scope="global").id)

    assert "Zorblax" not in everything(repo)
    assert last(repo, what=repo.memory.sessions()[-1]["id"])["done"] == ["Refunds work"]


@pytest.mark.parametrize(
    ("before", "prompt"),
    [
        (None, "Off the record: is the zebra module any good?"),
        (None, "这条不要记录：zebra 模块怎么样？"),
        (None, "Keep this private: the zebra module is to be sold"),
        (None, "这个保密：zebra 模块要卖掉了"),
        (None, "Remember this privately: the zebra module is to be sold"),
        (None, "私下记住：zebra 模块要卖掉了"),
        (None, "Is the <private>zebra</private> module any good?"),
        ("stop recording", "Is the zebra module any good?"),
        ("pause", "Is the zebra module any good?"),
    ],
)
def test_what_is_off_the_record_is_not_given_to_the_daemon_for_a_remote_provider(repo, monkeypatch, before, prompt):
    with vendors.OpenAI() as server:
        vendors.use(repo, server, monkeypatch)
        asked, agent = [], Agent(repo, "one")
        monkeypatch.setattr(daemon_link, "ask_or_start", lambda _, request, *a, **k: asked.append(request))
        agent.say("Is the okapi module any good?")
        if before:
            repo.memory.pause() if before == "pause" else agent.say(before)

        agent.say(prompt)
        agent.fire("after_tool", tool=Tool("Bash", "make", failed=True, output="Error: no zebra here"))
        agent.fire("subagent_start", text="Look into the zebra module", subagent="a")

    assert "okapi" in str(asked)
    assert "zebra" not in str(asked)
    stored = [(memory.text, memory.privacy) for memory in repo.memory.list()]
    assert stored == [(prompt.replace("：", ": ").partition(": ")[2], "private")] * prompt.startswith(("Rem", "私下"))


def test_a_transcript_stores_privately_what_was_asked_to_be(repo):
    said = ["We decided to use Valkey for the cache.", "Privately remember that I earn 90k"]
    repo.memory.compress([{"role": "user", "content": text} for text in said])
    stored = {memory.text: memory.privacy == "private" for memory in repo.memory.list()}
    assert stored == {said[0]: False, "I earn 90k": True}
