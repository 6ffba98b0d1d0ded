"""Topics, the archive, the months, the summary, and the whole as one document."""

import os

import time_machine
from editor import kinds, under, without
from markdown_it import MarkdownIt

from longmemo.views.document import as_markdown
from longmemo.write.remember import shelve

PAYMENTS = ("Charge through Stripe in pay.py", "Keep the Stripe key out of pay.py", "退款也走 Stripe")
STORAGE = ("Queue in Postgres, not Redis", "Back up Postgres nightly", "Sessions leave Redis for Postgres")


def names(repo, folder):
    return sorted(path.name for path in (repo.root / "memory" / folder).glob("*"))


def move(repo, memory, tier):
    store = repo.memory._store
    store.append([shelve(store, memory, tier)])
    repo.memory.remember(f"Moved {memory.id}", "episode")


def test_topics_follow_communities_keep_their_names_and_can_be_edited(repo):
    for text in (*PAYMENTS, *STORAGE):
        repo.memory.remember(text, "decision")
    repo.memory.remember("Bob's card at Stripe is gold", scope="user:bob")
    assert names(repo, "topics") == ["postgres.md", "stripe.md"]
    page = repo.read("memory/topics/stripe.md")
    assert "# Topic: Stripe\n" in page
    assert [text in page for text in (*PAYMENTS, *STORAGE, "Bob")] == [True] * 3 + [False] * 4
    assert repo.git("status", "--porcelain") == "?? .dockerignore\n?? .gitignore\n?? memory-config.json"
    assert os.name == "nt" or (repo.root / "memory/topics").stat().st_mode & 0o077 == 0

    for n in range(4):
        repo.memory.remember(f"Evict from Redis after {n} days")
    repo.memory.index(rebuild=True)
    assert names(repo, "topics") == ["postgres.md", "stripe.md"]

    repo.write(
        {"memory/topics/stripe.md": under(page, "## Lessons", "- Retry a Stripe webhook").replace("退款", "订阅")}
    )
    assert kinds(repo).items() >= {"Retry a Stripe webhook": "lesson", "订阅也走 Stripe": "decision"}.items()
    assert "Retry a Stripe webhook <!--" in repo.read("memory/topics/stripe.md")


def test_a_purged_name_leaves_no_topic_behind(repo):
    ids = [repo.memory.remember(f"Ship Nightjar part {n}").id for n in range(3)]
    assert names(repo, "topics") == ["nightjar.md"]
    repo.memory.forget(ids, purge=True)
    assert repo.files_holding("ightjar") + list(repo.root.rglob("*ightjar*")) == []


def test_tiers_decide_what_the_summary_and_the_archive_hold(repo):
    old = repo.memory.remember("The old wiki is read-only", at="2024-03-05")
    dull, often = repo.memory.remember("The lift is slow"), repo.memory.remember("Restarted the queue", "episode")
    repo.memory.remember("Never log card numbers", "constraint")
    for memory, tier in ((old, "archived"), (dull, "demoted"), (often, "promoted")):
        move(repo, memory, tier)
    lines = [line.partition(" <!--")[0] for line in repo.read("MEMORY.md").splitlines() if line.startswith("- ")]
    assert lines == ["- Never log card numbers", "- Restarted the queue"]
    assert f"2024-03-05 {old.text}" in repo.read("memory/archive/2024-03.md")

    repo.write({"memory/archive/2024-03.md": without(repo.read("memory/archive/2024-03.md"), "wiki")})
    assert old.text not in kinds(repo)
    assert names(repo, "archive") == []


def test_each_finished_month_is_summed_up_for_this_scope_alone(repo):
    with time_machine.travel("2024-03-05 12:00"):
        for text in STORAGE:
            repo.memory.remember(text, "decision")
            repo.memory.remember(f"Elsewhere: {text}", "decision", scope="project:other")
    repo.memory.hygiene()
    assert names(repo, "projects") == ["my-project-项目.md"]
    name = "memory/projects/my-project-项目.md"
    assert "## 2024-03\n" in repo.read(name)
    assert "Elsewhere" not in repo.read(name)
    repo.write({name: repo.read(name).replace("nightly", "hourly")})
    assert kinds(repo) == {text.replace("nightly", "hourly"): "decision" for text in STORAGE}


def test_a_linked_folder_is_never_written_through(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.root / "memory/topics").symlink_to(tmp_path / "outside")
    for text in PAYMENTS:
        repo.memory.remember(text)
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_scope_renders_whole_as_one_document(repo):
    long = "# Steps\n- <b>first</b>\n" + "word " * 900 + "end"
    repo.memory.remember(long, "procedure", why="it worked")
    repo.memory.remember("Bob likes tea", scope="user:bob")
    repo.memory.state(todo="Ship")
    page = MarkdownIt().render(as_markdown(repo.memory._store, "repo"))
    assert "# Steps<br />\n- &lt;b&gt;first&lt;/b&gt;<br />\n" + "word " * 900 + "end (why: it worked)" in page
    assert ("[ ] Ship" in page, "Bob" in page) == (True, False)
    assert "Bob likes tea" in as_markdown(repo.memory._store, "user:bob")
