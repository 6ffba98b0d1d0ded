"""The levels by which a chat bot lists what it knows of a user."""

LEVELS = {"l0": ("episode", "fact"), "l1": ("profile",), "l2": ("preference",)}


def level_of(kind: str) -> str | None:
    return next((level for level, kinds in LEVELS.items() if kind in kinds), None)
