import json
import sqlite3
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from chat_service import ChatService
from days import lived_until
from stand_in import KEY

from longmemo.core.errors import ReadOnlyError, UsageError
from longmemo.hook.moment import Moment
from longmemo.hook.steps import handle
from longmemo.hygiene import due
from longmemo.jobs import unattended
from longmemo.store.memories import Selection
from longmemo.store.months import months
from longmemo.store.store import Store
from longmemo.vectors import table as vectors
from longmemo.views.layout import Layout


def shared(repo):
    """The events that a push of the notes would send."""
    repo.memory.index()
    return {*repo.git("notes", "--ref=longmemo", "list").split()}


def ago(days):
    return datetime.now(UTC) - timedelta(days)


def later(days):
    return time_machine.travel(ago(-days))


def done(repo, *steps, **options):
    return {name: count for name, count in repo.memory.hygiene(steps, **options)["counts"].items() if count}


def tiers(repo, **filters):
    return {memory.text: memory.tier for memory in repo.memory.list(**filters)}


def reasons(repo):
    return {memory.text: sorted(why) for memory, why in repo.memory.review()}


def told(repo, name, text="", session="one"):
    moment = Moment(name, session, str(repo.root), str(time.monotonic()), text)
    return handle(Store.open(str(repo.root)).place, "claude-code", moment, None)[0]


@pytest.fixture
def store(repo):
    opened = Store.open(str(repo.root))
    yield opened
    opened.close()


@pytest.fixture
def untidy(repo):
    remember = repo.memory.remember
    for days, text in enumerate(["The API uses JWT", "API uses JWT", "Note: the API uses JWT"]):
        remember(text, at=ago(days))
    remember("The printer is on floor 2", importance=0.1, at=ago(200))
    remember("Lunch is at noon", at=ago(40))
    remember("她住在杭州", scope="user:li", at=ago(100))
    remember("Always mock the database in tests", "lesson")
    remember("Never mock the database in tests", "lesson")
    return repo


def test_a_dry_run_foretells_the_run_and_a_second_run_does_nothing(untidy):
    def state():
        with sqlite3.connect(untidy.store / "local.db") as db:
            views = {path: path.read_bytes() for path in untidy.root.rglob("*.md")}
            return (untidy.store / "journal").read_bytes(), list(db.iterdump()), views

    before = state()
    foretold = done(untidy, dry_run=True, deep=True)
    assert state() == before
    assert done(untidy, deep=True) == foretold
    assert foretold | {"months": 0} == {
        "duplicates": 2,
        "contradictory": 2,
        "promoted": 1,
        "demoted": 1,
        "archived": 2,
        "proposed": 1,
        "months": 0,
        "backups": 1,
    }
    journal = state()[0]
    assert done(untidy, deep=True) == {}
    assert state()[0] == journal


def test_two_runs_at_once_do_the_work_once(untidy):
    runs = [
        subprocess.Popen([untidy.script, "hygiene", "--json"], cwd=untidy.root, stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    assert sorted(json.loads(run.communicate()[0])["counts"]["duplicates"] for run in runs) == [0, 2]
    assert untidy.memory.recall("JWT")[0].memory.repeats == 2
    assert untidy.memory.check()["ok"]


def test_a_step_or_a_scope_runs_alone(untidy):
    assert done(untidy, scope="user:li") == {"archived": 1}
    assert "Demoted: 1\n" in untidy.longmemo("hygiene", "age").stdout
    assert done(untidy, "deduplicate") == {"duplicates": 2}
    with pytest.raises(UsageError, match="Use one of: deduplicate"):
        untidy.memory.hygiene("tidy")
    with pytest.raises(UsageError, match="Leave out the scope"):
        untidy.memory.hygiene(deep=True, scope="user:li")


def test_the_duplicate_that_stays_has_every_detail_and_the_highest_importance(repo):
    plain = repo.memory.remember("Prices are in cents", importance=0.9, at=ago(3))
    rich = repo.memory.remember("The prices are in cents", why="floats round", tags="money")
    other = repo.memory.remember("Our prices are in cents", why="Stripe wants it")
    done(repo)
    repo.memory.index(rebuild=True)
    assert {memory.id for memory in repo.memory.list()} == {rich.id, other.id}
    assert repo.memory.show(rich.id).importance == 0.9
    assert repo.memory.show(plain.id).superseded_by == (rich.id,)
    assert [hit.id for hit in repo.memory.recall("prices", as_of=ago(1))] == [plain.id]


def test_nothing_merges_across_a_scope_a_privacy_a_branch_or_an_author(repo, monkeypatch):
    remember = repo.memory.remember
    repo.git("switch", "-c", "side")
    remember("Please use Stripe", "decision")
    repo.git("switch", "main")
    remember("Use Stripe", "decision")
    remember("We use Stripe", "decision", privacy="private")
    remember("Always use Stripe", "decision", privacy="team", scope="project:shop")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_AUTHOR_NAME", "A teammate")
        remember("Note: use Stripe", "decision")
    assert done(repo, "deduplicate") == {}


def test_a_line_of_somebodys_file_is_not_merged(repo):
    repo.write({"memory/notes.md": "- The gateway is called heron\n"})
    repo.memory.remember("Our gateway is called heron")
    assert done(repo, "deduplicate") == {}
    repo.write({"memory/notes.md": "- Lunch is at noon in the kitchen\n"})
    assert "Our gateway is called heron" in repo.texts()


def test_a_changed_mind_in_chinese_ends_the_old_decision(repo):
    told(repo, "prompt", "我们决定发票档案用 MongoDB。")
    told(repo, "prompt", "算了，发票档案用 MySQL。")
    assert repo.texts(kind="decision") == ["算了，发票档案用 MySQL。"]


def test_merging_shares_nothing_unconfirmed(repo):
    repo.memory.propose("Please pin the base image", "lesson")
    repo.memory.propose("Pin the base image, or builds drift", "lesson")
    kept = repo.memory.remember("Pin base image", "lesson")
    repo.memory.propose("Rotate the signing keys", "lesson")
    repo.memory.propose("Rotate the signing keys, or the audit fails", "lesson")
    assert done(repo, "deduplicate", "reflect") == {"duplicates": 1, "lessons_merged": 1, "raised": 2}
    assert shared(repo) == {kept.id}


@pytest.mark.thorough
def test_what_came_up_three_times_in_seven_days_is_promoted(repo):
    for text, days in {"Staging is flaky": (9, 7, 3), "Docs are late": (16, 8, 0), "CI is slow": (1, 0)}.items():
        for day in days:
            repo.memory.remember(text, importance=0.2, at=ago(day))
    for day in range(3):
        repo.memory.remember("The VPN dropped", "episode", at=ago(day))
    repo.memory.remember("The bastion host is called heron", at=ago(20))
    for day in range(3):
        with later(-day):
            repo.memory.recall("bastion host")
    for number in range(70):
        repo.memory.remember(f"Fact {number} is about {'a long subject ' * 6}", importance=0.6)
    done(repo)
    promoted = {memory.text for memory in repo.memory.list() if memory.tier == "promoted"}
    assert promoted == {"Staging is flaky", "The VPN dropped", "The bastion host is called heron"}
    assert all(text in repo.read("MEMORY.md") for text in promoted)
    assert len(repo.read("MEMORY.md").encode()) < 5000


def test_disuse_demotes_then_archives_all_but_what_stands(repo, monkeypatch):
    for days in (29, 31, 89, 91):
        repo.memory.remember(f"Said {days} days ago", at=ago(days))
    for kind in ("decision", "constraint", "preference"):
        repo.memory.remember(f"An old {kind}", kind, importance=0.1, at=ago(400))
    repo.memory.remember("The audit is due on 2099-01-01", "deadline", at=ago(400))
    with monkeypatch.context() as patch:
        patch.setenv("GIT_AUTHOR_NAME", "A teammate")
        repo.memory.remember("A teammate's lesson", "lesson", importance=0.1, at=ago(400))
    done(repo)
    assert {text: tier for text, tier in tiers(repo).items() if tier != "active"} == {
        "Said 31 days ago": "demoted",
        "Said 89 days ago": "demoted",
        "Said 91 days ago": "archived",
    }
    assert reasons(repo) == {}


def test_recall_finds_and_revives_an_archived_memory_and_changes_no_tracked_file(repo):
    text = repo.memory.remember("Warm the search replica first", "procedure", at=ago(100)).text
    done(repo)
    assert len(shared(repo)) == 1
    repo.git("add", "-f", "MEMORY.md", "memory", "SESSION-STATE.md")
    repo.git("commit", "-m", "Track the views")
    assert [hit.memory.tier for hit in repo.memory.recall("search replica")] == ["archived"]
    assert repo.git("status", "--porcelain", "--untracked-files=no") == ""
    assert "archived" not in done(repo)
    assert tiers(repo)[text] == "active"


def test_archived_memories_do_not_crowd_injection_and_one_that_is_injected_revives(repo):
    for number in range(6):
        repo.memory.remember(f"The invoice exporter had quirk {number}", at=ago(100))
    repo.memory.remember("The invoice exporter writes CSV")
    done(repo)
    assert "quirk" not in told(repo, "session_start", session="two")
    block = told(repo, "prompt", "how does the invoice exporter work?")
    assert block.count("quirk") == 2
    assert block.index("CSV") < block.index("quirk")
    assert list(tiers(repo).values()).count("archived") == 4


def test_deletion_is_only_proposed_and_keeping_settles_it_for_good(repo):
    kept, used = (repo.memory.remember(text, importance=0.2, at=ago(181)) for text in ("Desk 4 wobbles", "Tea is free"))
    repo.memory.remember("Too recent", importance=0.2, at=ago(179))
    repo.memory.remember("Too important", importance=0.3, at=ago(181))
    done(repo)
    repo.memory.index(rebuild=True)
    assert reasons(repo) == {kept.text: ["unused"], used.text: ["unused"]}
    repo.memory.keep(kept.id)
    repo.memory.recall("free tea")
    assert reasons(repo) == {}
    with lived_until(repo, ago(-400)):
        done(repo)
        assert reasons(repo) == {used.text: ["unused"], "Too recent": ["unused"]}
    assert len(repo.texts()) == 4


def test_related_lessons_merge_and_recurring_ones_rise(repo):
    repo.memory.remember("Run migrations before the tests, or fixtures fail", "lesson", tags="db", at=ago(2))
    repo.memory.remember("Run migrations before tests because tables go missing", "lesson", files="a.py")
    for _ in range(3):
        repo.memory.remember("Pin the base image", "lesson", importance=0.6)
    assert done(repo, "reflect") == {"lessons_merged": 1, "raised": 2}
    assert {memory.text: (memory.importance, memory.tags, memory.files) for memory in repo.memory.list()} == {
        "Run migrations before the tests, or fixtures fail; also because tables go missing": (0.85, ("db",), ("a.py",)),
        "Pin the base image": (0.7, (), ()),
    }
    assert repo.memory.remember("Pin the base image", "lesson", importance=0.6).repeats == 3


def test_stale_and_contradictory_lessons_wait_in_review(repo):
    remember = repo.memory.remember
    idle = remember("Oil the build machine", "lesson", at=ago(100))
    outdated = remember("Add an index hint to slow MySQL joins", "lesson", at=ago(9))
    remember("Use PostgreSQL", "decision", supersedes=remember("Use MySQL", "decision", at=ago(10)).id)
    right, wrong = (remember(f"{word} mock the database in tests", "lesson") for word in ("Never", "Always"))
    done(repo)
    repo.memory.index(rebuild=True)
    flagged = {idle.text: ["stale"], outdated.text: ["stale"], right.text: ["contradicts"], wrong.text: ["contradicts"]}
    assert reasons(repo) == flagged
    for memory in (idle, outdated, right):
        repo.memory.keep(memory.id)
    done(repo)
    assert list(reasons(repo)) == [wrong.text]
    repo.memory.forget(right.id)
    assert reasons(repo) == {}


def test_a_finished_month_is_distilled_and_loses_what_is_forgotten(repo, store):
    decision = repo.memory.remember("Charge through Stripe", "decision", at="2025-03-10")
    repo.memory.remember("The beta had 40 users", at="2025-03-20")
    repo.memory.remember("Said this month")
    repo.memory.remember("Another scope's affair", scope="user:li", at="2025-03-11")
    assert done(repo, "distil") == {"months": 1}
    (month,) = months(store.db, store.local.db, Selection())
    assert month[:2] == ("2025-03", "What still holds from 2 days of work: 1 fact, 1 decision.")
    assert [memory.text for memory in month.memories] == [decision.text, "The beta had 40 users"]

    def pages():
        return "".join(path.read_text(encoding="utf-8") for path in (repo.root / "memory/projects").glob("*.md"))

    assert "Stripe" in pages()
    repo.memory.forget(decision.id)
    assert "Stripe" not in pages()


def test_a_purge_reaches_the_duplicates_that_were_merged(repo):
    kept = repo.memory.remember("The vault word is quokka", at=ago(40))
    repo.memory.remember("Note: vault word is quokka")
    done(repo)
    repo.memory.forget(kept.id, purge=True)
    assert repo.files_holding("quokka") == []


def test_the_global_store_is_covered_and_its_use_counts(repo):
    for text in ("My laptop is called heron", "The old router was blue"):
        repo.memory.remember(text, scope="global", at=ago(100))
    repo.memory.recall("laptop heron")
    done(repo)
    assert tiers(repo, scope="global") == {"My laptop is called heron": "active", "The old router was blue": "archived"}


def test_a_model_words_a_month_once_and_only_while_all_of_it_holds(repo, store, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    worded = "Invoices moved to the Frankfurt bucket, and the price cache is 15 minutes."
    moved = repo.memory.remember("Moved invoices to the Frankfurt bucket", at="2025-03-10")
    repo.memory.remember("The price cache is 15 minutes", at="2025-03-10")
    repo.memory.remember("The safe is behind the map", privacy="private", at="2025-04-10")
    with ChatService(lambda *_: worded) as server:
        repo.configure({"extraction": {"provider": "openai", "apiBase": server.url + "/v1"}})
        repo.memory.trust()
        for dry_run in (True, False, False):
            done(repo, "distil", dry_run=dry_run)
        assert len(server.requests) == 1
    assert months(store.db, store.local.db, Selection())[1].text == worded
    repo.memory.forget(moved.id, purge=True)
    assert repo.files_holding("Frankfurt") == []


def test_old_logs_are_compacted_and_ttls_expire_as_the_dry_run_said(repo):
    for type in ("milestone", "file_read", "file_write"):
        repo.memory.log_operation(type, f"src/{type}.py")
    repo.memory.set_record("contract", "Return JSON", ttl="2h")
    with lived_until(repo, ago(-32)):
        foretold = done(repo, "compact", "expire", dry_run=True)
        assert done(repo, "compact", "expire") == foretold
        assert (foretold["log_summaries"], foretold["expired"], foretold.get("operations_expired")) == (1, 1, None)
        assert done(repo, "compact", "expire") == {}


def test_vectors_are_compacted_once(repo, store):
    path = Layout(store.place).vectors
    table = vectors.VectorTable(path, "a model", 2)
    table.reset()
    for number in range(4):
        table.add([(f"{number:040}", 0, "repo", [1, number])], (1, number + 1))
    assert done(repo, "vectors") == {"vector_tables": 1}
    assert len(list(repo.root.glob("memory/vectors/*.lance/data/*"))) == 1
    assert done(repo, "vectors") == {}
    assert table.count() == 4


def test_a_spent_budget_leaves_the_memories_and_holds_nothing(untidy):
    untidy.longmemo("budget", "record", "--usd", "50")
    with pytest.raises(ReadOnlyError, match="leaves the memories"):
        untidy.memory.hygiene()
    assert untidy.memory.status()["waiting_writes"] == 0


def test_a_missed_run_is_made_up_in_the_background_at_a_sessions_start(repo, store, monkeypatch):
    repo.memory.remember("Lunch is at noon", at=ago(100))
    assert due.overdue(store) is None
    with later(-8):
        due.note_runs(store, ["weekly"])
    told(repo, "session_start")
    assert repo.memory.status()["hygiene"]["due"]

    monkeypatch.delenv("LONGMEMO_DAEMON")
    unattended.at_session_start(store)
    deadline = time.monotonic() + 120
    while due.overdue(store) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert tiers(repo) == {"Lunch is at noon": "archived"}
    assert due.overdue(store) is None


def test_with_no_background_the_session_command_makes_it_up(repo):
    repo.memory.remember("Lunch is at noon")
    with lived_until(repo, datetime.now(UTC) + timedelta(35)):
        repo.memory.start_session("Plan the week")
        assert tiers(repo) == {"Lunch is at noon": "demoted"}
        assert repo.memory.status()["hygiene"]["last_deep"]


def test_it_reflects_at_the_fifth_milestone_and_when_asked(repo):
    for word in ("Never", "Always"):
        repo.memory.remember(f"{word} mock the database in tests", "lesson")
    for number in range(5):
        assert reasons(repo) == {}
        repo.memory.log_operation("milestone", f"Step {number}")
    assert len(reasons(repo)) == 2
    repo.memory.remember("Never mock the database in tests", "lesson")
    assert "1 raised" in told(repo, "prompt", "reflect")
