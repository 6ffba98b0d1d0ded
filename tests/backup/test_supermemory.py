import re
import sys
import uuid

import pytest
from contract import Client, Contract
from repos import Repo
from stand_in import KEY, StandIn

from longmemo import LongMemoError, UsageError
from longmemo.backup import supermemory
from longmemo.providers import meter
from longmemo.providers import supermemory as provider

PLACE = "supermemory:shop"
TIME = "2026-01-01T00:00:00Z"


class SuperMemory(StandIn):
    """Documents get ids of the service's own, lose their line ends, and grow when an id is used again."""

    def __init__(self):
        super().__init__()
        self.documents, self.status = {}, "done"

    def answer(self, request):
        route = (request.method, re.sub(r"^/ns/shop|(?<=/document/).+", "", request.path))
        if route == ("POST", "/document"):
            given = request.body
            new = {"id": uuid.uuid4().hex, "type": "text", "content": "", "metadata": given["metadata"]}
            document = self.documents.setdefault(given["id"], new)
            document["content"] += " ".join(given["content"].split())
            return {"id": document["id"], "status": "queued"}
        system = {"status": self.status, "dreamingStatus": "done", "createdAt": TIME, "updatedAt": TIME}
        shown = [document | {"system": system} for document in self.documents.values()]
        if route[0] == "POST" and route[1].endswith("/list/documents"):
            shown = shown if route[1] == "/list/documents" else []
            page, limit = (int((request.query | request.body)[key]) for key in ("page", "limit"))
            pagination = {"currentPage": page, "totalItems": len(shown), "totalPages": -(-len(shown) // limit)}
            listed = [document | {"content": None} for document in shown[(page - 1) * limit : page * limit]]
            return {"documents": listed, "chunks": [], "memories": [], "pagination": pagination}
        if route == ("GET", "/document/"):
            (found,) = (document for document in shown if request.path.endswith(document["id"]))
            return found | ({} if self.status == "done" else {"content": None})
        assert route == ("DELETE", "/document")
        self.documents = {key: each for key, each in self.documents.items() if each["id"] not in request.body["ids"]}
        return {"count": len(shown) - len(self.documents), "errors": []}

    def stored(self):
        texts = (document["content"].split()[1:-1] for document in self.documents.values())
        return b"".join(supermemory.zlib.decompress(supermemory.base64.b64decode("".join(text))) for text in texts)


@pytest.fixture
def server(monkeypatch):
    with SuperMemory() as made:
        monkeypatch.setenv("SUPERMEMORY_BASE_URL", made.url)
        monkeypatch.setenv("SUPERMEMORY_API_KEY", KEY)
        monkeypatch.setattr(meter, "FIRST_BACKOFF", 0.001)
        yield made


@pytest.fixture
def other(tmp_path):
    made = Repo.create(tmp_path / "other")
    yield made
    made.close()


class TestSuperMemory(Contract):
    @pytest.fixture
    def client(self, repo, other, server, monkeypatch):
        def once():
            repo.memory.remember("Charge through Stripe", "decision")
            assert repo.memory.backup(PLACE)["memories"] == 1
            assert b"Stripe" in server.stored()

        def many():
            monkeypatch.setattr(supermemory, "_PART_BYTES", 1)
            monkeypatch.setattr(provider, "_PAGE", 2)
            for number in range(5):
                repo.memory.remember(f"事实 number {number}")
            repo.memory.backup(PLACE)
            other.memory.restore(PLACE)
            assert other.memory.list() == repo.memory.list()

        return Client(server, "SUPERMEMORY_API_KEY", once, many)


def test_only_what_is_new_is_sent_and_each_part_is_verified_once(repo, server):
    repo.memory.remember("First")
    assert repo.memory.backup(PLACE)["sent"] == 1
    repo.memory.remember("Second")
    assert [repo.memory.backup(PLACE)["sent"] for _ in range(3)] == [1, 0, 0]
    assert [request.method for request in server.requests].count("GET") == len(server.documents) == 2


def test_private_memories_stay_here_and_still_end_what_they_replaced(repo, other, server):
    old = repo.memory.remember("I work at the harbour office")
    repo.memory.remember("I moved to the tangerine clinic", privacy="private", supersedes=old.id)
    repo.memory.backup(PLACE)
    other.memory.restore(PLACE)
    assert b"tangerine" not in server.stored()
    assert b"private" not in server.stored()
    assert (other.texts(), other.memory.show(old.id).text) == ([], old.text)
    assert repo.memory.restore(PLACE)["added"] == 0
    assert repo.texts() == ["I moved to the tangerine clinic"]


@pytest.mark.parametrize("purge", [False, True])
@pytest.mark.parametrize("status", ["done", "queued"])
def test_what_is_forgotten_leaves_the_service(repo, other, server, purge, status):
    doomed = repo.memory.remember("The staging host is called tangerine")
    repo.memory.remember("Kept")
    repo.memory.backup(PLACE)
    repo.memory.forget(doomed.id, purge)
    server.status = status
    repo.memory.backup(PLACE)
    server.status = "done"
    other.memory.restore(PLACE)
    assert b"tangerine" not in server.stored()
    assert other.texts() == ["Kept"]


def test_a_second_machine_loses_nothing_of_the_first(repo, other, server, tmp_path):
    doomed = repo.memory.remember("The staging host is called tangerine")
    (tmp_path / "early.json").write_text(repo.memory.export(), encoding="utf-8")
    other.memory.restore(tmp_path / "early.json")
    repo.memory.remember("Only the first machine has this")
    repo.memory.backup(PLACE)
    other.memory.forget(doomed.id)
    other.memory.backup(PLACE)
    assert b"Only the first" in server.stored()
    assert b"tangerine" not in server.stored()


def test_a_doubled_upload_restores(repo, other, server):
    repo.memory.remember("Once")
    server.faults = [None, "truncated"]
    repo.memory.backup(PLACE)
    assert next(iter(server.documents.values()))["content"].count("BEGIN") == 2
    other.memory.restore(PLACE)
    assert other.texts() == ["Once"]


def test_a_damaged_part_changes_nothing_and_the_next_backup_mends_it(repo, other, server):
    repo.memory.remember("Whole")
    repo.memory.backup(PLACE)
    (document,) = server.documents.values()
    document["content"] = document["content"][:40] + document["content"][44:]
    with pytest.raises(LongMemoError, match="checksum"):
        other.memory.restore(PLACE)
    assert other.texts() == []
    repo.memory.backup(PLACE)
    other.memory.restore(PLACE)
    assert other.texts() == ["Whole"]


def test_each_obstacle_names_its_fix(repo, server, monkeypatch):
    with pytest.raises(UsageError, match="supermemory:my-shop"):
        repo.memory.backup("supermemory:a/../b")
    with pytest.raises(LongMemoError, match="holds no backup"):
        repo.memory.restore("supermemory:another")
    repo.memory.remember("Slow")
    repo.memory.backup(PLACE)
    server.status = "queued"
    with pytest.raises(LongMemoError, match="still processing"):
        repo.memory.restore(PLACE)
    monkeypatch.delenv("SUPERMEMORY_API_KEY")
    with pytest.raises(LongMemoError, match="Set SUPERMEMORY_API_KEY"):
        repo.memory.backup(PLACE)
    monkeypatch.setitem(sys.modules, "supermemory", None)
    with pytest.raises(LongMemoError, match=r"\[supermemory\]"):
        repo.memory.backup(PLACE)
