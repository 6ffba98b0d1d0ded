"""Who is acting: the owner or a model, and in which turn of a conversation."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

# Editors also set these in the terminals that people type in. The agents that set them give a command no terminal.
_ALSO_IN_EDITORS = ("CLAUDECODE", "OPENCODE")
_ONLY_FOR_AGENTS = (
    *("CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "CURSOR_AGENT"),
    *("COPILOT_CLI", "OPENCLAW_SHELL", "AI_AGENT"),
)
_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
AGENT_VARIABLES = (*_ALSO_IN_EDITORS, *_ONLY_FOR_AGENTS, *_SESSION_VARIABLES)


class Actor(NamedTuple):
    is_model: bool = False
    session: str | None = None
    turn: str | None = None  # Every event that it writes bears this, so that the turn can be taken back.
    in_shell: bool = False
    proposes: bool = False  # What is being written is the model's own word, and not upkeep that its call set off.


_OWNER = Actor()
_current = ContextVar("actor", default=_OWNER)


def actor() -> Actor:
    return _current.get()


@contextmanager
def acting(who: Actor) -> Iterator[None]:
    token = _current.set(who)
    try:
        yield
    finally:
        _current.reset(token)


def as_model() -> AbstractContextManager[None]:
    return acting(actor()._replace(is_model=True))


def agent_variable() -> str | None:
    """The variable which shows that an agent ran this command, if one did."""
    names = _ONLY_FOR_AGENTS if os.isatty(0) and os.isatty(2) else _ONLY_FOR_AGENTS + _ALSO_IN_EDITORS
    # OpenClaw's "tui-local" is a command that its user typed after "!".
    return next((name for name in names if os.environ.get(name, "") not in ("", "0", "tui-local")), None)


def session_in_shell() -> str | None:
    return next(filter(None, map(os.environ.get, _SESSION_VARIABLES)), None)
