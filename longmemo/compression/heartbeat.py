"""Measuring a transcript, or the memory files, against the context window."""

import os
import sqlite3
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from longmemo.compression import sources
from longmemo.compression.shapes import IMAGE_TOKENS, Count, dumped, images_in
from longmemo.compression.snapshot_messages import keepable
from longmemo.compression.sources import Source, log
from longmemo.core.errors import LongMemoError, UsageError
from longmemo.core.files import decode
from longmemo.core.memory import REPO_SCOPE
from longmemo.providers import tokens
from longmemo.store import memories, snapshots
from longmemo.store.erased import Erased
from longmemo.store.generations import STATE_FILE, SUMMARY_FILE
from longmemo.store.state import state_of
from longmemo.store.store import Store
from longmemo.text.redact import safe_excerpt, safe_text
from longmemo.transcripts.model import Message, Transcript
from longmemo.transcripts.reader import list_key
from longmemo.views.layout import Layout

_LEVELS = ((85, "critical"), (70, "warning"), (0, "safe"))
_WINDOW, _LONG_WINDOW = 200_000, 1_000_000
_PER_MESSAGE = 4
_UNREAD_FOLDERS = ("archive", "legacy", "vectors")
_MEMORY_FILES = "memory files"
_STATE_ITEMS = 20


def heartbeat(store: Store, scope: str, source: Source | None, window: int | None) -> dict[str, Any]:
    if window is not None and window < 1:
        raise UsageError(f"A window of {window} tokens holds nothing. Give the model's, such as --window 200000.")
    count, patterns = tokens.counter(), store.config.secret_patterns
    transcript = None if source is None else sources.transcript_of(source)
    texts = {} if transcript else _memory_files(store, scope)
    used = _in_context(transcript, count) if transcript else sum(map(count, texts.values()))
    window = window or (_window_of(transcript) if transcript else _WINDOW)
    level = next(name for percent, name in _LEVELS if used * 100 >= window * percent)
    path = None if source is None else sources.path_of(source)
    name = safe_text(os.path.abspath(path), patterns) if path else "messages" if transcript else _MEMORY_FILES

    def take() -> dict[str, Any]:
        state = _state(store, scope)
        room = snapshots.MAX_BYTES - len(dumped(state).encode()) - 1000
        if not transcript:
            content: dict[str, Any] = {"files": _within(texts, patterns, room)}
        else:
            content = {"api": transcript.api, "messages": keepable(transcript, patterns, room)}
        session = transcript.messages[-1].session if transcript and transcript.messages else None
        session = session and safe_text(session, patterns)[:200]
        return snapshots.save(
            store, scope, name, session, level, used, _unpurged(Erased(store), scope, content) | {"state": state}
        )

    return {
        "level": level,
        "tokens": used,
        "window": window,
        "percent": used * 1000 // window / 10,
        "exact": tokens.why_estimated() is None,
        "source": name,
        "snapshot": None if level == "safe" else _if_allowed(store, take),
        "problems": list(transcript.problems) if transcript else [],
    }


def _unpurged(erased: Erased, scope: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unpurged(erased, scope, each) for key, each in value.items()}
    if isinstance(value, list):
        return [_unpurged(erased, scope, each) for each in value]
    return erased.without(scope, value) if isinstance(value, str) else value


def _if_allowed(store: Store, take: Callable[[], dict[str, Any]]) -> dict[str, Any] | None:
    if store.local.get("paused"):
        log.warning("No snapshot was taken: recording is paused. `longmemo resume` ends the pause.")
    elif not store.config.logs_prompts:
        log.warning("No snapshot was taken: retention.promptDays is 0, so no conversation is kept.")
    else:
        try:
            return take()
        except sqlite3.OperationalError as error:
            log.warning("No snapshot was taken: %s. Check the store's space and permissions.", error)
    return None


def _in_context(transcript: Transcript, count: Count) -> int:
    """A client's own figure also has the system prompt and tools, which its transcript leaves out."""

    def size(message: Message) -> int:
        texts = [message.text, *(result.text for result in message.results)]
        texts += [call.name + dumped(call.arguments) for call in message.calls]
        return _PER_MESSAGE + sum(map(count, texts)) + IMAGE_TOKENS * images_in(message)

    request = transcript.request or {}
    around = {key: value for key, value in request.items() if key != list_key(request)}
    counted = sum(map(size, transcript.context)) + (count(dumped(around)) if around else 0)
    if not transcript.used:
        return counted
    unsent = takewhile(lambda message: message.role != "assistant", reversed(transcript.context))
    return max(counted, transcript.used + sum(map(size, unsent)))


def _window_of(transcript: Transcript) -> int:
    is_long = transcript.api == "gemini" or (transcript.used or 0) > _WINDOW
    return transcript.window or (_LONG_WINDOW if is_long else _WINDOW)


def _memory_files(store: Store, scope: str) -> dict[str, str]:
    """The summaries first, then the newest. Other scopes have no files, so their memories stand in."""
    root = store.place.root
    if scope != REPO_SCOPE or root is None:
        return {"memories.md": "\n".join(f"- {one.text}" for one in memories.select(store.db, store.applying(scope)))}
    layout, main = Layout(store.place), store.place.main().root or root
    folder = Path(main, layout.folder)
    below = [path for path in folder.rglob("*.md") if path.relative_to(folder).parts[0] not in _UNREAD_FOLDERS]
    found = {}
    for base, paths in (
        (root, [Path(root, STATE_FILE), Path(layout.view(root, STATE_FILE))]),
        (main, [Path(main, SUMMARY_FILE), Path(layout.view(main, SUMMARY_FILE)), *sorted(below, reverse=True)]),
    ):
        for path in paths:
            name = path.relative_to(base).as_posix()
            try:
                if path.is_file() and not path.is_symlink():
                    found[name] = decode(path.read_bytes(), name)
            except (LongMemoError, OSError) as error:
                log.warning("Skipped: %s", error)
    return found


def _within(texts: dict[str, str], patterns: tuple[str, ...], room: int) -> dict[str, str]:
    kept: dict[str, str] = {}
    for name, text in texts.items():
        entry = {safe_text(name, patterns): safe_excerpt(text, patterns, snapshots.MAX_BYTES // 8)}
        if (size := len(dumped(entry).encode())) <= room:
            kept |= entry
            room -= size
    return kept


def _state(store: Store, scope: str) -> dict[str, Any]:
    state = state_of(store, scope)
    task = state.task()
    return {
        "task": task and task[:2000],
        "todos": [item.text[:2000] for item in state.todos[-_STATE_ITEMS:]],
        "blockers": [item.text[:2000] for item in state.blockers[-_STATE_ITEMS:]],
    }
