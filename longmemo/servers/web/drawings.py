"""Parts of the graph that are small enough to read: the main topics, or the neighbourhood of one node."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import combinations, islice
from typing import Any

import networkx as nx

from longmemo.core.describe import one_line
from longmemo.servers.web.errors import NotFoundError

Drawing = dict[str, Any]

_FEW = 16  # So many memories can all be drawn at once.
_TOPICS = 44
_TIES_EACH = 2
_PAGE = 8
_MOST_MEMORIES = 14
_MOST_THINGS = 12
_STATED = ("supersedes", "may_supersede", "depends_on", "related")
# The branch and commit that happened to be checked out, and the order in a session, tie everything to everything.
_DRAWN = (*_STATED, "about", "in", "with")
_WEIGHT = {"decision": 3, "constraint": 3, "lesson": 2, "episode": 0}


def overview(graph: nx.MultiDiGraph[str]) -> Drawing:
    """The most mentioned names and files, each tied to those that it is most often mentioned with."""
    everything = [node for node, type in graph.nodes(data="type") if type == "memory"]
    sizes = _topic_sizes(graph)
    chosen = [node for node, size in sizes.most_common(_TOPICS) if size > 1]
    if len(everything) <= _FEW or len(chosen) < 4:
        return _drawing(graph, None, _weightiest(graph, everything)[:_FEW]) | {"total": len(everything)}
    mentioning = {memory for topic in chosen for memory in _current(graph, topic)}
    together = Counter(
        pair for memory in mentioning for pair in combinations(sorted(set(graph.succ[memory]).intersection(chosen)), 2)
    )
    closeness = {pair: count / (sizes[pair[0]] * sizes[pair[1]]) ** 0.5 for pair, count in together.items()}
    ties: nx.Graph[str] = nx.Graph()
    ties.add_nodes_from(chosen)
    for topic in chosen:
        for pair in sorted((pair for pair in closeness if topic in pair), key=lambda p: (-closeness[p], p))[
            :_TIES_EACH
        ]:
            ties.add_edge(*pair, weight=closeness[pair])
    groups = nx.community.louvain_communities(ties, seed=0) if ties.edges else [{topic} for topic in chosen]
    groups.sort(key=lambda group: (-sum(sizes[topic] for topic in group), min(group)))
    group_of = {topic: number for number, group in enumerate(groups) for topic in group}
    return {
        "shape": "topics",
        "nodes": [_node(graph, topic) | {"group": group_of[topic]} for topic in chosen],
        "edges": [{"source": one, "target": other, "type": "together"} for one, other in ties.edges],
        "total": len(everything),
    }


def neighbourhood(graph: nx.MultiDiGraph[str], focus: str, page: int) -> Drawing:
    if focus not in graph:
        raise NotFoundError("That is no longer in this scope's graph. Start again from the topics.")
    if _is_memory(graph, focus):
        near = [*_chain(graph, focus), *_linked(graph, focus, _STATED)]
        things = sorted(_things(graph, focus), key=lambda thing: len(graph.pred[thing]))
        akin = [memory for thing in things for memory in _weightiest(graph, _current(graph, thing))[:3]]
        first = list(dict.fromkeys(near))[:_MOST_MEMORIES]
        return _drawing(graph, focus, list(dict.fromkeys(first + akin))[: max(len(first), _PAGE)])
    about = _weightiest(graph, _mentioning(graph, focus))
    pages = max(1, -(-len(about) // _PAGE))
    page = min(page, pages)
    shown = about[(page - 1) * _PAGE : page * _PAGE]
    versions = [version for memory in shown for version in _chain(graph, memory)[:3]]
    stated = [other for memory in shown for other in _linked(graph, memory, _STATED)]
    drawn = list(dict.fromkeys(shown + versions + stated))[:_MOST_MEMORIES]
    return _drawing(graph, focus, drawn) | {"total": len(about), "page": page, "pages": pages}


def topics_named(graph: nx.MultiDiGraph[str], text: str, limit: int) -> list[dict[str, Any]]:
    wanted = text.strip().casefold()
    found = (node for node, _ in _topic_sizes(graph).most_common() if wanted in graph.nodes[node]["text"].casefold())
    return [_node(graph, node) for node in islice(found, limit)]


def ties_of(graph: nx.MultiDiGraph[str], memory: str) -> list[dict[str, Any]]:
    """What one memory is about and is linked to, for its details."""
    if memory not in graph:
        return []
    out = [(other, type, False) for _, other, type in graph.out_edges(memory, keys=True)]
    back = [(other, type, True) for other, _, type in graph.in_edges(memory, keys=True)]
    return [
        _node(graph, other) | {"relation": type, "incoming": incoming}
        for other, type, incoming in out + back
        if type in _DRAWN and type != "supersedes"
    ][:100]


def _drawing(graph: nx.MultiDiGraph[str], focus: str | None, shown: list[str]) -> Drawing:
    """A name is drawn only where it joins two memories, or belongs to the one in focus."""
    named = Counter(thing for memory in shown for thing in _things(graph, memory) if thing != focus)
    own = set(_things(graph, focus)) if focus in shown else set()
    things = [thing for thing, count in named.most_common() if count > 1 or thing in own or not _is_name(thing)]
    things.sort(key=lambda thing: (thing not in own, _is_name(thing)))
    nodes = list(dict.fromkeys([*([focus] if focus else []), *shown, *things[:_MOST_THINGS]]))
    edges = [
        {"source": memory, "target": other, "type": type}
        for memory in shown
        for _, other, type in graph.out_edges(memory, keys=True)
        if type in _DRAWN and other in nodes
    ]
    return {"shape": "memories", "focus": focus, "nodes": [_node(graph, node) for node in nodes], "edges": edges}


def _node(graph: nx.MultiDiGraph[str], node: str) -> dict[str, Any]:
    fields = {"id": node, **graph.nodes[node], "text": one_line(graph.nodes[node]["text"], 200)}
    return fields if _is_memory(graph, node) else fields | {"count": len(_mentioning(graph, node))}


def _topic_sizes(graph: nx.MultiDiGraph[str]) -> Counter[str]:
    topics = sorted(node for node, type in graph.nodes(data="type") if type in ("entity", "file"))
    return Counter({topic: len(_current(graph, topic)) for topic in topics})


def _chain(graph: nx.MultiDiGraph[str], memory: str) -> list[str]:
    """The memory, then its other versions from the nearest on."""
    found = [memory]
    for version in found:
        if len(found) < _MOST_MEMORIES:
            found += [other for other in _linked(graph, version, ("supersedes",)) if other not in found]
    return found


def _linked(graph: nx.MultiDiGraph[str], memory: str, types: tuple[str, ...]) -> list[str]:
    around = {**graph.succ[memory], **graph.pred[memory]}
    return [other for other, keys in around.items() if _is_memory(graph, other) and not set(keys).isdisjoint(types)]


def _things(graph: nx.MultiDiGraph[str], memory: str) -> list[str]:
    edges = graph.out_edges(memory, keys=True)
    return list(dict.fromkeys(other for _, other, type in edges if type in _DRAWN and not _is_memory(graph, other)))


def _mentioning(graph: nx.MultiDiGraph[str], thing: str) -> list[str]:
    return [memory for memory, keys in graph.pred[thing].items() if not set(keys).isdisjoint(_DRAWN)]


def _current(graph: nx.MultiDiGraph[str], thing: str) -> list[str]:
    return [memory for memory in graph.pred[thing] if not graph.nodes[memory]["superseded"]]


def _weightiest(graph: nx.MultiDiGraph[str], found: Iterable[str]) -> list[str]:
    """Current before superseded, decisions before chatter, what has a history before what has none, then newest."""

    def weight(memory: str) -> tuple[bool, int, bool, str, str]:
        node = graph.nodes[memory]
        has_past = any("supersedes" in keys for keys in graph.succ[memory].values())
        return not node["superseded"], _WEIGHT.get(node["kind"], 1), has_past, node["at"], memory

    return sorted(found, key=weight, reverse=True)


def _is_memory(graph: nx.MultiDiGraph[str], node: str) -> bool:
    return bool(graph.nodes[node]["type"] == "memory")


def _is_name(node: str) -> bool:
    return node.startswith("entity:")
