"""Shared events as git notes. Each is a blob that annotates itself, so no rewrite of a commit can lose one."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import pygit2
from pygit2.enums import FileMode, Option, RepositoryOpenFlag

from longmemo.core import events
from longmemo.core.errors import LongMemoError, UnavailableError
from longmemo.core.events import Event, MalformedEventError
from longmemo.store import files
from longmemo.store.git import git
from longmemo.store.packs import write_blobs
from longmemo.store.place import NOTES_REF, Place

_STALE_LOCK_SECONDS = 2
_EMAIL = "longmemo@localhost"


class Notes:
    """Whoever moves the ref holds the store's notes lock."""

    def __init__(self, place: Place) -> None:
        pygit2.option(Option.ENABLE_FSYNC_GITDIR, True)
        try:
            self.repo = pygit2.Repository(place.common_dir, RepositoryOpenFlag.NO_SEARCH)
        except (pygit2.GitError, KeyError, ValueError, OSError) as error:
            raise UnavailableError(
                f"Git notes are off, since libgit2 cannot open this repository ({error}). Memory stays on this "
                "machine; sharing needs a repository with SHA-1 objects and file refs."
            ) from error
        self._common_dir = place.common_dir
        packs = files.names_in(os.path.join(place.common_dir, "objects", "pack"))
        self._is_partial = any(name.endswith(".promisor") for name in packs)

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
        packs = files.names_in(os.path.join(self._common_dir, "objects", "pack"))
        is_partial = any(name.endswith(".promisor") for name in packs)
        return {object_id for object_id in self.history(tip) if object_id not in self.repo} if is_partial else set()

    def is_ours(self, commit: str) -> bool:
        found = self.repo.get(commit)
        return isinstance(found, pygit2.Commit) and found.committer.raw_email == _EMAIL.encode()

    def add(self, batch: Iterable[Event]) -> str | None:
        """Commit the events that the ref lacks. Returns its tip."""
        tip = self.tip()
        base = self._tree(tip) if tip else None
        folders: dict[str, list[Event]] = defaultdict(list)
        for event in batch:
            folders[event.id[:2]].append(event)
        missing = []
        for name, members in folders.items():
            folder = _subtree(base, name)
            missing += [event for event in members if not _holds(folder, event.id)]
        if not missing:
            return tip
        write_blobs(self.repo, [event.line for event in missing])
        new = self.extend(tip, [event.id for event in missing])
        self.move(new, expected=tip)
        return new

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
        self.clear_stale_lock(ref)
        with self.repo.transaction() as transaction:
            transaction.lock_ref(ref)
            if self.tip(ref) != expected:
                raise LongMemoError(f"{ref} moved while it was being written. Run `longmemo index`.")
            transaction.set_target(ref, pygit2.Oid(hex=new), message="longmemo")

    def logged(self, ref: str) -> set[str]:
        """The commits that the ref's log keeps alive."""
        lines = files.read_text(self._log(ref)).split("\n")
        return {word for line in lines for word in line.split()[:2] if events.is_id(word) and word in self.repo}

    def drop_log(self, ref: str) -> None:
        files.remove(self._log(ref))

    def delete(self, ref: str) -> None:
        self.clear_stale_lock(ref)
        self.drop_log(ref)
        if ref in self.repo.references:
            git(self._common_dir, "update-ref", "--no-deref", "-d", ref)

    def clear_stale_lock(self, ref: str) -> None:
        """Git holds a ref's lock for a moment. One that stays is what a killed process left."""
        lock = os.path.join(self._common_dir, ref + ".lock")
        deadline = time.monotonic() + _STALE_LOCK_SECONDS
        while os.path.exists(lock) and time.monotonic() < deadline:
            time.sleep(0.05)
        files.remove(lock)

    def _log(self, ref: str) -> str:
        return os.path.join(self._common_dir, "logs", ref)

    def _tree(self, commit: str) -> pygit2.Tree | None:
        """None if a partial clone fetched the commit without its trees."""
        found = self.repo.get(commit)
        if not isinstance(found, pygit2.Commit):
            raise LongMemoError(
                f"{NOTES_REF}, here or on the remote, names {commit}, which is no commit that can be read. "
                "Delete that ref: the journal writes the notes again."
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


def _subtree(tree: pygit2.Tree | None, name: str) -> pygit2.Tree | None:
    found = tree[name] if tree is not None and name in tree else None
    return found if isinstance(found, pygit2.Tree) else None


def _holds(folder: pygit2.Tree | None, note_id: str) -> bool:
    """False too for a note that was edited by hand: it has the name, but another blob."""
    return folder is not None and note_id[2:] in folder and str(folder[note_id[2:]].id) == note_id
