"""`hygiene`: a whole run, over this store and the global one beside it, and its report."""

import logging
import os
from collections import Counter
from functools import partial
from typing import Any

from longmemo.backup.routine import keep_backup
from longmemo.core.errors import UnavailableError, UsageError
from longmemo.core.files import locked
from longmemo.core.memory import GLOBAL_SCOPE, checked_scope, one_of
from longmemo.hygiene.steps import STEPS, WEEKLY, run_steps
from longmemo.hygiene.sweep import Sweep
from longmemo.jobs.rounds import update_views
from longmemo.sessions.expiry import compact_logs, expire_logs
from longmemo.store import daemon_link, journal_copy, snapshots
from longmemo.store.local import Local
from longmemo.store.store import Store
from longmemo.vectors import table
from longmemo.views.layout import Layout

_log = logging.getLogger("longmemo")
_BACKUP = "hygiene backup"
_WHOLE_STORE = {"vectors", "backup"}
# What a report counts, and what a person is told it is.
COUNTS = {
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


def hygiene(
    store: Store, asked: list[str] | None, *, dry_run: bool = False, deep: bool = False, scope: str | None = None
) -> dict[str, Any]:
    steps = _chosen(asked, deep, scope)
    scope = None if scope is None else checked_scope(scope)
    stores = [store] if scope != GLOBAL_SCOPE or store.scope == GLOBAL_SCOPE else []
    if scope in (None, GLOBAL_SCOPE) and (beside := store.beside()) and beside.writable:
        stores.append(beside)
    counts: Counter[str] = Counter()
    listed = []
    for each in stores:
        chores = partial(_chores, steps, scope)
        sweep = run_steps(each, steps, scope=scope, dry_run=dry_run, chores=chores)
        if not dry_run and (sweep.listed or sweep.counts["months"] or sweep.counts["log_summaries"]):
            update_views(each, everything=bool(sweep.counts["months"]))
            daemon_link.ask(each.place, {"do": "upkeep"}, timeout=1)
        if not dry_run:
            journal_copy.keep_up(each)
        counts += sweep.counts
        listed += sweep.listed
    backup = store.local.get(_BACKUP, {}).get("path") if "backup" in steps and not dry_run else None
    report = {"dry_run": dry_run, "steps": list(steps), "counts": {name: counts[name] for name in COUNTS}}
    return report | {"memories": listed, "backup": backup}


def _chosen(asked: list[str] | None, deep: bool, scope: str | None) -> tuple[str, ...]:
    named = {one_of("step", name, STEPS) for name in asked or ()} | ({"backup"} if deep else set())
    if scope is not None and (whole := named & _WHOLE_STORE):
        raise UsageError(f"The step {min(whole)} covers the whole store. Leave out the scope.")
    usual = [step for step in WEEKLY if scope is None or step not in _WHOLE_STORE]
    return tuple(step for step in STEPS if step in named or (not asked and step in usual))


class _Rehearsal(Store):
    """A store whose logs are a dry run's copy, so that what compaction would take is not also counted as expired."""

    def __init__(self, sweep: Sweep) -> None:
        super().__init__(sweep.store.place)
        self._copy = Local(sweep.local)

    @property
    def local(self) -> Local:
        return self._copy


def _chores(steps: tuple[str, ...], scope: str | None, sweep: Sweep) -> None:
    store, counts = sweep.store, sweep.counts
    logs = _Rehearsal(sweep) if sweep.dry_run else store
    if "compact" in steps:
        done = compact_logs(logs, scope=scope)
        counts.update(log_summaries=done["summaries"], operations_compacted=done["operations"])
    if "expire" in steps:
        counts.update({f"{name}_expired": count for name, count in expire_logs(logs, scope=scope).items()})
        counts["snapshots_expired"] += snapshots.expire(logs) if scope is None else 0
    if "vectors" in steps:
        try:
            counts["vector_tables"] += _compact_vectors(store, sweep.dry_run)
        except UnavailableError as error:  # Vectors can be made again, so they must not cost the backup.
            _log.warning("The vectors were not compacted. %s", error)
    if "backup" in steps:
        counts["backups"] += _back_up(sweep)


def _compact_vectors(store: Store, dry_run: bool) -> bool:
    """True if the table has been written to since it was last compacted."""
    path = Layout(store.place).vectors
    if not table.is_untidy(path):
        return False
    if not dry_run:
        with locked(store.path("vectors.lock"), 3600):
            table.stored_table(path).optimize(now_due=True)
    return True


def _back_up(sweep: Sweep) -> bool:
    """True unless the last backup has it all."""
    store = sweep.store
    last, end = store.local.get(_BACKUP, {}), list(store.journal.end())
    if last.get("position") == end and os.path.exists(last["path"]) and not sweep.listed:
        return False
    if not sweep.dry_run:
        store.local.put(_BACKUP, {"path": keep_backup(store), "position": end})
    return True
