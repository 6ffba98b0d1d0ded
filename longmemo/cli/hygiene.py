"""The hygiene command."""

from typing import Annotated, Any

import typer

from longmemo.api import LongMemo
from longmemo.cli.output import Json, out, print_json, say
from longmemo.core.memory import REPO_SCOPE, SHORT_ID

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
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    deep: Annotated[bool, typer.Option("--deep", help="Also export a backup.")] = False,
    scope: Annotated[str | None, typer.Option(help="Only this scope's memories. The default is every scope.")] = None,
    as_json: Json = False,
) -> None:
    """Merge duplicates, age what is unused, and compact the logs. It deletes no memory.

    Example: longmemo hygiene --dry-run
    """
    report = LongMemo.open().hygiene(steps, dry_run=dry_run, deep=deep, scope=scope)
    if as_json:
        return print_json(report)
    counts = {action: count for action, count in report["counts"].items() if count}
    out("\n".join(line for action in counts for line in _lines(report, action)) or "Nothing to do.")
    if report["backup"]:
        out(f"The backup is {report['backup']}")
    if dry_run and counts:
        say("This was a dry run: nothing was written.")
    elif counts.keys() & {"stale", "contradictory", "proposed"}:
        say("Keep or drop what was flagged with `longmemo review`.")
    return None


def _lines(report: dict[str, Any], action: str) -> list[str]:
    count, shown = report["counts"][action], [each for each in report["memories"] if each["action"] == action][:_SHOWN]
    rows = [
        f"  {each['id'][:SHORT_ID]}  {each['text']}" + f" [{each['scope']}]" * (each["scope"] != REPO_SCOPE)
        for each in shown
    ]
    return [f"{_LABELS[action]}: {count:,}", *rows, *[f"  and {count - len(shown):,} more"] * (0 < len(shown) < count)]
