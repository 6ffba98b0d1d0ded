"""refs/notes/longmemo-commits: each commit's team memories, for `git log --notes`. It is derived and never synced."""

import json
import time
from collections.abc import Iterable

from longmemo.core.describe import headline, one_line
from longmemo.core.memory import SHORT_ID
from longmemo.store import index
from longmemo.store.git import offline, offline_bytes
from longmemo.store.store import Store
from longmemo.upkeep.following import ties
from longmemo.upkeep.following.bookmark import NOTES_REF
from longmemo.upkeep.following.history import History


def update(store: Store, history: History, memory_ids: Iterable[str] | None) -> None:
    """Rewrite the notes that these memories are or were in; with None, all of them.

    The ref keeps its history, which is how a purge finds every blob that ever held a text.
    """
    query = "SELECT DISTINCT other FROM marks JOIN events USING (id) WHERE shared AND rel = 'in' AND +scope = 'repo'"
    if memory_ids is None:
        rows = store.db.execute(query)
    else:
        ids = [twin for memory_id in memory_ids for twin in index.twins(store.db, memory_id)]
        rows = store.db.execute(f"{query} AND target IN (SELECT value FROM json_each(?))", (json.dumps(ids),))
    texts = {
        commit: _note(store, commit)
        for commit in history.known(node.removeprefix("commit:") for (node,) in rows.fetchall())
    }
    parent = tip(history)
    if not any(texts.values()) and (parent is None or (not texts and memory_ids is not None)):
        return
    stream = [f"commit {NOTES_REF}\ncommitter LongMemo <longmemo@localhost> {int(time.time())} +0000\n".encode()]
    stream += [_data("Note memories\n"), f"from {parent}\n".encode() if parent else b""]
    stream += [b"deleteall\n"] * (memory_ids is None)
    for commit, text in sorted(texts.items()):
        path = f"{commit[:2]}/{commit[2:]}"
        stream.append(f"M 100644 inline {path}\n".encode() + _data(text) if text else f"D {path}\n".encode())
    offline_bytes(history.root, "fast-import", "--quiet", "--force", feed=b"".join(stream))


def delete(history: History) -> None:
    offline(history.root, "update-ref", "-d", NOTES_REF)


def tip(history: History) -> str | None:
    return history.place.resolve(NOTES_REF) if history.has_ref_files else history.resolve(NOTES_REF)


def _note(store: Store, commit: str) -> str:
    lines = []
    for tied in ties.load(store.db, ties.linked_to(store.db, [f"commit:{commit}"])):
        memory = tied.memory
        if memory.privacy == "team" and commit in tied.commits:
            state = "; superseded" if memory.until else ""
            lines.append(f"{memory.kind.capitalize()}: {headline(memory, 500)} [{memory.id[:SHORT_ID]}{state}]\n")
            lines += [f"  Why: {one_line(memory.why, 500)}\n"] if memory.why else []
    return "".join(lines)


def _data(text: str) -> bytes:
    return b"data %d\n%s\n" % (len(text.encode()), text.encode())
