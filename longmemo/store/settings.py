"""Reading a worktree's configuration, and deciding how far to trust it."""

import os
from contextlib import suppress

from longmemo.core.config import CONFIG_NAME, Config, Parsed, parse_config
from longmemo.core.decoding import decode
from longmemo.core.errors import LongMemoError
from longmemo.store import files
from longmemo.store.local import Local
from longmemo.store.place import Place


def config_path(place: Place) -> str:
    """A linked worktree without a file of its own follows the main one."""
    own = os.path.join(place.root or os.path.dirname(place.git_dir), CONFIG_NAME)
    main = place.main().root
    return own if main is None or os.path.exists(own) else os.path.join(main, CONFIG_NAME)


def load_config(place: Place) -> Parsed:
    """With errors, the settings are the last good ones: a typo must not switch off an opt-out or a secret pattern."""
    last_good = os.path.join(place.home, "config.last-good")
    try:
        text = decode(files.read_bytes(config_path(place)) or b"{}", CONFIG_NAME)
        parsed = parse_config(text)
    except (LongMemoError, OSError) as error:
        text, parsed = "", Parsed(Config(), (str(error),))
    before = files.read_text(last_good)
    if parsed.errors:
        return parsed._replace(config=parse_config(before).config) if before else parsed
    if text.strip() != before:
        with suppress(OSError):
            files.replace(last_good, text.encode())
    return parsed


def untrusted(config: Config, local: Local) -> dict[str, str]:
    """What the file asks for that this user has not approved. Anyone's clone can carry a hostile one."""
    asked = {} if config.model in ("auto", "off") else {"memorySearch.model": config.model}
    approved = local.get("trusted", {})
    return {key: value for key, value in asked.items() if approved.get(key) != value}


def trust(config: Config, local: Local) -> dict[str, str]:
    approved = untrusted(config, local)
    local.put("trusted", local.get("trusted", {}) | approved)
    return approved


def model_choice(place: Place, config: Config, local: Local) -> str:
    """The local model to use: auto, off, a hub name or an absolute folder."""
    if not config.vector:
        return "off"
    configured = "auto" if "memorySearch.model" in untrusted(config, local) else config.model
    chosen = os.environ.get("LONGMEMO_MODEL") or configured
    folder = os.path.join(os.path.dirname(config_path(place)), os.path.expanduser(chosen))
    is_path = chosen.startswith((".", "~")) or (chosen not in ("auto", "off") and os.path.isdir(folder))
    return os.path.normpath(folder) if is_path else chosen
