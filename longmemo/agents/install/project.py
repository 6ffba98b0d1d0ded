"""Installing for the agents that read their settings from the project."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from longmemo.agents.install.changes import Changes
from longmemo.agents.install.json_text import Dialect
from longmemo.agents.install.parts import Block, Part, WholeFile
from longmemo.agents.install.script import ON_PATH, find_script, why_unrunnable
from longmemo.agents.install.settings import JsonSettings, TomlServer
from longmemo.agents.shipped import shipped
from longmemo.core.errors import LongMemoError
from longmemo.store.git import GitError, git
from longmemo.store.place import Place, find_place

_SHARED_SKILL = ".agents/skills/longmemo/SKILL.md"
_CLAUDE_RULE = ".claude/rules/longmemo.md"
_CLAUDE_OWN = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")


@dataclass(frozen=True)
class SettingsFile:
    name: str
    template: str
    subject: str
    dialect: Dialect = "JSON"


@dataclass(frozen=True)
class Agent:
    program: str
    settings: tuple[SettingsFile, ...]  # The first holds the hooks.
    skill: str
    first_run: str
    own_instructions: str | None = None  # Where it finds our block when it does not read AGENTS.md.


AGENTS = {
    "claude-code": Agent(
        "claude",
        (
            SettingsFile(".claude/settings.local.json", "claude-code/settings.json", "hooks"),
            SettingsFile(".mcp.json", "mcp.json", "MCP server"),
        ),
        ".claude/skills/longmemo/SKILL.md",
        "Start a new Claude Code session here, and trust the folder if it asks.",
        _CLAUDE_RULE,
    ),
    "codex": Agent(
        "codex",
        (
            SettingsFile(".codex/hooks.json", "codex/hooks.json", "hooks"),
            SettingsFile(".codex/config.toml", "codex/config.toml", "MCP server"),
        ),
        _SHARED_SKILL,
        "Codex silently skips unapproved hooks: start it here, trust the folder, and approve them in /hooks.",
    ),
    "gemini-cli": Agent(
        "gemini",
        (SettingsFile(".gemini/settings.json", "gemini-cli/settings.json", "hooks, MCP server", "JSON with comments"),),
        _SHARED_SKILL,
        "Start a new Gemini CLI session here, and trust the folder if it asks.",
        "GEMINI.md",
    ),
    "cursor": Agent(
        "cursor",
        (
            SettingsFile(".cursor/hooks.json", "cursor/hooks.json", "hooks", "JSON with comments"),
            SettingsFile(".cursor/mcp.json", "mcp.json", "MCP server", "JSON with comments"),
        ),
        _SHARED_SKILL,
        "Open this folder in Cursor as a trusted workspace, and enable the longmemo server in its MCP settings.",
    ),
}


class Project:
    """One agent in one worktree."""

    def __init__(self, place: Place, agent: str, changes: Changes) -> None:
        self._place = place
        self._root = Path(place.root or place.cwd)
        self._name = agent
        self._agent = AGENTS[agent]
        self._changes = changes

    def install(self) -> list[str]:
        """Returns what the user should know."""
        changes, script = self._changes, find_script()
        paths = {file: self._inside(file.name) for file in self._agent.settings}
        # Agents expand $NAME in their settings, whatever the quotes.
        local = [file for file, path in paths.items() if "$" not in script and self._can_stay_local(path)]
        self._exclude([paths[file] for file in local])  # First, so that no crash leaves a path for git to pick up.
        for file, path in paths.items():
            changes.add(path, self._settings(file, script if file in local else ON_PATH), file.subject)
        changes.add(self._inside("AGENTS.md"), _instructions(), "instructions")
        if self._agent.own_instructions and not self._reads_agents_file():
            changes.add(self._inside(self._agent.own_instructions), _instructions(), "instructions")
        changes.add(self._inside(self._agent.skill), _skill(), "skill")

        notes = []
        if shared := [file.name for file in paths if file not in local]:
            notes.append(f"In {' and '.join(shared)}, which git may share, `longmemo` is looked up on PATH.")
            if why_unrunnable(ON_PATH):
                notes.append(f"It is not on PATH now. Add {os.path.dirname(script) or 'its folder'} to PATH.")
        return [*notes, self._agent.first_run]

    def uninstall(self) -> list[str]:
        others = [agent for name, agent in AGENTS.items() if name != self._name and self._has(name)]
        parts = [(file.name, self._settings(file), file.subject) for file in self._agent.settings]
        if all(other.skill != self._agent.skill for other in others):
            parts.append((self._agent.skill, _skill(), "skill"))
        own = self._agent.own_instructions
        if own and not self._is_agents_file(own):
            parts.append((own, _instructions(), "instructions"))
        if not others:
            parts.append(("AGENTS.md", _instructions(), "instructions"))
        for name, part, subject in parts:
            if self._is_inside(name):
                self._changes.remove(self._root / name, part, subject)
        left = {file.name: self._changes.text(self._root / file.name) for file in self._agent.settings}
        theirs = [name for name, text in left.items() if re.search(r'longmemo(?:"\s*:|\]|\S* hook )', text)]
        if not any(_names_a_path(left[name]) for name in theirs):
            self._exclude([])
        return [f"{name} still names longmemo, in an entry that you changed. Remove it by hand." for name in theirs]

    def scripts(self) -> set[str]:
        """What its installed hooks run; empty if it has none."""
        path = self._root / self._agent.settings[0].name
        text = self._changes.text(path)
        with self._changes.refusing(path):
            return self._hooks().scripts(text) if f" hook {self._name}" in text else set()

    def missing_events(self) -> list[str]:
        return self._hooks().missing_events(self._changes.text(self._root / self._agent.settings[0].name))

    def _has(self, agent: str) -> bool:
        """Without parsing, since one agent's broken settings should not stand in another's way."""
        with suppress(LongMemoError):
            return f" hook {agent}" in self._changes.text(self._root / AGENTS[agent].settings[0].name)
        return False

    def _hooks(self) -> JsonSettings:
        file = self._agent.settings[0]
        return JsonSettings(template(file.template), self._name, file.dialect)

    def _settings(self, file: SettingsFile, script: str = ON_PATH) -> Part:
        if file.name.endswith(".toml"):
            return TomlServer(template(file.template), script)
        return JsonSettings(template(file.template), self._name, file.dialect, script)

    def _is_inside(self, name: str) -> bool:
        return Path(os.path.realpath(self._root / name)).is_relative_to(self._root)

    def _inside(self, name: str) -> Path:
        path = Path(os.path.realpath(self._root / name))
        if not self._is_inside(name):
            raise LongMemoError(
                f"{name} leads out of this project, to {path}, and `install` writes only inside it. "
                "Replace the link with a copy and try again."
            )
        return path

    def _can_stay_local(self, path: Path) -> bool:
        """Whether git can be kept from seeing it, without hiding a file that the user may mean to commit."""
        root, name = str(self._root), self._changes.name(path)
        holder = find_place(str(path.parent))
        if holder is None or holder.root != root or git(root, "--literal-pathspecs", "ls-files", "--", name):
            return False
        try:
            rule = git(root, "check-ignore", "-vz", "--stdin", feed=os.fsencode(name)).split("\0")[2]
        except GitError:  # No rule names it.
            return not path.exists() or path.name == "settings.local.json"
        return not rule.startswith("!")

    def _exclude(self, paths: list[Path]) -> None:
        # All worktrees share the file, so each has a block of its own.
        label = self._name + f" in {self._place.worktree}" * (self._place.worktree != ".")
        rules = "".join("/" + re.sub(r"[][*?\\]", r"\\\g<0>", self._changes.name(path)) + "\n" for path in paths)
        block = Block(f"# longmemo for {label}: begin", f"# longmemo for {label}: end", rules)
        edit = self._changes.add if paths else self._changes.remove
        edit(Path(self._place.common_dir, "info", "exclude"), block, "keep this machine's paths out of git")

    def _is_agents_file(self, name: str) -> bool:
        return os.path.realpath(self._root / name) == os.path.realpath(self._root / "AGENTS.md")

    def _reads_agents_file(self) -> bool:
        """Claude Code reads it unless it has a CLAUDE.md; Gemini CLI if its settings say so. Both can import it."""
        if self._name == "claude-code":
            own = [name for name in _CLAUDE_OWN if (self._root / name).is_file()]
            by_itself = not own and not any((folder / "CLAUDE.md").is_file() for folder in self._root.parents)
        else:
            own = ["GEMINI.md"]
            by_itself = '"AGENTS.md"' in self._changes.text(self._root / self._agent.settings[0].name)
        return by_itself or any(
            self._is_agents_file(name)
            or re.search(r"(?m)^@(?:\.\.?/)?AGENTS\.md", self._changes.text(self._root / name))
            for name in own
        )


def template(name: str) -> str:
    return shipped(name).read_text(encoding="utf-8")


def _names_a_path(settings: str) -> bool:
    return re.search(r"""[/\\]longmemo(?:\.exe)?['" ]""", settings) is not None


def _instructions() -> Block:
    return Block("<!-- longmemo: begin -->", "<!-- longmemo: end -->", template("instructions.md"))


def _skill() -> WholeFile:
    return WholeFile(template("SKILL.md"), "Written by `longmemo install`")
