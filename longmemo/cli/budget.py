"""`longmemo budget`."""

from typing import Annotated, Any

import typer

from longmemo.api import LongMemo
from longmemo.cli.options import Json
from longmemo.cli.output import out, print_fields, print_json, say
from longmemo.store import ledger

app = typer.Typer()


@app.callback(invoke_without_command=True)
def budget(context: typer.Context, as_json: Json = False) -> None:
    """Show spending against the limits, and what was saved.

    Example: longmemo budget --json
    """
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
    projected, unsettled = _usd(found["projected_month_usd"]), _usd(found["unsettled_usd"])
    fields = {
        "Mode": found["mode"],
        "Today": f"{_usd(found['day_usd'])} of {_usd(found['daily_limit_usd'])}",
        "This month": f"{_usd(found['month_usd'])} of {_usd(found['monthly_limit_usd'])}",
        "Projected": f"{projected} by the month's end" if found["month_usd"] else "",
        "Unsettled": f"{unsettled}, for calls in flight or cut off" if found["unsettled_usd"] else "",
    }
    print_fields(fields)
    for column in ("day", "provider", "purpose"):
        rows = {f"  {row[column]}": f"{_usd(row['usd']):>10}  calls: {row['calls']:,}" for row in found[f"by_{column}"]}
        if rows:
            out(f"\nBy {column}")
            print_fields(rows)
    out("\nSaved this month")
    savings = {
        f"  {name}": f"{_usd(each['usd']):>10}  {each['unit']}: {each['count']:,}{'' if each['on'] else ' (off)'}"
        for name, each in found["savings"].items()
    }
    return print_fields(savings)


def _usd(amount: float) -> str:
    return ledger.dollars(ledger.nanos(amount))
