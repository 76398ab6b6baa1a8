"""Latent nodes that a check adds to a graph, for what the user leaves open. No report shows them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from dagcheck.errors import GraphError
from dagcheck.graph.graph import Edge, Graph

_MARK = "\0"  # no column's name starts so
PAST = f"{_MARK}past"


def is_scaffold(node: str) -> bool:
    return node.startswith(_MARK)


def with_unspecified(graph: Graph, groups: Sequence[Collection[str]]) -> Graph:
    """A graph that implies only what holds however the nodes of each group relate to each other.

    They may have a hidden common cause. Any may also cause the others, and so pass on its own causes.
    """
    if groups and graph.type != "dag":
        raise GraphError(f"--unspecified needs a DAG, and this graph is a {graph.type.upper()}.")
    for at, group in enumerate(groups):
        hub, below = (
            f"{_MARK}unspecified {at}",
            {n for n in graph.nodes if not graph.ancestors[n].isdisjoint(group)},
        )
        causes, confounded = (
            set().union(*(links[node] for node in group)).difference(group)
            for links in (graph.parents, graph.siblings)
        )
        graph = replace(
            graph,
            nodes=(*graph.nodes, hub),
            latent=(*graph.latent, hub),
            directed=(
                *graph.directed,
                *((hub, node) for node in group),
                *((node, hub) for node in causes - below),
            ),
            bidirected=(*graph.bidirected, *((node, hub) for node in confounded | causes & below)),
        )
    return graph


def left_open(graph: Graph, a: str, b: str) -> bool:
    """Whether the graph makes no claim about a pair, since one added node joins them."""
    hubs = filter(is_scaffold, graph.neighbours.get(a, frozenset()).intersection(graph.neighbours.get(b, ())))
    return any(hub == PAST or {a, b} <= graph.children[hub] for hub in hubs)


def as_drawn(graph: Graph, keep: Collection[str] = ()) -> Graph:
    """The graph as the user would draw it. Of the lags, it has those that are in use or are to be kept."""
    if not (dropped := set(filter(is_scaffold, graph.latent))):
        return graph
    in_use = {*keep, *graph.exposure, *graph.outcome, *graph.adjusted}
    dropped |= {node for node in graph.children.get(PAST, ()) if graph.neighbours[node] <= dropped} - in_use

    def nodes(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in dropped)

    def edges(pairs: tuple[Edge, ...]) -> tuple[Edge, ...]:
        return tuple(pair for pair in pairs if dropped.isdisjoint(pair))

    return replace(
        graph,
        nodes=nodes(graph.nodes),
        latent=nodes(graph.latent),
        selected=nodes(graph.selected),
        directed=edges(graph.directed),
        bidirected=edges(graph.bidirected),
    )
