"""One model of a conversation, whichever client or API it came from."""

from typing import Any, Literal, NamedTuple

Role = Literal["system", "user", "assistant", "tool"]
# OpenAI's Chat Completions and Responses, Anthropic's Messages, and Gemini's contents.
Api = Literal["openai", "responses", "anthropic", "gemini"]
Wire = dict[str, Any]


class Call(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]  # Free text, such as a patch, is under "input".


class Result(NamedTuple):
    call: str
    text: str
    failed: bool | None = None  # None where the transcript does not say.
    tool: str = ""  # Gemini may give a result an id that its call lacks, and then pairs them by this name.
    inner: tuple[tuple[Call, "Result"], ...] = ()  # What a script that calls tools did.


class Message(NamedTuple):
    role: Role  # "tool" when it holds results and no words.
    text: str
    wire: Wire  # As its API takes it.
    calls: tuple[Call, ...] = ()
    results: tuple[Result, ...] = ()
    at: str | None = None  # a stamp
    session: str | None = None
    cwd: str | None = None
    line: int = 0
    synthetic: bool = False  # A client or a parent agent wrote it in the user's name.
    compacted: bool = False  # The client has since replaced it with a summary of its own.


class Transcript(NamedTuple):
    format: str  # claude-code, codex, gemini-cli, or the API of a plain message list
    api: Api
    messages: list[Message]
    problems: tuple[str, ...] = ()  # each "FILE:LINE: what is wrong"
    request: Wire | None = None  # The request body around a message list, if there was one.
    as_lines: bool = False  # A message list saved as JSON Lines.
    used: int | None = None  # The tokens in context at the last model call, by the client's own account.
    window: int | None = None
    project_hash: str | None = None  # Gemini CLI names no folder, only the SHA-256 of the one that it started in.

    @property
    def context(self) -> list[Message]:
        """What the model still sees."""
        return [message for message in self.messages if not message.compacted]
