"""How long jobs report on themselves."""

from collections.abc import Callable

# Called with a label, the amount done and the total (0 while unknown).
Progress = Callable[[str, int, int], None]


def silent(label: str, done: int, total: int) -> None:
    """Report to nobody."""
