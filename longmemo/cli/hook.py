"""`longmemo hook`, for its help. The entry point runs a real hook before typer is loaded."""

from typing import Annotated

import typer

from longmemo.cli.completion import among
from longmemo.cli.options import AlwaysJson, Scope
from longmemo.hook.entry import AGENTS, run

Agent = Annotated[str, typer.Argument(help=f"{', '.join(AGENTS[:-1])} or {AGENTS[-1]}.", autocompletion=among(AGENTS))]


def hook(agent: Agent, scope: Scope = None, as_json: AlwaysJson = False) -> None:
    """Answer an agent's hook. `install` sets this up.

    It reads the payload on stdin, writes the agent's reply on stdout, and always exits 0.

    Example: longmemo hook claude-code < payload.json
    """
    run([agent, "--scope", scope] if scope else [agent])
