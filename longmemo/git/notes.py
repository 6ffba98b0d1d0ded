"""Shared events as git notes. Each is a blob that annotates itself, so no rewrite of a commit can lose one."""

import os
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

import pygit2
from pygit2.enums import FileMode, Option, RepositoryOpenFlag

from longmemo.core import events, files
from longmemo.core.errors import LongMemoError, UnavailableError
from longmemo.core.events import Event, MalformedEventError
from longmemo.core.place import NOTES_REF, Place
from longmemo.git import debris, refs
from longmemo.git.command import git
from longmemo.git.packs import write_blobs

_EMAIL = "longmemo@localhost"
_UNREADABLE = (pygit2.GitError, KeyError, ValueError, OSError)


@contextmanager
def libgit2_errors() -> Iterator[None]:
    """It reports a full disk, a lock and a damaged object as errors of its own."""
    try:
        yield
    except (pygit2.GitError, KeyError) as error:
        raise LongMemoError(f"Git notes failed: {error}. Check the disk's space and permissions.") from error


class Notes:
    """Whoever moves the ref holds the store's notes lock."""

    def __init__(self, place: Place) -> None:
        pygit2.option(Option.ENABLE_FSYNC_GITDIR, True)
        try:
            self.repo = pygit2.Repository(place.common_dir, RepositoryOpenFlag.NO_SEARCH)
        except _UNREADABLE as error:
            raise UnavailableError(
                f"Git notes are off, since libgit2 cannot open this repository ({error}). Memory stays on this "
                "machine; sharing needs a repository with SHA-1 objects and file refs."
            ) from error
        # It lies in a cycle, so it would keep packs open until a collection, and Windows deletes no open file.
        weakref.finalize(self, self.repo.free)
        self._place, self._common_dir = place, place.common_dir
        self._is_partial = _has_promisor(place)

    def tip(self, ref: str = NOTES_REF) -> str | None:
        found = self.repo.references.get(ref)
        return str(found.resolve().target) if found else None

    def ids(self, tip: str | None, since: str | None = None) -> set[str]:
        """The notes in a commit, less any folder that stands unchanged in `since`."""
        before = self._tree(since) if since and since in self.repo else None
        tree = self._tree(tip) if tip else None
        return set() if tree is None else set(self._walk(tree, before, 0))

    def read(self, note_id: str) -> Event:
        if note_id not in self.repo:
            raise MalformedEventError("its blob is not in this clone; `longmemo sync` fetches it")
        # The size comes from the header, so that an oversized note is never loaded.
        if self.repo.odb.read_header(pygit2.Oid(hex=note_id))[1] > events.MAX_BYTES:
            raise MalformedEventError(f"it is larger than {events.MAX_BYTES:,} bytes")
        event = events.parse(self.repo[note_id].read_raw())
        if not event.shared:
            raise MalformedEventError("it is not a team event")
        if event.line.endswith(b"\r\n"):  # The journal would read it back without the return, as another event.
            raise MalformedEventError("it ends in a carriage return")
        return event

    def holds_event(self, object_id: str) -> bool:
        """A tombstone can name any id, so this is asked before an object is removed on its word."""
        try:
            self.read(object_id)
        except MalformedEventError:
            return False
        return True

    def history(self, *commits: str) -> set[str]:
        """Every object that the commits reach, also one that this clone lacks."""
        feed = "".join(f"{commit}\n" for commit in commits).encode()
        listed = git(self._common_dir, "rev-list", "--objects", "--missing=print", "--stdin", feed=feed, timeout=3600)
        return {line.lstrip("?")[:40] for line in listed.split("\n") if line}

    def lacks(self, tip: str) -> set[str]:
        """What a partial clone left out of a commit's history."""
        is_partial = _has_promisor(self._place)  # A fetch may just have made it so.
        return {object_id for object_id in self.history(tip) if object_id not in self.repo} if is_partial else set()

    def is_ours(self, commit: str) -> bool:
        found = self.repo.get(commit)
        return isinstance(found, pygit2.Commit) and found.committer.raw_email == _EMAIL.encode()

    def add(self, batch: Iterable[Event]) -> str | None:
        """Commit the events that the ref lacks. Returns its tip."""
        tip = self.tip()
        base = self._tree(tip) if tip else None
        offered = list(batch)
        folders = {name: _subtree(base, name) for name in {event.id[:2] for event in offered}}
        missing = [event for event in offered if not _holds(folders[event.id[:2]], event.id)]
        if not missing:
            return tip
        write_blobs(self.repo, [event.line for event in missing])
        new = self.extend(tip, [event.id for event in missing])
        self.move(new, expected=tip)
        return new

    def start_again(self, ids: Iterable[str]) -> None:
        """Leave the ref with these notes alone, and with no history or log that leads to others."""
        tree = self.tree_with(None, (note_id for note_id in ids if note_id in self.repo))
        self.move(self.commit(tree, None, "Start memory again"), self.tip())
        files.remove(refs.log_path(self._place, NOTES_REF))

    def extend(self, parent: str | None, ids: Collection[str]) -> str:
        """A commit with these notes added. Their blobs are written already."""
        tree = self.tree_with(self._tree(parent) if parent else None, ids)
        return self.commit(tree, parent, f"Add {len(ids)} to memory")

    def tree_with(self, base: pygit2.Tree | None, ids: Iterable[str]) -> pygit2.Oid:
        folders: dict[str, list[str]] = defaultdict(list)
        for note_id in ids:
            folders[note_id[:2]].append(note_id)
        root = self.repo.TreeBuilder(base) if base is not None else self.repo.TreeBuilder()
        for name, members in folders.items():
            before = _subtree(base, name)
            folder = self.repo.TreeBuilder(before) if before is not None else self.repo.TreeBuilder()
            for note_id in members:
                folder.insert(note_id[2:], pygit2.Oid(hex=note_id), FileMode.BLOB)
            root.insert(name, folder.write(), FileMode.TREE)
        return root.write()

    def commit(self, tree: pygit2.Oid, parent: str | None, message: str) -> str:
        # Many machines have no git identity, and each event names its own author.
        signature = pygit2.Signature("LongMemo", _EMAIL)
        parents = [pygit2.Oid(hex=parent)] if parent else []
        return str(self.repo.create_commit(None, signature, signature, message + "\n", tree, parents))

    def move(self, new: str, expected: str | None, ref: str = NOTES_REF) -> None:
        refs.recover(self._place, ref)
        with self.repo.transaction() as transaction:
            transaction.lock_ref(ref)
            if self.tip(ref) != expected:
                raise LongMemoError(f"{ref} moved while it was being written. Run `longmemo index`.")
            transaction.set_target(ref, pygit2.Oid(hex=new), message="longmemo")

    def logged(self, ref: str) -> set[str]:
        """The commits that the ref's log keeps alive."""
        lines = files.read_text(refs.log_path(self._place, ref)).split("\n")
        named = {word for line in lines for word in line.split()[:2] if events.is_id(word)}
        return {commit for commit in named if self.repo.odb.exists(pygit2.Oid(hex=commit))}

    def is_whole(self, ref: str = NOTES_REF, *, deep: bool = False) -> bool:
        """Whether the ref, if there is one, leads to a commit; with `deep`, whether all of that can be read."""
        try:
            tip = self.tip(ref)
            if tip is None:
                return not os.path.exists(os.path.join(self._common_dir, ref))
            if not isinstance(self.repo.get(tip), pygit2.Commit):
                return False
        except _UNREADABLE:
            return False
        return not deep or self._is_partial or not self._survey([tip], with_history=False)[1]

    def survivors(self) -> set[str]:
        """The notes that can still be read, from the ref or its log. Damaged objects among them are removed."""
        starts = self.logged(NOTES_REF) | set(filter(events.is_id, [self._place.resolve(NOTES_REF) or ""]))
        blobs, unreadable = self._survey(starts, with_history=True)
        debris.remove_damaged(self._common_dir, unreadable)
        return blobs

    def _survey(self, starts: Iterable[str], *, with_history: bool) -> tuple[set[str], set[str]]:
        """The blobs that can be read, and the objects that cannot."""
        waiting, blobs, unreadable = [*starts], set(), set()
        seen = set(waiting)
        while waiting:
            try:
                found = self.repo[object_id := waiting.pop()]
            except _UNREADABLE:
                unreadable.add(object_id)
                continue
            below: list[pygit2.Oid] = []
            if isinstance(found, pygit2.Commit):
                below = [found.tree_id, *(found.parent_ids if with_history else ())]
            elif isinstance(found, pygit2.Tree):
                below = [entry.id for entry in found if entry.filemode != FileMode.COMMIT]
            else:
                blobs.add(object_id)
            waiting += (new := set(map(str, below)) - seen)
            seen |= new
        return blobs, unreadable

    def _tree(self, commit: str) -> pygit2.Tree | None:
        """None if a partial clone fetched the commit without its trees."""
        found = self.repo.get(commit)
        if not isinstance(found, pygit2.Commit):
            raise LongMemoError(
                f"{NOTES_REF} names {commit}, which is no commit that can be read. "
                "If that is the remote's ref, delete it there: the next sync writes the notes again."
            )
        if not self._is_partial:
            return found.tree
        if found.tree_id not in self.repo:
            return None
        folders = (entry.id for entry in found.tree if entry.filemode == FileMode.TREE)
        return found.tree if all(folder in self.repo for folder in folders) else None

    def _walk(self, tree: pygit2.Tree, before: pygit2.Tree | None, depth: int) -> Iterator[str]:
        # `git notes` may have re-fanned the tree, so go by the blobs and not by their paths.
        for entry in tree:
            name = entry.name or ""
            if before is not None and name in before and before[name].id == entry.id:
                continue
            if entry.filemode == FileMode.TREE and depth < 3:
                yield from self._walk(entry.peel(pygit2.Tree), _subtree(before, name), depth + 1)
            elif entry.filemode == FileMode.BLOB:
                yield str(entry.id)


def _has_promisor(place: Place) -> bool:
    return any(name.endswith(".promisor") for name in files.names_in(os.path.join(place.common_dir, "objects", "pack")))


def _subtree(tree: pygit2.Tree | None, name: str) -> pygit2.Tree | None:
    found = tree[name] if tree is not None and name in tree else None
    return found if isinstance(found, pygit2.Tree) else None


def _holds(folder: pygit2.Tree | None, note_id: str) -> bool:
    """False too for a note that was edited by hand: it has the name, but another blob."""
    return folder is not None and note_id[2:] in folder and str(folder[note_id[2:]].id) == note_id
