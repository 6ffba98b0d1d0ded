"""Reading a worktree's configuration, and deciding how far to trust it."""

import os
from contextlib import suppress
from typing import Any

from longmemo.core.config import CONFIG_NAME, SETTINGS, Config, Parsed, parse_config
from longmemo.core.decoding import decode
from longmemo.core.errors import LongMemoError
from longmemo.store import files
from longmemo.store.bounded import read_at_most
from longmemo.store.local import Local
from longmemo.store.place import Place

# A group is approved whole, or an address approved for one provider could be paired with another's key.
_EMBEDDING = ("memorySearch.provider", "memorySearch.model", "memorySearch.apiBase")
_EXTRACTION = ("extraction.provider", "extraction.model", "extraction.apiBase")
_SHARING = ("memorySearch.sharedVectors",)
_PRICES = ("costBudget.prices",)
_LIMITS = ("costBudget.dailyLimitUsd", "costBudget.monthlyLimitUsd")


def config_path(place: Place) -> str:
    """A linked worktree without a file of its own follows the main one."""
    own = os.path.join(place.root or os.path.dirname(place.git_dir), CONFIG_NAME)
    main = place.main().root
    return own if main is None or os.path.exists(own) else os.path.join(main, CONFIG_NAME)


def load_config(place: Place) -> Parsed:
    """With errors, the settings are the last good ones: a typo must not switch off an opt-out or a secret pattern."""
    last_good = os.path.join(place.home, "config.last-good")
    try:
        text = "{}"
        with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError), open(config_path(place), "rb") as file:
            text = decode(read_at_most(file, CONFIG_NAME, 1), CONFIG_NAME)
        parsed = parse_config(text)
    except (LongMemoError, OSError) as error:
        text, parsed = "", Parsed(Config(), (str(error),))
    before = files.read_text(last_good)
    if not text.strip() and not parsed.errors and parse_config(before).config != Config():  # A save that was cut off.
        parsed = Parsed(Config(), (f"{CONFIG_NAME} is empty. Put its settings back, or write {{}} for the defaults.",))
    if parsed.errors:
        return parsed._replace(config=parse_config(before).config) if before else parsed
    if text.strip() != before:
        with suppress(OSError):
            files.replace(last_good, text.encode())
    return parsed


def untrusted(config: Config, local: Local) -> dict[str, Any]:
    """What the file asks for that this user has not approved. Anyone's clone can carry a hostile one."""
    return {
        key: value
        for group in _unapproved(config, local)
        for key, value in _values(config, group).items()
        if value != SETTINGS[key].default or group == _PRICES
    }


def trusted(config: Config, local: Local) -> Config:
    """The settings that may take effect. Whatever reaches outside the repository, or spends, reads these."""
    changes: dict[str, Any] = {}
    for group in _unapproved(config, local):
        for key in group:
            default = SETTINGS[key].default
            before = local.get("trusted", {}).get(key, default)
            allowed = max(before, default) if key in _LIMITS else before if group == _PRICES else default
            changes[SETTINGS[key].field] = allowed
    if "model" in changes and config.model == "off":
        del changes["model"]
    return config._replace(**changes)


def trust(config: Config, local: Local) -> dict[str, Any]:
    approved = untrusted(config, local)
    whole = {key: value for group in _unapproved(config, local) for key, value in _values(config, group).items()}
    local.put("trusted", local.get("trusted", {}) | whole)
    return approved


def may_be_remote(local: Local) -> bool:
    """Whether a search might reach a provider. The daemon follows the main worktree's file, not the caller's."""
    return bool(local.get("trusted", {}).get("memorySearch.provider", "local") != "local")


def _unapproved(config: Config, local: Local) -> list[tuple[str, ...]]:
    is_remote, extracts = config.provider != "local", config.extraction_provider != "off"
    asked: list[tuple[str, ...]] = [_EMBEDDING] * (is_remote or config.model not in ("auto", "off"))
    asked += [_EXTRACTION] * extracts
    asked += [_SHARING] * bool(config.shared_vectors)
    if is_remote or extracts:  # With nothing to pay for, a limit only decides when writes are held.
        asked += [_PRICES, *((key,) for key in _LIMITS)]
    approved = local.get("trusted", {}) if asked else {}

    def is_approved(key: str, value: Any) -> bool:
        default = SETTINGS[key].default
        before = approved.get(key, default)
        return bool(value <= max(before, default) if key in _LIMITS else value == before)

    return [group for group in asked if not all(is_approved(*item) for item in _values(config, group).items())]


def _values(config: Config, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: getattr(config, SETTINGS[key].field) for key in keys}


def model_choice(place: Place, config: Config, local: Local) -> str:
    """The local model to use: auto, off, a hub name or an absolute folder."""
    if not config.vector:
        return "off"
    config = trusted(config, local)
    configured = config.model if config.provider == "local" or config.model == "off" else "auto"
    chosen = os.environ.get("LONGMEMO_MODEL") or configured
    folder = os.path.join(os.path.dirname(config_path(place)), os.path.expanduser(chosen))
    is_path = chosen.startswith((".", "~")) or (chosen not in ("auto", "off") and os.path.isdir(folder))
    return os.path.normpath(folder) if is_path else chosen
