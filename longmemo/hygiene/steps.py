"""The steps of hygiene, in their order. Those on memories need the standard library alone."""

from collections.abc import Callable

from longmemo.core.errors import LongMemoError, ReadOnlyError
from longmemo.core.files import locked
from longmemo.hygiene import digests, due, duplicates, lessons, tiers
from longmemo.hygiene.sweep import Sweep
from longmemo.store import memories
from longmemo.store.store import Store

_ON_MEMORIES: dict[str, Callable[[Sweep, str], None]] = {
    "deduplicate": duplicates.deduplicate,
    "reflect": lessons.reflect,
    "promote": tiers.promote,
    "age": tiers.age,
    "propose": tiers.propose,
    "distil": digests.distil,
    "expire": tiers.expire,
}
WEEKLY = ("deduplicate", "reflect", "promote", "age", "propose", "distil", "compact", "expire", "vectors")
STEPS = (*WEEKLY, "backup")
_PATIENCE = 1800  # A second run waits for the first, and then finds nothing to do.


def run_steps(
    store: Store,
    steps: tuple[str, ...],
    *,
    scope: str | None = None,
    dry_run: bool = False,
    chores: Callable[[Sweep], None] = lambda _: None,
) -> Sweep:
    """A scope of None stands for all. `chores` are the steps on logs and files."""
    if dry_run:
        return _run(Sweep(store, dry_run=True), steps, scope, chores)
    if not store.writable:
        raise LongMemoError(f"{store.place.home} is read-only here. Run `longmemo hygiene` outside the sandbox.")
    with locked(store.path("hygiene.lock"), store.patience if store.in_a_hurry else _PATIENCE):
        sweep = _run(Sweep(store, dry_run=False), steps, scope, chores)
        passes = {"reflect": ("reflect",), "weekly": WEEKLY, "deep": STEPS}
        if scope is None:
            due.note_runs(store, [name for name, needed in passes.items() if set(needed) <= set(steps)])
    return sweep


def _run(sweep: Sweep, steps: tuple[str, ...], scope: str | None, chores: Callable[[Sweep], None]) -> Sweep:
    on_memories, budget = [step for name, step in _ON_MEMORIES.items() if name in steps], sweep.store.budget()
    if on_memories and budget.month.reached and not sweep.dry_run:
        chores(sweep)  # Logs must still expire when they were promised to.
        raise ReadOnlyError(f"{budget.message} Hygiene leaves the memories as they are until then.")
    scopes = [scope] if scope else memories.scopes(sweep.db)
    for step in on_memories:
        for each in scopes:
            step(sweep, each)
    chores(sweep)
    return sweep
