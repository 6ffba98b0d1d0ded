import json
import shutil
from datetime import date

import pytest
from markdown_it import MarkdownIt
from repos import Repo

from longmemo import LongMemo

RECORD = "# {n}. {title}\n\nDate: 2024-0{n}-01\n\n## Status\n\n{status}\n\n## Decision\n\n{body}\n"


@pytest.fixture
def bare(tmp_path):
    """A repository in which `init` has not run."""
    (tmp_path / "old").mkdir()
    repo = Repo(tmp_path / "old")
    repo.git("init", "-q")
    return repo


def test_init_makes_a_repository_is_idempotent_and_leaves_only_settings_to_commit(tmp_path):
    repo = Repo(tmp_path)
    repo.longmemo("init")
    repo.memory.remember("Use pnpm", "decision")
    before = repo.read(".git/info/exclude")
    assert repo.json("init")["memories"] == 1
    assert repo.read(".git/info/exclude") == before
    assert repo.git("status", "--porcelain") == "?? .dockerignore\n?? .gitignore\n?? memory-config.json"


def test_headings_follow_the_users_language(repo):
    repo.memory.remember("数据库用 PostgreSQL", "decision")
    assert "## 最近决策" in repo.read("SESSION-STATE.md")
    assert "## 决策" in repo.read("MEMORY.md")
    assert "# 每日日志" in repo.read(f"memory/{date.today()}.md")
    repo.configure({"language": "en"})
    repo.memory.index()
    assert "## Recent decisions" in repo.read("SESSION-STATE.md")


def test_the_summary_stays_under_five_kilobytes_with_the_most_important_in_it(repo, tmp_path):
    rows = [{"text": f"第 {n} 条普通的事实，" * 5, "importance": 0.4} for n in range(200)]
    rows.insert(0, {"text": "The one that matters", "importance": 1})
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    repo.memory.import_(tmp_path / "rows.jsonl")
    assert (repo.root / "MEMORY.md").stat().st_size < 5000
    assert "The one that matters" in repo.read("MEMORY.md")


def test_memory_text_stays_text_in_markdown(repo):
    repo.memory.remember("# Not a heading\n\n<script>x</script> <!-- a ![i](http://x/y.png) \\<b>", "lesson")
    for name in ("SESSION-STATE.md", "MEMORY.md", "memory/lessons.md"):
        page = MarkdownIt().render(repo.read(name))
        assert "# Not a heading &lt;script&gt;x&lt;/script&gt; &lt;!-- a ![i](http://x/y.png) \\&lt;b&gt;" in page


def test_files_that_were_there_first_are_indexed_and_never_rewritten(bare):
    theirs = {
        "MEMORY.md": "The walrus cluster is ours\n",
        "memory/lessons.md": "Mind the gap\n",
        "SESSION-STATE.md": "x",
    }
    bare.write(theirs)
    LongMemo.init(bare.root).remember("Pin the base image", "lesson")
    assert {name: bare.read(name) for name in theirs} == theirs
    for name in ("MEMORY.longmemo.md", "memory/lessons.longmemo.md", "SESSION-STATE.longmemo.md"):
        assert "Pin the base image" in bare.read(name)
    assert bare.memory.recall("walrus")[0].source == "MEMORY.md"
    untracked = bare.git("status", "--porcelain", "-uall").splitlines()
    assert sorted(line[3:] for line in untracked) == sorted(
        [*theirs, ".dockerignore", ".gitignore", "memory-config.json"]
    )


def test_a_view_that_git_tracks_is_left_alone(repo):
    repo.git("add", "-f", "MEMORY.md", "SESSION-STATE.md")
    repo.git("commit", "-qm", "Track the views")
    repo.prompt("We use PostgreSQL for the database")
    repo.memory.remember("Use pnpm", "decision")
    assert repo.git("status", "--porcelain", "-uno") == ""
    assert "Use pnpm" in repo.read("MEMORY.longmemo.md")


def test_a_memory_folder_of_source_code_is_stepped_around(bare):
    bare.write({"memory/pool.c": "int x;\n"})
    LongMemo.init(bare.root).remember("Pin the base image", "lesson")
    assert [path.name for path in (bare.root / "memory").iterdir()] == ["pool.c"]
    assert "Pin the base image" in bare.read("memory.longmemo/lessons.md")


def test_git_clean_loses_nothing(repo):
    repo.memory.remember("Use pnpm", "decision")
    repo.git("clean", "-fdxq")
    repo.memory.index()
    assert "Use pnpm" in repo.read("SESSION-STATE.md")


def test_init_imports_decision_records_with_their_dates_and_supersession(bare):
    old = RECORD.format(n=1, title="Use MySQL", status="Superseded by [2](0002-pg.md)", body="Orders live in MySQL.")
    new = RECORD.format(
        n=2, title="Use Postgres", status="Accepted", body="Filler words. " * 300 + "Orders need JSONB."
    )
    bare.write({"docs/adr/0001-my.md": old, "docs/adr/0002-pg.md": new})
    memory = LongMemo.init(bare.root)

    (hit,) = memory.recall("orders JSONB")
    assert (hit.source, hit.memory.status, hit.memory.title) == ("0002-pg.md", "accepted", "Use Postgres")
    assert "JSONB" in hit.text
    assert len(hit.text) < 800
    assert [found.source for found in memory.recall("orders", as_of="2024-01-15")] == ["0001-my.md"]
    size = (bare.store / "journal").stat().st_size
    again = memory.import_(bare.root / "docs/adr")
    assert (again["added"], again["known"], again["problems"]) == (0, 2, [])
    assert (bare.store / "journal").stat().st_size == size


def test_a_changed_record_replaces_its_earlier_import_even_when_it_changes_back(repo):
    for body in ("Use MySQL.", "Use Postgres.", "Use MySQL.", "Use Postgres.", "Use MySQL."):
        repo.write({"adr/0001-db.md": RECORD.format(n=1, title="Database", status="Accepted", body=body)})
        assert repo.memory.import_(repo.root / "adr")["added"] == 1
        assert [text.splitlines()[-1] for text in repo.texts()] == [body]


def test_json_lines_import_once_keep_each_text_and_report_bad_lines(repo):
    rows = [{"id": 1, "text": "Thanks"}, {"id": 2, "text": "Thanks"}, {"text": "Hi", "scope": "user:ann"}]
    repo.write({"rows.jsonl": "\n".join([*map(json.dumps, rows), "not json"])})
    first = repo.longmemo("import", "rows.jsonl", "--json", exit_code=1)
    assert json.loads(first.stdout)["added"] == 3
    assert "rows.jsonl:4" in first.stderr
    assert sorted(memory.source for memory in repo.memory.list()) == ["1", "2"]
    repo.memory.forget(repo.memory.list()[0].id)
    assert repo.memory.import_(repo.root / "rows.jsonl")["added"] == 0


def test_with_no_model_keyword_and_graph_answer_and_status_says_why(repo, monkeypatch, tmp_path):
    monkeypatch.delenv("LONGMEMO_MODEL")
    monkeypatch.setenv("LONGMEMO_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    repo.memory.remember("Charge through Stripe", "decision")
    assert "Vectors are off" in repo.longmemo("index").stderr
    assert "keyword" in repo.json("recall", "Stripe", "--explain")["results"][0]["explain"]
    assert "HF_HUB_OFFLINE" in repo.longmemo("status").stdout


@pytest.mark.thorough
def test_vectors_follow_writes_and_forgetting_and_survive_deletion(repo, with_model):
    money = repo.memory.remember("Customers pay by credit card", "decision")
    repo.memory.remember("Barely worth noting", importance=0.1)
    assert repo.memory.recall("信用卡付款", channels="vector", min_score=0)[0].id == money.id
    assert repo.memory.status()["vectors"]["rows"] == 1
    shutil.rmtree(repo.root / "memory/vectors")
    repo.memory.index()
    assert repo.memory.status()["vectors"]["rows"] == 1
    repo.memory.forget(money.id)
    repo.memory.index()
    assert repo.memory.status()["vectors"]["rows"] == 0
