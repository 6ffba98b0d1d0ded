"""The hygiene command."""

from typing import Annotated, Any

import typer

from longmemo.api import LongMemo
from longmemo.cli.options import DryRun, Json, scope_option
from longmemo.cli.output import out, print_json, print_table, say, short_id
from longmemo.core.memory import REPO_SCOPE

_LABELS = {
    "duplicates": "Duplicates merged",
    "lessons_merged": "Related lessons merged",
    "raised": "Recurring lessons raised",
    "stale": "Lessons flagged as stale",
    "contradictory": "Lessons flagged as contradictory",
    "promoted": "Promoted",
    "unpromoted": "No longer promoted",
    "revived": "Revived",
    "demoted": "Demoted",
    "archived": "Archived",
    "proposed": "Proposed for deletion",
    "months": "Months summarized",
    "expired": "Past their TTL",
    "log_summaries": "Old logs summarized",
    "operations_compacted": "Operations compacted",
    "prompts_expired": "Prompts expired",
    "operations_expired": "Operations expired",
    "sessions_expired": "Sessions expired",
    "snapshots_expired": "Snapshots expired",
    "vector_tables": "Vector tables compacted",
    "backups": "Backups exported",
}
_SHOWN = 5
_STEPS = "Only these: deduplicate, reflect, promote, age, propose, distil, compact, expire, vectors, backup."


def hygiene(
    steps: Annotated[list[str] | None, typer.Argument(help=_STEPS, show_default=False)] = None,
    dry_run: DryRun = False,
    deep: Annotated[bool, typer.Option("--deep", help="Also export a backup.")] = False,
    scope: Annotated[str | None, scope_option("Only this scope's memories. The default is every scope.")] = None,
    as_json: Json = False,
) -> None:
    """Merge duplicates, age what is unused, and compact the logs.

    It deletes no memory.

    Example: longmemo hygiene --dry-run
    """
    report = LongMemo.open().hygiene(steps, dry_run=dry_run, deep=deep, scope=scope)
    if as_json:
        return print_json(report)
    counts = {action: count for action, count in report["counts"].items() if count}
    for action in counts:
        _print_action(report, action)
    if not counts:
        out("Nothing to do.")
    if report["backup"]:
        out(f"The backup is {report['backup']}")
    if dry_run and counts:
        say("This was a dry run: nothing was written.")
    elif counts.keys() & {"stale", "contradictory", "proposed"}:
        say("Keep or drop what was flagged with `longmemo review`.")
    return None


def _print_action(report: dict[str, Any], action: str) -> None:
    count, shown = report["counts"][action], [each for each in report["memories"] if each["action"] == action][:_SHOWN]
    rows = [
        (short_id(each["id"]), each["text"] + f" [{each['scope']}]" * (each["scope"] != REPO_SCOPE)) for each in shown
    ]
    out(f"{_LABELS[action]}: {count:,}")
    print_table(rows, indent="  ")
    if 0 < len(shown) < count:
        out(f"  and {count - len(shown):,} more")
