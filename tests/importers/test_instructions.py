"""Instruction files: imported once, and injected only into agents that do not read them."""

import re
from pathlib import Path

import pytest

from longmemo import LongMemo
from longmemo.importers.instructions import import_instructions
from longmemo.store.store import Store

FILES = {
    "CLAUDE.md": "# Shop\n\n## Style\n- Never use walrus\n\n@docs/more.md\n",
    "docs/more.md": "Never use mongoose\n",
    "AGENTS.md": "- Never use antelope\n\n<!-- longmemo: begin -->\nNever store secrets\n<!-- longmemo: end -->\n",
    "GEMINI.md": "- Never use gazelle\n",
    ".cursor/rules/api.mdc": "---\ndescription: API\nglobs: src/api/**/*.{ts,tsx}, *.sql\n---\nNever use cheetah\n",
}
ANIMALS = {"walrus", "mongoose", "antelope", "gazelle", "cheetah"}


def told(repo, agent):
    if agent == "cursor":
        start = {"hook_event_name": "sessionStart", "conversation_id": "c", "workspace_roots": [str(repo.root)]}
        context = repo.send("cursor", start | {"cursor_version": "2.4"}).get("additional_context", "")
    else:
        context = repo.context(f"{agent}/SessionStart", session_id=agent)
    return set(re.findall(r"Never use (\w+)", context))


@pytest.fixture(autouse=True)
def _default_homes(monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


def test_each_agent_is_told_all_but_what_it_loads_and_recall_finds_everything(repo):
    repo.write(FILES)
    LongMemo.init(repo.root).close()
    assert len(repo.texts()) == len(ANIMALS)
    assert ANIMALS - told(repo, "claude-code") == {"walrus", "mongoose"}
    assert ANIMALS - told(repo, "codex") == {"antelope"}
    assert ANIMALS - told(repo, "gemini-cli") == {"gazelle"}
    assert ANIMALS - told(repo, "cursor") == {"antelope", "cheetah"}
    assert "walrus" not in repo.prompt("May I use walrus here?")
    assert "walrus" in repo.context("codex/UserPromptSubmit", prompt="May I use walrus here?", session_id="new")
    (rule,) = repo.memory.recall("cheetah")
    assert rule.text == "API (src/api/**/*.{ts,tsx}, *.sql): Never use cheetah"
    assert (rule.memory.files, rule.memory.tags) == (("src/api",), ("glob:src/api/**/*.{ts,tsx}", "glob:*.sql"))
    assert (rule.kind, rule.memory.privacy, rule.source) == ("constraint", "personal", ".cursor/rules/api.mdc")


def test_a_link_a_copy_and_a_setting_each_count_as_loading(repo):
    repo.write({"AGENTS.md": "- Never use antelope\n", ".cursorrules": "- Never use antelope\n- Never use cheetah\n"})
    repo.write({".gemini/settings.json": '{ // Ours\n"context": {"fileName": ["AGENTS.md"]}}'})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert repo.memory.import_(repo.root)["formats"] == ["instructions", "markdown"]
    assert sorted(repo.texts(kind="constraint")) == ["Never use antelope", "Never use cheetah"]
    assert [told(repo, agent) for agent in ("claude-code", "codex", "gemini-cli")] == [{"cheetah"}] * 3


def test_a_nested_file_is_for_its_folder_and_an_included_one_for_all(repo):
    repo.write({"web/AGENTS.md": "Use pnpm\n", ".claude/CLAUDE.md": "@../docs/more.md\n", "docs/more.md": "Be brief\n"})
    repo.memory.import_(repo.root)
    rules = {(each.text, each.files) for each in repo.memory.list() if each.source != "README.md"}
    assert rules == {("web/: Use pnpm", ("web",)), ("Be brief", ())}


def test_auto_memory_reaches_other_agents_only(repo):
    folder = Path.home() / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(repo.root.resolve())) / "memory"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Style](style.md) - how to write\n")
    (folder / "style.md").write_text("---\nname: style\ndescription: Style\ntype: feedback\n---\nNever use okapi\n")
    assert repo.memory.import_(folder)["formats"] == ["claude-code-memory"]
    assert (told(repo, "claude-code"), told(repo, "codex")) == (set(), {"okapi"})


def test_memory_follows_the_files_and_takes_nothing_from_outside_the_repository(repo, tmp_path):
    (tmp_path / "diary.md").write_text("Dear diary\n")
    (repo.root / "GEMINI.md").symlink_to(tmp_path / "diary.md")
    repo.write({"CLAUDE.md": "- Never use walrus\n\n@more.md @../diary.md\n", "more.md": "Never use mongoose\n"})
    store = Store.open(str(repo.root))
    assert [import_instructions(store)[:2] for _ in range(2)] == [(2, 0), (0, 0)]
    repo.write({"more.md": "Ship on Tuesdays\n"})
    import_instructions(store)
    assert sorted(repo.texts()) == ["Never use walrus", "Ship on Tuesdays"]
    (repo.root / "CLAUDE.md").unlink()
    import_instructions(store)
    assert repo.texts() == []
    store.close()
