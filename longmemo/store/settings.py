"""The settings in force. memory-config.json comes from anyone, so it may tighten them, but only approval loosens."""

import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from longmemo.core import files
from longmemo.core.config import CONFIG_NAME, SETTINGS, Config, Parsed, parse_config
from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode, locked, read_at_most
from longmemo.core.place import Place
from longmemo.store.local import Local, read_vital, vital_path, write_vital

_VITAL, _LAST_GOOD = "settings", "config.last-good"
_DEFAULTS = Config()
_PATIENCE = 2
# Each changes whole, or an address approved for one provider could be paired with another's key.
_GROUPS = (
    ("provider", "model", "api_base"),
    ("extraction_provider", "extraction_model", "extraction_api_base"),
    ("shared_vectors",),
)


class Settings(NamedTuple):
    config: Config  # In force.
    asked: Config
    errors: tuple[str, ...]
    warnings: tuple[str, ...]
    approvals: int

    @property
    def waiting(self) -> dict[str, Any]:
        """What the file asks for and does not get."""
        fields = _changed(self.config, self.asked)
        return {key: getattr(self.asked, setting.field) for key, setting in SETTINGS.items() if setting.field in fields}


class _Record(NamedTuple):
    """What all worktrees share."""

    bound: Config  # What was approved, and has been tightened since.
    seen: dict[str, Config]  # Each file's last good settings.
    harmless: list[str]  # Patterns that were found to spare ordinary text.
    approvals: int


def config_path(place: Place) -> str:
    """A linked worktree without a file of its own follows the main one."""
    own = os.path.join(place.root or os.path.dirname(place.git_dir), CONFIG_NAME)
    main = place.main().root
    return own if main is None or os.path.exists(own) else os.path.join(main, CONFIG_NAME)


def version(place: Place) -> object:
    """Changes whenever `load` might answer otherwise."""
    found = []
    for path in (config_path(place), vital_path(place.home, _VITAL)):
        with suppress(OSError):
            stat = os.stat(path)
            found.append((stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino))
    return found


def load(place: Place, local: Callable[[], Local]) -> Settings:
    """With errors, the file's last good settings are asked for: a typo must change nothing."""
    path = config_path(place)
    record = _recorded(place.home) or _first_record(place.home, local)
    before = record.seen.get(path)
    parsed = _parse(path, before or record.bound)
    if parsed is None:  # As on an old branch. That asks for nothing, and what it tightens lasts only meanwhile.
        last = _allowed(record, before, pays=before.pays) if before else record.bound
        config = _allowed(record._replace(bound=last), _DEFAULTS)
        return Settings(config, config, (), (), record.approvals)
    asked = before if parsed.errors and before else parsed.config
    if new := [each for each in asked.secret_patterns if asked != before and each not in record.harmless]:
        from longmemo.text.patterns import harmless

        new = harmless(new)

    def tightened(old: _Record) -> _Record:
        old = old._replace(harmless=[*old.harmless, *new])
        # Only what this file has changed, or a worktree on an old branch would undo every approval given elsewhere.
        fields = _changed(before, asked) if before else set(Config._fields)
        fields.update(*(group for group in _GROUPS if fields.intersection(group)))
        seen = {name: config for name, config in old.seen.items() if os.path.exists(name)} | {path: asked}
        return old._replace(bound=_taking(old.bound, _allowed(old, asked), fields), seen=seen)

    if asked != before:
        try:
            record = tightened(record) if parsed.errors else _update(place.home, record, tightened)
        except (OSError, LongMemoError):
            record = tightened(record)
    if place.root is None:  # The global store's file is the user's own.
        record = record._replace(bound=_taking(asked, record.bound, set().union(*_GROUPS)))
    return Settings(_allowed(record, asked, pays=asked.pays), asked, parsed.errors, parsed.warnings, record.approvals)


def approve(place: Place, shown: Settings) -> None:
    def loosened(old: _Record) -> _Record:
        fields = _changed(shown.config, shown.asked)
        fields.update(*(group for group in _GROUPS if fields.intersection(group)))
        fields.update(["logs_prompts"] if "prompt_days" in fields else [])
        return old._replace(bound=_taking(old.bound, shown.asked, fields), approvals=old.approvals + 1)

    _update(place.home, _Record(shown.config, {}, [], 0), loosened)


def notice(waiting: dict[str, Any]) -> str:
    named = ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)[:80]}" for key, value in waiting.items())
    return f"{CONFIG_NAME} asks for {named}. That waits until you approve it with `longmemo trust`."


def may_be_remote(local: Local) -> bool:
    """Whether a search might reach a provider. The daemon follows the main worktree's file, not the caller's."""
    record = _recorded(local.home)
    return record is None or record.bound.provider != "local"


def model_choice(place: Place, config: Config) -> str:
    """The local model to use: auto, off, a hub name or an absolute folder."""
    if not config.vector:
        return "off"
    configured = config.model if config.provider == "local" or config.model == "off" else "auto"
    chosen = os.environ.get("LONGMEMO_MODEL") or configured
    folder = os.path.join(os.path.dirname(config_path(place)), os.path.expanduser(chosen))
    is_path = chosen.startswith((".", "~")) or (chosen not in ("auto", "off") and os.path.isdir(folder))
    return os.path.normpath(folder) if is_path else chosen


def _allowed(record: _Record, asked: Config, *, pays: bool = True) -> Config:
    """As much of `asked` as stays within the bound."""
    bound = record.bound
    kept: dict[str, Any] = {"logs_prompts": bound.logs_prompts and asked.logs_prompts}
    for key, (field, waits, *_) in SETTINGS.items():
        old, new = getattr(bound, field), getattr(asked, field)
        if old == new or (key.startswith("costBudget.") and not pays):
            continue
        if waits == "patterns":
            kept[field] = (*old, *(each for each in new if each not in old and each in record.harmless))
        elif (
            waits == "changed"
            or (waits == "raised" and new > old)
            or (waits == "lowered" and new < old)
            or (waits == "sessions" and "sessions" in new and "sessions" not in old)
        ):
            kept[field] = old
    is_local = asked.provider == "local" and asked.model in ("off", "off" if bound.model == "off" else "auto")
    stays_in = (is_local, asked.extraction_provider == "off", not asked.shared_vectors)
    for group, is_inside in zip(_GROUPS, stays_in, strict=True):
        if not is_inside and any(getattr(bound, field) != getattr(asked, field) for field in group):
            kept |= {field: getattr(_DEFAULTS, field) for field in group}
    if "model" in kept and "off" in (bound.model, asked.model):
        kept["model"] = "off"
    return asked._replace(**kept)


def _changed(one: Config, other: Config) -> set[str]:
    fields = {field for field, a, b in zip(Config._fields, one, other, strict=True) if a != b}
    if set(one.secret_patterns) == set(other.secret_patterns):
        fields.discard("secret_patterns")
    return fields | {"prompt_days"} if "logs_prompts" in fields else fields


def _taking(config: Config, source: Config, fields: set[str]) -> Config:
    return config._replace(**{field: getattr(source, field) for field in fields})


def _parse(path: str, before: Config) -> Parsed | None:
    try:
        with open(path, "rb") as file:
            text = decode(read_at_most(file, CONFIG_NAME, 1), CONFIG_NAME)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except (LongMemoError, OSError) as error:
        return Parsed(_DEFAULTS, (str(error),))
    if not text.strip() and before != _DEFAULTS:  # A save that was cut off.
        return Parsed(_DEFAULTS, (f"{CONFIG_NAME} is empty. Put its settings back, or write {{}} for the defaults.",))
    return parse_config(text)


def _recorded(home: str) -> _Record | None:
    def config(values: dict[str, Any]) -> Config:
        known: dict[str, Any] = {field: values[field] for field in values.keys() & Config._fields}
        known.update({field: tuple(value) for field, value in known.items() if isinstance(value, list)})
        return Config(**known)

    if not (found := read_vital(home, _VITAL)):
        return None
    seen = {path: config(values) for path, values in found["seen"].items()}
    return _Record(config(found["bound"]), seen, found["harmless"], found["approvals"])


def _first_record(home: str, local: Callable[[], Local]) -> _Record:
    """A store that has been used without one keeps its last protections, and the approvals that local.db holds."""
    record = _Record(_DEFAULTS, {}, [], 0)
    if not (text := files.read_text(os.path.join(home, _LAST_GOOD))):
        return record
    with suppress(sqlite3.Error, OSError, LongMemoError):
        record = record._replace(bound=parse_config(json.dumps(local().get("trusted", {}))).config)
    last = parse_config(text).config
    bound = _taking(_allowed(record, last), last, {"prompt_days", "secret_patterns"})
    return record._replace(bound=_taking(bound, record.bound, set() if last.model == "off" else set().union(*_GROUPS)))


def _update(home: str, first: _Record, change: Callable[[_Record], _Record]) -> _Record:
    with locked(os.path.join(home, "settings.lock"), _PATIENCE):
        record = change(_recorded(home) or first)
        seen = {path: config._asdict() for path, config in record.seen.items()}
        write_vital(home, _VITAL, record._asdict() | {"bound": record.bound._asdict(), "seen": seen})
        # The protections' second copy, for `_first_record`.
        last = {key: getattr(record.bound, setting.field) for key, setting in SETTINGS.items()}
        files.replace(os.path.join(home, _LAST_GOOD), json.dumps(last).encode())
    return record
