"""The graph channel: a short walk from the best matches, along sessions, links, and shared names and files."""

import json
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from longmemo.recall.candidates import Candidate, Candidates
from longmemo.recall.keyword import rarity

_SEEDS = 5
_TURN_SEEDS = 25
_LINK = 0.7
_NAME = 0.5
_HUB = 12  # A name that more memories share says little about any two of them.
_MOST_MENTIONS = 2_000

# How much a turn is read with the ones around it. An answer takes its subject from the question before it.
_AFTER_QUESTION, _AFTER_STATEMENT, _TWO_BEFORE, _NEXT, _TWO_AFTER = 0.75, 0.33, 0.3, 0.25, 0.1
_TURN_KINDS = ("episode", "fact")
_STANDING_SHARE = 0.3  # A decision or a lesson is written to be read alone.


class Edge(NamedTuple):
    seed: int
    share: float  # of the seed's score that passes along it
    label: str


def named(candidates: Candidates, nodes: list[str], among: int) -> dict[int, dict[str, float]]:
    """The memories that mention these nodes, with each node's rarity."""
    found: dict[int, dict[str, float]] = {}
    for node in nodes:
        seqs = _mentioning(candidates, node, _MOST_MENTIONS)
        for seq in seqs:
            found.setdefault(seq, {})[node] = rarity(len(seqs), among)
    candidates.admit(found)
    return {seq: held for seq, held in found.items() if seq in candidates}


def related(candidates: Candidates, ranked: list[int]) -> dict[int, list[Edge]]:
    """The edges by which memories are reached from the best ones: links to two steps, names and files to one."""
    edges: dict[int, list[Edge]] = {}
    for seed in ranked[:_SEEDS]:
        for seq, share, label in (*_linked(candidates, seed), *_sharing(candidates, seed)):
            if seq != seed:
                edges.setdefault(seq, []).append(Edge(seed, share, label))
    candidates.admit(edges)
    return {seq: found for seq, found in edges.items() if seq in candidates}


def surroundings(candidates: Candidates, ranked: list[int]) -> dict[int, dict[int, float]]:
    """For each memory near a good match in its session: the ones around it, and their shares."""
    following: dict[int, int] = {}
    for seed in ranked[:_TURN_SEEDS]:
        if candidates[seed].session is not None:
            following.update(pairwise(_window(candidates, candidates[seed])))
    candidates.admit({*following, *following.values()})
    after = {first: second for first, second in following.items() if first in candidates and second in candidates}
    before = {second: first for first, second in after.items()}
    found = {}
    for seq in {*after, *before}:
        previous, next_ = before.get(seq, 0), after.get(seq, 0)
        shares = {
            previous: _AFTER_QUESTION if previous and candidates[previous].asks else _AFTER_STATEMENT,
            before.get(previous, 0): _TWO_BEFORE,
            next_: _NEXT,
            after.get(next_, 0): _TWO_AFTER,
        }
        scale = 1 if candidates[seq].kind in _TURN_KINDS else _STANDING_SHARE
        found[seq] = {other: share * scale for other, share in shares.items() if other}
    return found


def _window(candidates: Candidates, middle: Candidate) -> list[int]:
    def side(sign: str, order: str) -> list[int]:
        query = f"""SELECT seq FROM memories INDEXED BY memories_by_session
                    WHERE scope = ? AND session = ? AND (at, clock, id) {sign} (?, ?, ?) AND NOT hidden
                    ORDER BY at {order}, clock {order}, id {order} LIMIT 2"""
        values = (candidates.scope, middle.session, middle.at, middle.clock, middle.id)
        return [seq for (seq,) in candidates.db.execute(query, values)]

    return [*reversed(side("<", "DESC")), middle.seq, *side(">", "ASC")]


def _linked(candidates: Candidates, seed: int) -> Iterator[tuple[int, float, str]]:
    query = """
        SELECT m.seq, m.id, l.rel FROM (
            SELECT other AS id, rel, type, scope FROM marks WHERE target IN (SELECT value FROM json_each(?1))
            UNION ALL
            SELECT target, rel, type, scope FROM marks WHERE other IN (SELECT value FROM json_each(?1))
        ) l CROSS JOIN memories m ON m.id = l.id
        WHERE l.type = 'link' AND l.scope = ?2 AND m.scope = ?2 AND NOT m.hidden ORDER BY m.id, l.rel LIMIT 50"""
    ids, share = [candidates[seed].id], 1.0
    for _ in range(2):
        rows = candidates.db.execute(query, (json.dumps(ids), candidates.scope)).fetchall() if ids else []
        ids = sorted({memory_id for _, memory_id, _ in rows})
        share *= _LINK / math.sqrt(max(1, len(ids) / 2))
        yield from ((seq, share, rel) for seq, _, rel in rows)


def _sharing(candidates: Candidates, seed: int) -> Iterator[tuple[int, float, str]]:
    nodes = [node for (node,) in candidates.db.execute("SELECT node FROM mentions WHERE memory = ?", (seed,))]
    for node in nodes:
        seqs = _mentioning(candidates, node, _HUB)
        # A record that names sixty things is about none of them in particular.
        yield from ((seq, _NAME / math.sqrt(max(1, len(seqs) - 1) * max(1, len(nodes) / 3)), node) for seq in seqs)


def _mentioning(candidates: Candidates, node: str, most: int) -> list[int]:
    """Nothing if there are more than `most`."""
    query = "SELECT memory FROM mentions WHERE scope = ? AND node = ? LIMIT ?"
    seqs = [seq for (seq,) in candidates.db.execute(query, (candidates.scope, node, most + 1))]
    return seqs if len(seqs) <= most else []
