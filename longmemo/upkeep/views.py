"""Bringing the background views that need no model up to date: git notes and Markdown."""

from contextlib import suppress

from longmemo.capture.commit import catch_up
from longmemo.core.errors import UnavailableError
from longmemo.store.state_file import write_state_file
from longmemo.store.store import Store
from longmemo.upkeep.curated import write_curated
from longmemo.upkeep.mirror import mirror_notes
from longmemo.upkeep.neighbours import survey
from longmemo.upkeep.pages.watching import take_in_edits
from longmemo.upkeep.purge import finish_purges


def update_views(store: Store, *, everything: bool = False) -> None:
    catch_up(store)
    with suppress(UnavailableError):  # A repository that libgit2 cannot open has no notes; `status` says so.
        mirror_notes(store)
    survey(store)
    take_in_edits(store)
    try:
        finish_purges(store, try_again=everything)
    finally:
        write_state_file(store)
        write_curated(store, everything=everything)
    take_in_edits(store)  # What was saved meanwhile.
