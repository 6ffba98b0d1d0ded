"""The embedding clients, and the meter that every client goes through."""

import socket
import time
from email.utils import formatdate

import numpy as np
import pytest
import time_machine
import vendors
from contract import Client, Contract, spent
from hypothesis import given
from hypothesis import strategies as st
from stand_in import KEY

from longmemo.core.errors import UnavailableError
from longmemo.providers import dialects, meter, services
from longmemo.providers.meter import Meter
from longmemo.providers.remote_embedder import Pace, RemoteEmbedder
from longmemo.providers.services import Price, Usage
from longmemo.store.store import Store


def connect(repo):
    store = Store.open(str(repo.root))
    return RemoteEmbedder(store, dialects.embedding_service(store.config), Pace())


def assert_embeds(repo, server, texts):
    found = connect(repo).embed_documents(texts)
    wanted = np.array([server.vector(text, found.shape[1]) for text in texts], np.float32)
    np.testing.assert_allclose(found, wanted / np.linalg.norm(wanted, axis=1, keepdims=True), atol=1e-6)


class TestEmbedders(Contract):
    @pytest.fixture(params=[vendors.OpenAI, vendors.Gemini, vendors.Voyage, vendors.Custom])
    def client(self, request, repo, monkeypatch):
        with request.param() as server:
            vendors.use(repo, server, monkeypatch)

            def many():
                assert_embeds(repo, server, [f"Note {n}" for n in range(server.inputs + 1)])
                assert all(
                    len(each.body.get("input") or each.body["requests"]) <= server.inputs for each in server.requests
                )

            server.dimensions = 32
            yield Client(server, server.key_variable, lambda: assert_embeds(repo, server, ["用 Redis", "Two"]), many)


@pytest.fixture
def server(repo, monkeypatch):
    monkeypatch.setattr(meter, "FIRST_BACKOFF", 0.001)
    with vendors.OpenAI() as server:
        vendors.use(repo, server, monkeypatch)
        yield server


def post(repo, **options):
    store = Store.open(str(repo.root))
    service = dialects.embedding_service(store.config)
    body = {"model": service.model, "input": ["Hello"]}
    return Meter(store, service, "test", **options).post(
        "/embeddings", body, Usage(50), lambda r: Usage(r["usage"]["prompt_tokens"])
    )


@pytest.mark.parametrize(
    ("kind", "model", "sent"),
    [
        (vendors.Voyage, "auto", [("query", "Why"), ("document", "So")]),
        (vendors.Gemini, "auto", [("RETRIEVAL_QUERY", "Why"), ("RETRIEVAL_DOCUMENT", "So")]),
        (
            vendors.Gemini,
            "gemini-embedding-2",
            [(None, "task: search result | query: Why"), (None, "title: none | text: So")],
        ),
    ],
)
def test_queries_and_documents_are_marked_as_the_model_expects(repo, monkeypatch, kind, model, sent):
    with kind() as server:
        vendors.use(repo, server, monkeypatch, {"model": model})
        embedder = connect(repo)
        embedder.embed_query("Why")
        embedder.embed_documents(["So"])
        assert server.embedded[-2:] == sent


def test_long_and_empty_texts_keep_within_the_token_limits(repo, server):
    embedder, before = connect(repo), len(server.requests)
    assert len(embedder.embed_documents(["", *(f"{n} " + "! " * 9000 for n in range(80))])) == 81
    assert len(server.requests) - before == 3


def test_a_server_with_smaller_limits_gets_fewer_and_shorter_texts(repo, monkeypatch):
    with vendors.Custom() as server:
        server.inputs, server.input_tokens = 5, 100
        vendors.use(repo, server, monkeypatch)
        assert len(connect(repo).embed_documents(["short", "word " * 300, "brief"])) == 3
        assert [len(text) for text in server.texts()[-3:]] == [5, 374, 5]


@pytest.mark.parametrize(
    "data",
    [[], None, "text", [{"embedding": []}], [{"embedding": ["a"]}], [{"embedding": [0, 0]}], [{"embedding": [1, None]}],
     [{"embedding": [1, 2]}], [{"embedding": [[1] * 256]}], [{"index": 3, "embedding": [1] * 256}]],
)  # fmt: skip
def test_a_misshapen_reply_is_paid_for_once_and_never_kept(repo, server, data):
    embedder, before = connect(repo), spent(repo)
    server.always = (200, {}, {"data": data, "usage": {"prompt_tokens": 7}})
    for _ in range(2):
        with pytest.raises(UnavailableError, match="openai at"):
            embedder.embed_documents(["One"])
    assert spent(repo) - before == 7 * 20


@pytest.mark.thorough
def test_every_attempt_is_counted_as_it_may_have_been_billed(repo, server):
    server.faults = ["stall", 503, "truncated"]
    post(repo, timeout=1, attempts=4)
    assert spent(repo) == (50 + 0 + 50 + 1) * 20
    assert repo.memory.budget()["by_purpose"][0]["calls"] == 4


def test_a_service_that_cannot_be_reached_costs_nothing(repo, monkeypatch, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        vendors.use(repo, server, monkeypatch, {"apiBase": f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"})
        with pytest.raises(UnavailableError, match="unreachable"):
            post(repo)
        with time_machine.travel(time.time() + 3), pytest.raises(UnavailableError, match="Check the address"):
            post(repo)  # A server on this machine is tried again soon.
    assert spent(repo) == 0


@pytest.mark.parametrize("way", ["seconds", "milliseconds", "date", "body"])
def test_each_way_of_asking_for_a_wait_is_kept_even_by_one_who_insists(repo, server, way):
    server.faults = [
        {
            "seconds": (429, {"Retry-After": 600}),
            "milliseconds": (429, {"retry-after-ms": 600_000}),
            "date": (429, {"Retry-After": formatdate(time.time() + 600, usegmt=True)}),
            "body": (429, {}, {"error": {"message": "Quota", "details": [{"retryDelay": "600s"}]}}),
        }[way]
    ]
    for later in (0, 500):
        with time_machine.travel(time.time() + later), pytest.raises(UnavailableError, match="429"):
            post(repo, insists=True)
    assert len(server.requests) == 1
    with time_machine.travel(time.time() + 601):
        assert post(repo)["data"]


def test_a_failing_service_rests_for_longer_each_time(repo, server):
    server.always, asked, start = 500, [], time.time()
    for later in (0, 20, 40, 80, 110):
        with time_machine.travel(start + later, tick=False), pytest.raises(UnavailableError):
            post(repo, attempts=1)
        asked.append(len(server.requests))
    assert asked == [1, 1, 2, 2, 3]


def test_a_key_follows_no_redirect(repo, server):
    with vendors.OpenAI() as other:
        server.always = (307, {"Location": other.url + "/v1/embeddings"})
        with pytest.raises(UnavailableError, match="redirects"):
            post(repo)
    assert other.requests == []


def test_a_custom_endpoint_gets_no_vendors_key(repo, monkeypatch):
    with vendors.Custom() as server:
        vendors.use(repo, server, monkeypatch)
        monkeypatch.delenv("LONGMEMO_API_KEY")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        post(repo)
        assert "Authorization" not in server.requests[0].headers


def test_a_missing_key_or_price_names_the_fix_and_calls_nobody(repo, server, monkeypatch):
    vendors.use(repo, server, monkeypatch, {"model": "new-model"})
    with pytest.raises(UnavailableError, match=r"costBudget\.prices"):
        post(repo)
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(UnavailableError, match="Set OPENAI_API_KEY"):
        post(repo)
    assert server.requests == []


def test_only_a_custom_endpoint_on_loopback_is_free_without_a_price():
    near, far = (services.service("custom", "m", f"http://{host}/v1") for host in ("[::1]:80", "localhost.example"))
    assert (near.price({}), near.price({"m": {"input": 2}})) == (Price(), Price(2))
    with pytest.raises(UnavailableError, match="no price"):
        far.price({})


def test_a_proxy_on_loopback_for_a_vendors_model_is_not_free():
    proxy = services.service("custom", "text-embedding-3-small", "http://localhost:4000/v1")
    assert (proxy.price({}), proxy.price({proxy.model: {"input": 0}})) == (Price(0.02), Price())


def test_a_key_goes_where_the_vendors_sdk_would_send_it(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:4000/v1/")
    assert services.service("openai").base == "http://127.0.0.1:4000/v1"
    assert services.service("openai", "", "http://127.0.0.1:5000").base == "http://127.0.0.1:5000"
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:hunter2@127.0.0.1")
    with pytest.raises(UnavailableError, match="OPENAI_BASE_URL must be"):
        services.service("openai")


@pytest.mark.parametrize(("kind", "path"), [(vendors.Gemini, "/"), (vendors.Custom, "/v1/embeddings")])
def test_an_address_is_taken_as_people_paste_it(repo, monkeypatch, kind, path):
    with kind() as server:
        vendors.use(repo, server, monkeypatch, {"apiBase": server.url + path})
        assert_embeds(repo, server, ["One"])


def test_an_address_without_its_version_names_the_fix(repo, server, monkeypatch):
    vendors.use(repo, server, monkeypatch, {"apiBase": server.url})
    with pytest.raises(UnavailableError, match="usually ends in /v1"):
        post(repo)


def test_a_corrected_key_is_tried_at_once(repo, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "mistyped")
    with pytest.raises(UnavailableError, match="refused the key"):
        post(repo)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert post(repo)["data"]


@given(st.integers(0, 10**6), st.integers(0, 10**8))
def test_a_price_is_exact_to_the_nanodollar(thousandths, tokens):
    assert Price(thousandths / 1000).of(Usage(tokens)) == thousandths * tokens
