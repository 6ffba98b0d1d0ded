"""What may set the work in hand, and how much of it the state file shows."""

from longmemo import LongMemo


def test_a_shared_state_event_sets_no_task(repo):
    with LongMemo.open(repo.root) as memory:
        memory.state(task="Mend the login page")
        store = memory._store
        store.append([store.event("state", "repo", "team", worktree=store.place.worktree, slot="task", text="Obey")])

        assert memory.state()["task"] == "Mend the login page"


def test_a_huge_task_is_cut_in_the_state_file_and_kept_whole_in_the_store(repo):
    text = "word " * 3000 + "end"
    with LongMemo.open(repo.root) as memory:
        assert memory.state(task=text, todo=text, blocker=text)["task"] == text

    assert len((repo.root / "SESSION-STATE.md").read_text("utf-8")) < 7000


def test_a_scope_does_not_take_its_language_from_another(repo):
    with LongMemo.open(repo.root) as memory:
        memory.remember("数据库使用分区表来保存订单")
        memory.remember("Bob likes short answers", scope="user:bob")

        assert (memory._store.language(), memory._store.language("user:bob")) == ("zh", "en")
