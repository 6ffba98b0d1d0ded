"""Where in a project each agent looks for its hooks, its MCP servers, its instructions and its skills."""

from dataclasses import dataclass

from longmemo.install.json_text import Dialect

_SHARED_SKILL = ".agents/skills/longmemo/SKILL.md"


@dataclass(frozen=True)
class SettingsFile:
    name: str
    template: str
    subject: str
    dialect: Dialect = "JSON"
    in_main_worktree: bool = False  # The agent reads it there, whichever worktree it runs in.


@dataclass(frozen=True)
class AgentLayout:
    program: str
    settings: tuple[SettingsFile, ...]  # The first holds the hooks.
    skill: str
    first_run: str
    own_instructions: str | None = None  # Where it finds our block when it does not read AGENTS.md.


LAYOUTS = {
    "claude-code": AgentLayout(
        "claude",
        (
            SettingsFile(".claude/settings.local.json", "claude-code/settings.json", "hooks"),
            SettingsFile(".mcp.json", "mcp.json", "MCP server"),
        ),
        ".claude/skills/longmemo/SKILL.md",
        "Start a new Claude Code session here, and trust the folder if it asks.",
        ".claude/rules/longmemo.md",
    ),
    "codex": AgentLayout(
        "codex",
        (
            SettingsFile(".codex/hooks.json", "codex/hooks.json", "hooks", in_main_worktree=True),
            SettingsFile(".codex/config.toml", "codex/config.toml", "MCP server"),
        ),
        _SHARED_SKILL,
        "Codex silently skips unapproved hooks: start it here, trust the folder, and approve them in /hooks.",
    ),
    "gemini-cli": AgentLayout(
        "gemini",
        (SettingsFile(".gemini/settings.json", "gemini-cli/settings.json", "hooks, MCP server", "JSON with comments"),),
        _SHARED_SKILL,
        "Start a new Gemini CLI session here, and trust the folder if it asks.",
        "GEMINI.md",
    ),
    "cursor": AgentLayout(
        "cursor",
        (
            SettingsFile(".cursor/hooks.json", "cursor/hooks.json", "hooks", "JSON with comments"),
            SettingsFile(".cursor/mcp.json", "mcp.json", "MCP server", "JSON with comments"),
        ),
        _SHARED_SKILL,
        "Open this folder in Cursor as a trusted workspace, and enable the longmemo server in its MCP settings.",
    ),
}
