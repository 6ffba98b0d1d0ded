"""`why`: from a file or a line, through blame and the graph, to the memories behind it."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from longmemo.core.errors import UsageError
from longmemo.core.memory import REPO_SCOPE, Memory
from longmemo.git import blame
from longmemo.git.blame import Past, Target
from longmemo.recall.files import spellings
from longmemo.store import marks, memories, search_index
from longmemo.store.store import Store

_MOST = 20
# How a memory is tied to the code, closest first.
_LINE, _EARLIER_LINE, _FILE, _FILE_COMMIT, _FOLDER = range(5)
_VIA = ("line", "earlier line", "file", "commit", "folder")
_KIND_ORDER = {"decision": 0, "constraint": 0, "lesson": 1, "procedure": 1}


class Reason(NamedTuple):
    memory: Memory
    via: str  # "line", "earlier line", "file", "commit", "folder", or "successor" of the reason before it.
    commits: tuple[str, ...]  # Those of the file's commits that it is linked to, newest first.
    replaced: tuple[Memory, ...]

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def text(self) -> str:
        return self.memory.text

    @property
    def kind(self) -> str:
        return self.memory.kind

    @property
    def source(self) -> str | None:
        return self.memory.source

    def to_json(self) -> dict[str, Any]:
        replaced = [memory.to_json() for memory in self.replaced]
        return self.memory.to_json() | {"via": self.via, "commits": list(self.commits), "replaced": replaced}


class _Lead(NamedTuple):
    memory: Memory
    closeness: int
    commits: tuple[str, ...]


def why(store: Store, target: str) -> list[Reason]:
    if store.place.root is None:
        raise UsageError("The global store has no files. Ask `why` in a repository.")
    db, branch = store.db, store.place.branch()
    asked = blame.parse(store.place, target)
    past = blame.past(store.place, asked)
    leads = _leads(db, branch, asked, past)
    if not (leads or past.earlier or os.path.lexists(os.path.join(store.place.root, asked.path))):
        raise UsageError(f"There is no {asked.path} in this repository or its history. Check the path.")
    age = {commit: number for number, commit in enumerate(dict.fromkeys([*past.earlier, *past.blamed]))}

    def rank(lead: _Lead) -> tuple[object, ...]:
        memory, lines = lead.memory, sum(past.blamed.get(commit, 0) for commit in lead.commits)
        elsewhere = memory.bound and memory.branch != branch and not lead.commits
        newest = min((age[commit] for commit in lead.commits), default=0)
        if lead.closeness <= _EARLIER_LINE:
            return elsewhere, lead.closeness, newest, _KIND_ORDER.get(memory.kind, 2), memory.id
        # By importance, what someone chose to record comes before what was mined from a commit message.
        weight = (memory.stale, -memory.importance, -lines, _KIND_ORDER.get(memory.kind, 2))
        return elsewhere, lead.closeness, *weight, newest, memory.id

    own = {lead.memory.id: lead for lead in leads}
    reasons: dict[str, Reason] = {}
    for lead in sorted(leads, key=rank):
        if len(reasons) >= _MOST:
            break
        memory, via = lead.memory, _VIA[lead.closeness]
        commits = tuple(sorted(lead.commits, key=age.__getitem__))
        # A line shows the decision that wrote it, ended or not. Of a file, the present is asked.
        if memory.until is None or lead.closeness == _LINE:
            reasons.setdefault(memory.id, Reason(memory, via, commits, _replaced(db, memory, branch)))
        later = _chain(db, memory, branch, lambda each: each.superseded_by)
        for successor in (each for each in later if each.until is None):
            direct = own.get(successor.id)
            tie = (_VIA[direct.closeness], direct.commits) if direct else ("successor", ())
            reasons.setdefault(successor.id, Reason(successor, *tie, _replaced(db, successor, branch)))
    return list(reasons.values())


def _leads(db: sqlite3.Connection, branch: str | None, asked: Target, past: Past) -> list[_Lead]:
    names, folders = spellings(past.paths)
    inside = _inside(db, asked.path)
    named = _tied(db, [*(f"file:{name}" for name in names), *inside])
    around = _tied(db, [f"file:{name}" for name in folders])
    commits = _tied(db, [f"commit:{commit}" for commit in dict.fromkeys([*past.blamed, *past.earlier])])
    found = {each: memories.get(db, each, branch) for each in {*named, *around, *commits}}
    # Where a commit carries several memories, one about this very file rules out those about other files.
    claimed = {node for memory_id in named for node in commits.get(memory_id, ())}

    leads: dict[str, _Lead] = {}
    for memory_id, memory in sorted(found.items()):
        if memory is None or memory.scope != REPO_SCOPE:
            continue
        is_named = memory_id in named or memory_id in around
        own = [node for node in commits.get(memory_id, ()) if is_named or node not in claimed]
        tied = tuple(node.removeprefix("commit:") for node in own)
        wrote_lines = any(commit in past.blamed for commit in tied)
        if asked.lines and tied and (past.blamed or is_named):
            closeness = (_LINE if wrote_lines else _EARLIER_LINE) if past.blamed else _FILE
        elif memory_id in named:
            closeness = _FILE
        elif tied and (wrote_lines or not past.blamed):
            closeness = _FILE_COMMIT
        elif memory_id in around:
            closeness = _FOLDER
        else:
            continue
        # A mined commit that wrote other lines of the file says nothing of this one.
        if asked.lines and past.blamed and closeness == _FILE and (memory.source or "").startswith("git:"):
            continue
        if memory.id not in leads or closeness < leads[memory.id].closeness:
            leads[memory.id] = _Lead(memory, closeness, tied)
    return list(leads.values())


def _tied(db: sqlite3.Connection, nodes: Iterable[str]) -> dict[str, list[str]]:
    """By memory, those of the nodes that it mentions or is linked to."""
    nodes = [*nodes]
    mentions = search_index.mentions(db, REPO_SCOPE, nodes)
    ids = {row.seq: row.id for row in memories.rows(db, seq={seq for seq, _ in mentions})}
    links = [link for link in marks.find(db, other=nodes, scope=REPO_SCOPE) if link.rel != "with"]
    found = defaultdict(list)
    for memory_id, node in sorted({(ids[seq], node) for seq, node in mentions} | {(k.target, k.other) for k in links}):
        found[memory_id].append(node)
    return dict(found)


def _inside(db: sqlite3.Connection, folder: str) -> list[str]:
    start = "file:" if folder == "." else f"file:{folder}/"
    linked = {mark.other for mark in marks.find(db, other_prefix=start)}
    return sorted(search_index.nodes_like(db, REPO_SCOPE, start) | linked)


def _replaced(db: sqlite3.Connection, memory: Memory, branch: str | None) -> tuple[Memory, ...]:
    """The whole chain, latest first."""
    return _chain(db, memory, branch, lambda each: memories.predecessors(db, each.id))


def _chain(
    db: sqlite3.Connection, start: Memory, branch: str | None, onward: Callable[[Memory], Iterable[str]]
) -> tuple[Memory, ...]:
    chain, seen = [start], {start.id}
    for each in chain:
        for memory_id in onward(each):
            if memory_id not in seen and (found := memories.get(db, memory_id, branch)):
                chain.append(found)
            seen.add(memory_id)
    return tuple(chain[1:])
