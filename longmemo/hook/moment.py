"""The moments in an agent's work, in words that are the same for every agent."""

from typing import Any, Literal, NamedTuple, Protocol

Name = Literal[
    "session_start",
    "prompt",
    "before_edit",
    "before_store",  # One of our own tools that write is about to be called.
    "after_tool",
    "delegate",  # A subagent is about to be given a task; the next subagent_start is that one's.
    "subagent_start",
    "subagent_stop",
    "reply_end",
    "before_compaction",
    "session_end",
]


class Tool(NamedTuple):
    name: str = ""
    command: str | None = None
    edited: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    change: tuple[str, str] | None = None  # The text that an edit took out, and the text that it put in.
    failed: bool = False
    output: str = ""
    task: str | None = None  # What a call to our own memory_state set the task to.


class Moment(NamedTuple):
    name: Name
    session: str
    cwd: str
    turn: str = ""  # Names this firing, so that a second one is known.
    text: str = ""  # The prompt, the reply or the subagent's task.
    asked: str = ""  # In a chat, the message that `text` answers.
    subagent: str | None = None
    tool: Tool = Tool()
    scope: str | None = None  # Set in a chat, where each sender has a memory of their own.
    in_group: bool = False  # Others than the sender may read the reply.
    can_inject: bool = True
    makes_up: tuple[Name, ...] = ()  # The moments at which this agent cannot inject, made up for after a tool.


class Adapter(Protocol):
    """What each agent's module provides."""

    def read(self, payload: dict[str, Any]) -> Moment | None: ...

    def reply(self, payload: dict[str, Any], context: str, notice: str) -> dict[str, Any] | None: ...


def text_at(value: Any, *keys: str) -> str:
    """The string under these nested keys; empty where a payload has something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def tool_of(
    name: str, arguments: Any, *, edits: tuple[str, ...], reads: tuple[str, ...], shells: tuple[str, ...]
) -> Tool:
    """The agents name their tools differently, and the tools' arguments much the same."""
    path = next(filter(None, (text_at(arguments, key) for key in ("file_path", "notebook_path", "path"))), "")
    if name in shells:
        return Tool(name, command=text_at(arguments, "command") or None)
    if name in edits and path:
        change = text_at(arguments, "old_string"), text_at(arguments, "new_string")
        return Tool(name, edited=(path,), change=change if any(change) else None)
    if name in reads and path:
        return Tool(name, read=(path,))
    sets_task = name.endswith("memory_state") and isinstance(arguments, dict) and isinstance(arguments.get("task"), str)
    return Tool(name, task=arguments["task"] if sets_task else None)
