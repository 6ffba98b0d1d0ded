"""Tiers: what keeps coming up is promoted, and what nobody uses is demoted, archived and put up for deletion."""

from collections import defaultdict
from datetime import datetime, timedelta

from longmemo.core import times
from longmemo.hygiene.sweep import Change, Sweep
from longmemo.store import concerns, memories
from longmemo.store.concerns import Concern
from longmemo.store.memories import Row
from longmemo.write.remember import shelve

DEMOTE_DAYS, ARCHIVE_DAYS, PROPOSE_DAYS = 30, 90, 180
_TRIFLING = 0.3
_OFTEN, _WITHIN = 3, timedelta(days=7)
_LATELY = timedelta(days=14)  # The week in which it came up may straddle two runs.
# These apply without being looked for, so disuse says nothing about them.
_STANDING = ("decision", "constraint", "preference", "profile")


def promote(sweep: Sweep, scope: str) -> None:
    # An agent's own conclusions are mostly chatter.
    rows = [row for row in sweep.rows(scope, name=None) if row.confirmed or row.kind != "episode"]
    past, lately, now = sweep.activity(row.id for row in rows), times.ago(_LATELY), times.ago(timedelta(-1))
    # An episode that recurs is a new memory each time, so its tellings are counted together.
    since = times.ago(_LATELY + _WITHIN)
    wordings = {row.id: row.wording for row in rows if row.kind == "episode" and row.at >= since}
    subjects: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.id in wordings or past.last(row.id, row.at) >= lately:
            subjects[wordings.get(row.id, row.id)].append(row)
    changes = []
    for group in subjects.values():
        occasions = sorted(time for row in group for time in past.occasions(row.id, row.at) if time <= now)
        spans = zip(occasions, occasions[_OFTEN - 1 :], strict=False)
        is_frequent = any(
            last >= lately and datetime.fromisoformat(last) - datetime.fromisoformat(first) <= _WITHIN
            for first, last in spans
        )
        if is_frequent and all(row.tier != "promoted" for row in group):
            changes.append(_move(sweep, max(group, key=lambda row: row.at).seq, "promoted", "promoted"))
    sweep.apply(changes)


def age(sweep: Sweep, scope: str) -> None:
    rows = sweep.rows(scope)
    past, changes = sweep.activity(row.id for row in rows), []
    demote_before, archive_before = sweep.ago(DEMOTE_DAYS), sweep.ago(ARCHIVE_DAYS)
    for row in rows:
        last = past.last(row.id, row.arrived)
        if last > demote_before:
            if row.tier in ("demoted", "archived") and last > past.shelved(row.id):
                changes.append(_move(sweep, row.seq, "active", "revived"))
        elif not ages(sweep, row):
            if row.tier == "promoted":
                changes.append(_move(sweep, row.seq, "active", "unpromoted"))
        elif row.tier not in (tier := "archived" if last <= archive_before else "demoted", "archived"):
            changes.append(_move(sweep, row.seq, tier, tier))
    sweep.apply(changes)


def propose(sweep: Sweep, scope: str) -> None:
    rows = [row for row in sweep.rows(scope, less_important_than=_TRIFLING) if ages(sweep, row)]
    past, before = sweep.activity(row.id for row in rows), sweep.ago(PROPOSE_DAYS)
    unused = {row.id: row.seq for row in rows if past.last(row.id, row.arrived) <= before}
    new = concerns.replace(sweep.db, sweep.local, scope, ("unused",), (Concern(id, "unused") for id in unused))
    sweep.report("proposed", (memory for _, memory in sweep.load([unused[concern.memory] for concern in new])))


def expire(sweep: Sweep, scope: str) -> None:
    """What has outlived its TTL is in no result already. Archiving it frees its vector."""
    sweep.begin_reading()
    expired = memories.seqs(sweep.db, scope=scope, expired_by=sweep.ago(0), hidden=False, archived=False)
    sweep.apply([_move(sweep, seq, "archived", "expired") for seq in expired])


def ages(sweep: Sweep, row: Row) -> bool:
    is_standing = row.kind in _STANDING and row.field("status") not in ("rejected", "deprecated")
    is_ahead = row.due is not None and row.due >= times.local_day(sweep.ago(0)).isoformat()
    return not (is_standing or is_ahead or row.name or sweep.is_teammates(row))


def _move(sweep: Sweep, seq: int, tier: str, action: str) -> Change:
    return Change(action, [seq], lambda found: [shelve(sweep.store, found[0], tier)])
