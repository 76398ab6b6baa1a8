"""Partly directed graphs, whose undirected edges have an unknown direction.

Such a graph stands for its consistent extensions: the DAGs that direct those edges without a cycle or
a new unshielded collider. All of them imply the same statements, so any one will do for separation.
"""

from collections import deque
from dataclasses import replace

from dagcheck.common.wording import listed
from dagcheck.errors import GraphError
from dagcheck.graph.graph import Edge, Graph
from dagcheck.graph.traversal import linked


def consistent_extension(graph: Graph) -> Graph:
    """Direct every undirected edge, by peeling off nodes that can be sinks (Dor and Tarsi, 1992)."""
    children = linked(graph.nodes, graph.directed)
    lines = linked(graph.nodes, graph.undirected, both_ways=True)
    adjacent = linked(graph.nodes, graph.directed + graph.undirected, both_ways=True)
    confounded = {node for edge in graph.bidirected for node in edge}

    def can_be_sink(node: str) -> bool:
        # An arrow into a node with a hidden parent would be a new collider too.
        if children[node] or (lines[node] and node in confounded):
            return False
        return all(adjacent[node] - adjacent[other] == {other} for other in lines[node])

    directed = list(graph.directed)
    candidates = deque(reversed(graph.nodes))
    queued = set(graph.nodes)
    while candidates:
        node = candidates.popleft()
        queued.remove(node)
        if not can_be_sink(node):
            continue
        directed += [(other, node) for other in lines.pop(node)]
        for other in sorted(adjacent.pop(node)):
            for links in (children, lines, adjacent):
                links[other].discard(node)
            if other not in queued:
                queued.add(other)
                candidates.append(other)
    if lines:
        raise _no_extension([(a, b) for a, b in graph.undirected if a in lines and b in lines])
    return replace(graph, directed=tuple(directed), undirected=())


def orient_compelled(graph: Graph) -> Graph:
    """Direct the edges on which all consistent extensions agree (Meek, 1995)."""
    extension = set(consistent_extension(graph).directed)
    parents = linked(graph.nodes, [(b, a) for a, b in graph.directed])
    lines = linked(graph.nodes, graph.undirected, both_ways=True)
    adjacent = linked(graph.nodes, graph.directed + graph.undirected, both_ways=True)

    def compelled(a: str, b: str) -> bool:
        beside = lines[a] & parents[b]
        return (
            bool(parents[a] - adjacent[b])
            or any(a in parents[c] for c in parents[b])
            or any(beside - adjacent[c] - {c} for c in beside)
            or any((parents[c] & lines[a]) - adjacent[b] - {b} for c in parents[b] & adjacent[a])
        )

    open_edges = extension.difference(graph.directed)
    while found := {(a, b) for a, b in open_edges if compelled(a, b)}:
        open_edges -= found
        for a, b in found:
            parents[b].add(a)
            lines[a].remove(b)
            lines[b].remove(a)
    undirected = tuple((a, b) for a, b in graph.undirected if b in lines[a])
    return replace(graph, directed=tuple(extension - open_edges), undirected=undirected)


def _no_extension(stuck: list[Edge]) -> GraphError:
    shown = listed([f"{a} -- {b}" for a, b in stuck])
    return GraphError(
        f"No DAG fits this partly directed graph (it has no consistent extension): every way of directing "
        f"{shown} makes a cycle or a new collider. Direct these edges yourself, or write the graph as "
        "mag { ... } if its undirected edges stand for selection."
    )
