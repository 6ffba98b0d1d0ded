"""`why`: from code to the memories behind it."""

import pytest
from git_work import STRIPE, catch_up, clone, code

from longmemo import LongMemo, UsageError


def why(repo, target):
    catch_up(repo)
    return [(reason.text, reason.via) for reason in repo.memory.why(f"{repo.root}/{target}")]


def test_each_line_leads_to_its_own_decision_through_a_rename_a_reindent_and_a_touch_up(repo):
    repo.memory.remember(STRIPE, "decision")
    repo.commit({"pay.py": code("stripe", 4)})
    repo.memory.remember("Refund within a day", "decision")
    repo.commit({"pay.py": code("stripe", 4) + code("refund", 4)})
    repo.git("mv", "pay.py", "付款 b.py")
    repo.git("commit", "-m", "Rename")
    text = "".join(f"    {line}\n" for line in repo.read("付款 b.py").splitlines())
    repo.commit({"付款 b.py": text})
    repo.commit({"付款 b.py": text.replace("stripe_1", "stripe_one")})

    assert why(repo, "付款 b.py:1")[0] == (STRIPE, "line")
    assert why(repo, "付款 b.py:2")[0] == (STRIPE, "earlier line")
    assert why(repo, "付款 b.py:6:10")[0] == ("Refund within a day", "line")
    assert {via for _, via in why(repo, "付款 b.py:4-5")} == {"line"}
    assert len(why(repo, "付款 b.py")) == 2
    assert why(repo, "README.md") == []


def test_it_shows_the_reason_what_was_replaced_and_what_holds_now(repo):
    first = repo.memory.remember("Charge cards through PayPal", "decision")
    second = repo.memory.remember(STRIPE, "decision", why="Lower fees", supersedes=first.id)
    commit = repo.commit({"pay.py": code("stripe")})
    catch_up(repo)
    shown = repo.longmemo("why", "pay.py:2").stdout
    assert all(part in shown for part in (STRIPE, "Lower fees", commit[:8], f"replaced {first.id[:8]}: Charge cards"))

    third = repo.memory.remember("Charge cards through Adyen", "decision", supersedes=second.id)
    results = repo.json("why", "pay.py:2")["results"]
    assert [(each["id"], each["via"], each["commits"]) for each in results] == [
        (second.id, "line", [commit]),
        (third.id, "successor", []),
    ]
    assert [each["id"] for each in results[1]["replaced"]] == [second.id, first.id]
    assert why(repo, "pay.py") == [(third.text, "successor")]


def test_of_two_decisions_in_one_commit_each_file_gets_its_own(repo):
    for name in ("a.py", "b.py"):
        repo.memory.remember(f"Keep {name[0]} small", "decision", files=str(repo.root / name))
    repo.commit({"a.py": code("a"), "b.py": code("b")})
    assert why(repo, "a.py:1") == [("Keep a small", "line")]
    assert why(repo, "b.py") == [("Keep b small", "file")]


def test_it_finds_memories_about_uncommitted_files_deleted_files_and_folders(repo):
    repo.memory.remember("Webhooks come twice", "lesson", files=str(repo.root / "src/hooks.py"))
    repo.memory.remember("No network calls at import", "constraint", files=str(repo.root / "src"))
    repo.write({"src/hooks.py": code("hook")})
    both = [("Webhooks come twice", "file"), ("No network calls at import", "folder")]
    assert why(repo, "src/hooks.py:3") == both
    assert len(why(repo, "src")) == 2
    with LongMemo.open(repo.root / "src") as inside:
        assert inside.why("hooks.py")[0].kind == "lesson"
    repo.commit({"src/hooks.py": code("hook")})
    repo.git("rm", "src/hooks.py")
    repo.git("commit", "-m", "Tidy")
    assert why(repo, "src/hooks.py")[0] == both[0]


def test_nothing_forgotten_or_of_another_scope_is_shown(repo):
    path = str(repo.root / "pay.py")
    repo.memory.remember("Ana pays in cash", "decision", files=path, scope="user:ana")
    memory = repo.memory.remember(STRIPE, "decision")
    repo.commit({"pay.py": code("stripe")})
    catch_up(repo)
    repo.memory.forget(memory.id)
    assert why(repo, "pay.py") == why(repo, "pay.py:1") == []


def test_mined_commits_explain_their_own_lines_only(repo):
    repo.commit({"pay.py": code("retry", 3)}, "Fix double charges\n\nThe gateway times out, because it is slow.")
    repo.commit({"pay.py": code("retry", 3) + code("plain", 3)})
    assert repo.memory.import_("git")["added"] == 1
    assert [via for _, via in why(repo, "pay.py:1")] == ["line"]
    assert why(repo, "pay.py:5") == []


def test_the_oldest_commit_of_a_shallow_clone_is_not_blamed_for_everything(repo, tmp_path):
    repo.commit({"pay.py": code("stripe")}, f"Pay\n\nDecision: {STRIPE} in pay.py")
    shallow = clone(repo, tmp_path / "shallow", "--depth=1")
    assert why(shallow, "README.md:1") == []
    assert [via for _, via in why(shallow, "pay.py:1")] == ["file"]


def test_a_missing_list_of_ignored_revisions_does_not_stop_blame(repo):
    repo.git("config", "blame.ignoreRevsFile", "missing")
    repo.memory.remember(STRIPE, "decision")
    repo.commit({"[a]*.py" if repo.root.drive == "" else "[a].py": code("stripe")})
    name = next(repo.root.glob("[[]a*")).name
    assert why(repo, f"{name}:1") == [(STRIPE, "line")]


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("README.md:9", "has 1 line,"),
        ("README.md:0", "count from 1"),
        ("nothing.py", "no nothing.py"),
        ("../elsewhere.py", "outside"),
        (".:3", "folder"),
        ("a\nb", "Name a file"),
    ],
)
def test_a_bad_target_gets_a_clear_error(repo, target, said):
    with pytest.raises(UsageError, match=said):
        repo.memory.why(f"{repo.root}/{target}")


def test_a_line_with_no_memory_names_the_commit_that_wrote_it(repo):
    repo.commit({"plain.py": code("plain")}, "Add 简单 helpers")
    repo.memory.remember(STRIPE, "decision")
    repo.commit({"pay.py": code("stripe")}, "Pay")

    done = repo.longmemo("why", "plain.py:3")
    commit = repo.git("log", "-1", "--abbrev=8", "--format=%h %as", "HEAD^").strip()
    assert (done.stdout, f"{commit} Add 简单 helpers" in done.stderr) == ("", True)
    assert repo.longmemo("why", "pay.py:3").stderr == ""
