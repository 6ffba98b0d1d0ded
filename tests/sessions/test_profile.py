import pytest

from longmemo import LongMemo, UsageError


def values(memory, **where):
    return {name: field["value"] for name, field in memory.profile(**where)["fields"].items()}


def test_a_correction_keeps_the_old_value_in_history(repo):
    repo.longmemo("profile", "stack", "Python, Django")
    repo.memory.set_profile("技术栈", "Go, gRPC")
    repo.memory.set_profile("Tech-Stack", "Python, Django")
    repo.memory.set_profile("stack", "Python, Django")

    assert "stack  Python, Django" in repo.longmemo("profile").stdout
    history = repo.json("profile", "stack", "--history")["results"]
    assert [each["value"] for each in history] == ["Python, Django", "Go, gRPC", "Python, Django"]
    assert [each["until"] for each in history] == [history[1]["at"], history[2]["at"], None]
    context = repo.context("claude-code/SessionStart")
    assert "stack: Python, Django" in context
    assert "gRPC" not in context


def test_what_capture_learned_is_shown_and_can_be_corrected(repo):
    repo.prompt("I prefer long explanations")
    [learned] = repo.memory.profile()["learned"]
    repo.memory.set_profile("working style", "Terse", supersedes=learned["id"])
    assert (values(repo.memory), repo.memory.profile()["learned"]) == ({"style": "Terse"}, [])
    assert [each["value"] for each in repo.memory.profile(history=True)["history"]] == [
        "I prefer long explanations",
        "Terse",
    ]


def test_patterns_are_observed_until_the_user_corrects_them(repo):
    memory = repo.memory
    for number in range(3):
        assert memory.profile()["patterns"] == []
        memory.start_session(new=True)
        memory.log_operation("user_instruction", f"修一下第 {number} 个接口")
        memory.log_operation("file_write", f"src/api/v{number}.ts")
        memory.log_operation("bash_exec", "cd web && pnpm test --run")
    assert values(memory) == {"stack": "TypeScript, pnpm", "language": "中文"}
    assert {pattern["name"]: pattern["text"] for pattern in memory.profile()["patterns"]} == {
        "commands": "Runs most: pnpm test",
        "folders": "Edits most in: src/api",
        "testing": "Tests ran in 3 of 3 sessions that changed files",
    }
    memory.set_profile("testing", "Only before a release")
    memory.set_profile("stack", "Rust")
    assert values(memory) == {"stack": "Rust", "language": "中文", "testing": "Only before a release"}
    assert len(memory.profile()["patterns"]) == 2
    assert memory.profile(scope="user:7") == {"fields": {}, "learned": [], "patterns": []}


def test_a_global_field_shows_unless_the_repository_has_its_own(repo):
    with LongMemo.open_global() as everywhere:
        everywhere.set_profile("language", "中文")
        everywhere.set_profile("stack", "Go")
        repo.memory.set_profile("stack", "Python")
        assert values(repo.memory) == {"stack": "Python", "language": "中文"}
        assert values(everywhere)["stack"] == "Go"


def test_dropping_what_a_model_set_brings_the_old_value_back(repo):
    repo.memory.set_profile("stack", "Python")
    guess = repo.memory.set_profile("stack", "COBOL", proposed=True)
    assert values(repo.memory) == {"stack": "COBOL"}
    repo.memory.forget(guess.id)
    assert values(repo.memory) == {"stack": "Python"}


@pytest.mark.parametrize(
    ("field", "value"), [("", "x"), ("a: b", "x"), ("stack", " "), ("stack", "<private>x</private>")]
)
def test_a_bad_field_or_value_is_refused(repo, field, value):
    with pytest.raises(UsageError):
        repo.memory.set_profile(field, value)
    assert repo.texts() == []
