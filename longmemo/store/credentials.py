"""Noticing, without keeping a key, that the environment's keys have changed."""

import os

from longmemo.core.config import Config

# What the daemon reads from its environment to reach a service.
_VARIABLES = (
    *("OPENAI_API_KEY", "OPENAI_BASE_URL", "GEMINI_API_KEY", "VOYAGE_API_KEY", "MEM0_API_KEY"),
    *("LONGMEMO_API_KEY", "LONGMEMO_EXTRACTION_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_ENDPOINT_URL"),
)


def mark(variable: str) -> int:
    """Sixteen bits: enough to tell two keys apart, and too few to tell anything of one."""
    return int.from_bytes(os.fsencode(os.environ.get(variable, "").strip())) % 65_521


def marks() -> dict[str, int]:
    return {variable: mark(variable) for variable in _VARIABLES if os.environ.get(variable)}


def are_outdated(callers: dict[str, int], config: Config) -> bool:
    """Whether a caller has a key that this process needs and lacks. One who has none, as under Codex, is no news."""
    used = [config.provider, config.extraction_provider]
    prefixes = [name.partition("-")[0].upper() for name in used]
    prefixes += (["LONGMEMO", "OPENAI"] if "mem0" in used else []) + (["LONGMEMO"] if "custom" in used else [])
    if config.shared_vectors:
        prefixes.append("AWS")
    return any(name.startswith(tuple(prefixes)) and mark(name) != theirs for name, theirs in callers.items())
