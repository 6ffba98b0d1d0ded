"""Finding the files that ship with LongMemo: templates, scripts and the plugin."""

from pathlib import Path


def shipped(name: str) -> Path:
    """`name` under hooks/, which is inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "hooks"
    return (in_wheel if in_wheel.is_dir() else package.parent / "hooks") / name
