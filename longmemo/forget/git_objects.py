"""Taking purged text out of git: our refs are rebuilt without it, and then just its blobs are removed.

Old commits and trees hold only ids. They are left for git's own housekeeping.
"""

import re
from collections.abc import Iterator

import pygit2

from longmemo.branches import commit_notes
from longmemo.branches.commits import rebuild_notes
from longmemo.core.errors import UnavailableError
from longmemo.core.events import Event
from longmemo.core.files import locked
from longmemo.core.memory import SHORT_ID
from longmemo.core.place import NOTES_REF
from longmemo.git import debris, refs
from longmemo.git.command import contents, git
from longmemo.git.notes import Notes, libgit2_errors
from longmemo.git.packs import remove_objects
from longmemo.store import bookmark, index, tombstones
from longmemo.store.store import Store
from longmemo.sync.remote import TRACKING
from longmemo.text.traces import Traces, short_ids

# The start of an event, or of a note on a commit. Either may be cut short.
_OURS = re.compile(
    rb'\A(blob \d+\0)?(\{"[a-z]+":.*"nonce":"[0-9a-f]{32}"|[A-Z][a-z]+: .*( \[[0-9a-f]{8}(; superseded)?\]\n|\Z))'
)
_COPY_NAMES = ("longmemo", "longmemo-commits")


def clear_commit_notes(store: Store, victims: list[Event]) -> None:
    """Make the notes on commits afresh, having listed their old blobs for `clear_objects`."""
    traces, labels = Traces.of(victims), {victim.id[:SHORT_ID] for victim in victims}
    with locked(store.path("following.lock"), store.patience):
        blobs = _texts(store, _in_commit_notes(store) | commit_notes.listed(store)) if victims else {}
        doomed = (id for id, text in blobs.items() if not labels.isdisjoint(short_ids(text)) or traces.within(text))
        listed = tombstones.begin(store, frozenset(doomed))
        commit_notes.keep_listed(store, (set(blobs) if victims else commit_notes.listed(store)) - listed)
    if listed:
        rebuild_notes(store)


def clear_debris(store: Store) -> None:
    """A pack may hold a text as a difference from another, so anything of ours condemns an unfinished file.

    The caller holds the notes lock.
    """
    with locked(store.path("following.lock"), store.patience):
        debris.remove_unfinished(store.place.common_dir, lambda content: bool(_OURS.search(content)))


@libgit2_errors()
def clear_objects(store: Store) -> list[str]:
    """The caller holds the notes lock. Returns what stood in the way, each with its remedy."""
    listed = tombstones.begin(store)
    # A memory that stays may have the same words, and its note is none of our business.
    doomed = {*listed} - _in_commit_notes(store) if listed else set()
    try:
        notes = Notes(store.place)
    except UnavailableError:  # A repository that libgit2 cannot open has notes only on commits.
        remove_objects(store.place.common_dir, doomed)
        return []
    purged, obstacles = tombstones.purged(store.db), []
    doomed.update(filter(notes.holds_event, purged))
    if not doomed:
        return []
    for ref in [*_refs_that_may_hold_notes(notes)]:
        held = doomed & notes.history(*notes.logged(ref), *filter(None, [notes.tip(ref)]))
        if held and ref == NOTES_REF:
            notes.start_again(id for id in notes.ids(notes.tip()) - purged if index.has_event(store.db, id))
        elif held and _is_copy(ref):
            refs.delete(store.place, ref)
        elif held:
            doomed -= held
            obstacles.append(f"{ref} is a ref of yours that holds the text. Delete it")
    notes.repo.free()  # Windows cannot remove a pack that is open.
    remove_objects(store.place.common_dir, doomed)
    afterwards = Notes(store.place).repo
    if left := [object_id for object_id in sorted(doomed) if object_id in afterwards]:
        obstacles.append(
            f"git still finds the object {left[0]}, perhaps in a repository that this one borrows objects from "
            "(objects/info/alternates). Purge it there"
        )
    afterwards.free()
    return obstacles


def _refs_that_may_hold_notes(notes: Notes) -> Iterator[str]:
    """Walking the project's own history would take minutes, and it holds no notes."""
    for ref in notes.repo.references:
        target = notes.repo.references[ref].target
        if isinstance(target, pygit2.Oid) and target in notes.repo:
            found = notes.repo[target]
            commit = found.target if isinstance(found, pygit2.Tag) else target
            if ref.startswith("refs/notes/") or _is_copy(ref) or notes.is_ours(str(commit)):
                yield ref


def _is_copy(ref: str) -> bool:
    """What a fetch of our refs leaves, by us or by hand."""
    named_alike = ref.rpartition("/")[2] in _COPY_NAMES and not ref.startswith(("refs/heads/", "refs/tags/"))
    return named_alike or ref.startswith(TRACKING)


def _in_commit_notes(store: Store) -> set[str]:
    """Every object in that ref's history."""
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing")
    return set(git(store.place.common_dir, "rev-list", *options, bookmark.NOTES_REF, "--").split())


def _texts(store: Store, ids: set[str]) -> dict[str, str]:
    """Of those that are blobs, and still there."""
    return {id: data.decode(errors="replace") for id, data in contents(store.place.common_dir, ids, b"blob").items()}
