"""Commands that keep a context within its window."""

import typer

snapshots = typer.Typer()
records = typer.Typer()


def compress() -> None:
    """To come."""


def heartbeat() -> None:
    """To come."""
