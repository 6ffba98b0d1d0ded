"""`longmemo budget`."""

from typing import Annotated, Any

import typer

from longmemo.api import LongMemo
from longmemo.cli.output import Json, print_fields, print_json, say

app = typer.Typer()


@app.callback(invoke_without_command=True)
def budget(context: typer.Context, as_json: Json = False) -> None:
    """Show spending against the daily and monthly limits."""
    context.obj = as_json
    if context.invoked_subcommand is None:
        _print(LongMemo.open().budget(), as_json)


@app.command()
def record(
    context: typer.Context,
    usd: Annotated[float, typer.Option(help="The amount in US dollars.")],
    purpose: Annotated[str, typer.Option(help="What it was for.")] = "recorded by hand",
    as_json: Json = False,
) -> None:
    """Enter money spent elsewhere, so that it counts against the limits.

    Example: longmemo budget record --usd 1.25
    """
    _print(LongMemo.open().record_spending(usd, purpose=purpose), as_json or context.obj)


def _print(found: dict[str, Any], as_json: bool) -> None:
    if found["message"]:
        say(found["message"])
    if as_json:
        return print_json(found)
    return print_fields(
        {
            "Mode": found["mode"],
            "Today": f"${found['day_usd']:.2f} of ${found['daily_limit_usd']:.2f}",
            "This month": f"${found['month_usd']:.2f} of ${found['monthly_limit_usd']:.2f}",
        }
    )
