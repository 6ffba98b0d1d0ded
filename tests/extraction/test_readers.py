import os
import subprocess
import sys

import pytest
from chat_service import ChatService, Mem0Service, echo
from contract import Client, Contract
from prompts import FACTS, run, say, texts, use
from stand_in import KEY

from longmemo.extraction.readers import reader_for
from longmemo.extraction.rounds import trouble
from longmemo.providers import mem0_platform
from longmemo.providers.chat import KEY_VARIABLE


@pytest.fixture(autouse=True)
def _quick_and_keyless(monkeypatch):
    monkeypatch.setattr(mem0_platform, "PAUSES", (0, 0, 0))
    for name in ("OPENAI_API_KEY", "MEM0_API_KEY", KEY_VARIABLE):
        monkeypatch.delenv(name, raising=False)


def client_of(repo, server, key_variable):
    def once():
        assert [fact.text for fact in reader_for(repo.memory._store, insists=True).find(FACTS[:1])] == FACTS[:1]

    def many():
        say(repo, *FACTS)
        run(repo)
        assert texts(repo) == FACTS

    return Client(server, key_variable, once, many)


class TestOpenAI(Contract):
    @pytest.fixture
    def client(self, repo):
        with ChatService() as server:
            use(repo, "openai", server.url + "/v1")
            yield client_of(repo, server, "OPENAI_API_KEY")


class TestMem0(Contract):
    @pytest.fixture
    def client(self, repo):
        with ChatService() as server:
            use(repo, "mem0", server.url + "/v1", "gpt-6-luna", costBudget={"prices": {"gpt-6-luna": PRICE}})
            yield client_of(repo, server, KEY_VARIABLE)

    def test_nonsense_is_not_taken_for_a_turn_without_facts(self, client, repo):
        say(repo, FACTS[0])
        client.server.model = lambda *_: "I am a teapot"
        run(repo)
        client.server.model = echo
        run(repo)
        assert texts(repo) == FACTS[:1]


class TestMem0Platform(Contract):
    @pytest.fixture
    def client(self, repo):
        with Mem0Service() as server:
            use(repo, "mem0-platform", server.url)
            yield client_of(repo, server, "MEM0_API_KEY")

    @pytest.mark.parametrize("outcome", ["FAILED", "RUNNING"])
    def test_an_unfinished_batch_is_sent_again_and_nothing_stays_there(self, client, repo, outcome):
        server = client.server
        say(repo, FACTS[0])
        server.outcome = outcome
        run(repo)
        assert texts(repo) == []
        server.outcome = "SUCCEEDED"
        run(repo)
        assert (texts(repo), server.memories) == (FACTS[:1], {})
        deleted = {request.query["user_id"] for request in server.requests if request.method == "DELETE"}
        assert deleted == {event["payload"]["user_id"] for event in server.events.values()}


PRICE = {"input": 0.10, "output": 0.50}


@pytest.mark.thorough
def test_mem0_leaves_no_text_and_no_file_outside_the_store_and_no_telemetry(repo, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    home = set(os.listdir(os.environ["HOME"]))
    script = """import sys, longmemo; longmemo.LongMemo.open(".").index()
print(sys.modules["mem0.memory.telemetry"].client_telemetry.posthog)"""
    with ChatService() as server:
        use(repo, "mem0", server.url + "/v1", "small")
        say(repo, FACTS[0])
        done = subprocess.run([sys.executable, "-c", script], cwd=repo.root, capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("None", "")
    assert texts(repo) == FACTS[:1]
    assert [request.path for request in server.requests] == ["/v1/chat/completions"]
    assert set(os.listdir(os.environ["HOME"])) == home | {"longmemo"}  # Our data folder.
    assert os.listdir(repo.store / "mem0") == ["config.json"]


@pytest.mark.parametrize(
    ("provider", "model", "key", "fix"),
    [
        ("openai", "auto", None, "Set OPENAI_API_KEY"),
        ("mem0-platform", "auto", None, "Set MEM0_API_KEY"),
        ("openai", "gpt-unheard-of", "OPENAI_API_KEY", "costBudget.prices"),
        ("custom", "auto", None, "needs a model"),
        ("mem0", "auto", None, "Set extraction.model"),
        ("mem0", "small", None, 'pip install ".[mem0]"'),
    ],
)
def test_what_is_missing_names_the_fix(repo, monkeypatch, caplog, provider, model, key, fix):
    if key:
        monkeypatch.setenv(key, KEY)
    if "pip" in fix:
        monkeypatch.setitem(sys.modules, "mem0", None)
    with ChatService() as server:
        use(repo, provider, server.url + "/v1", model)
        say(repo, FACTS[0])
        run(repo)
    assert fix in caplog.text
    assert fix in trouble(repo.memory._store)
    assert server.requests == []


def test_a_custom_endpoint_gets_no_vendors_key_and_need_not_know_formats(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatService() as server:
        server.needs_key = server.takes_formats = False
        use(repo, "custom", server.url + "/v1/", "small")
        say(repo, FACTS[0])
        run(repo)
    assert texts(repo) == FACTS[:1]
    assert [request.headers.get("Authorization") for request in server.requests] == [None, None]


def test_a_model_that_thinks_first_is_given_room(repo):
    def model(question, text):
        has_room = server.requests[-1].body["max_tokens"] > 1000
        server.finish_reason = "stop" if has_room else "length"
        return f'<think>Hm [1]</think>```json\n{{"facts": ["{FACTS[0]}"]}}\n```' if has_room else "<think>Hm"

    with ChatService(model) as server:
        server.needs_key = False
        use(repo, "custom", server.url + "/v1", "small")
        say(repo, FACTS[0])
        run(repo)
    assert texts(repo) == FACTS[:1]
