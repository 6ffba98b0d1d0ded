"""The session commands."""

import typer

app = typer.Typer()
