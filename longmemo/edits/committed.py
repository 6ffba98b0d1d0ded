"""A view that someone committed is never rewritten, but a change to one of its lines still counts."""

from longmemo.core.errors import LongMemoError
from longmemo.core.files import decode
from longmemo.core.place import Place
from longmemo.edits.differences import compare, read_view
from longmemo.edits.saved_views import Save, absorb
from longmemo.git.command import offline_bytes
from longmemo.store.generations import View
from longmemo.store.store import Store
from longmemo.views.writer import is_git_busy, line_of


def follow_committed_view(store: Store, place: Place, row: View, text: str) -> None:
    """Only what differs from git's index is a person's edit. Added lines are indexed as in any tracked file."""
    try:
        staged = read_view(decode(offline_bytes(place.root or "", "show", f":0:{row.name}"), row.name))
    except LongMemoError:
        return
    saved = read_view(text)
    if not (saved.generation and saved.generation == staged.generation and saved.is_whole) or is_git_busy(place):
        return
    before = [line_of(entry) for entry in staged.entries if entry.tag]
    difference = compare(saved.entries, before, lambda _: "")._replace(added=[])
    view = row._replace(page=row.name)
    absorb(store, [Save(place, view, row.signature, 0, text, f"committed {saved.generation}", difference)])
