"""What a censored time changes in a graph, and in the statements that are tested."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from dagcheck.common.wording import listed
from dagcheck.graph.builder import unknown_node
from dagcheck.graph.graph import ROLES, Edge, Graph
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import Statement


def with_one_node(graph: Graph, node: str, columns: Collection[str]) -> Graph:
    """The graph in which nodes named after the time or the event column have become the censored `node`."""
    if not (parts := sorted(set(columns).intersection(graph.nodes) - {node})):
        if node not in graph.nodes:
            raise unknown_node(node, graph.nodes)
        return graph

    def renamed(names: Collection[str]) -> tuple[str, ...]:
        return tuple(node if name in parts else name for name in names)

    def edges(pairs: tuple[Edge, ...]) -> tuple[Edge, ...]:
        return tuple((a, b) for a, b in map(renamed, pairs) if a != b)

    return replace(
        graph,
        nodes=renamed(graph.nodes),
        directed=edges(graph.directed),
        bidirected=edges(graph.bidirected),
        undirected=edges(graph.undirected),
        notes=(*graph.notes, f"The censored time {node} takes the place and the edges of {listed(parts)}."),
        **{role: renamed(getattr(graph, role)) for role in ROLES},  # type: ignore[arg-type]
    )


def given_causes(graph: Graph, statements: Sequence[Statement], censored: Collection[str]) -> list[Statement]:
    """Each statement about a censored time, also given all its observed causes if the graph implies that.

    A cause that is left out, and that also ends follow-up, would make the censoring informative.
    """
    separation, usable = Separation(graph), set(graph.observed).difference(censored)

    def widened(statement: Statement) -> Statement:
        sides = statement.x + statement.y
        causes = usable & set().union(*(graph.parents[name] for name in sides if name in censored))
        wider = replace(statement, given=tuple(sorted(causes.union(statement.given).difference(sides))))
        return wider if causes and separation.implies(wider) else statement

    return list(dict.fromkeys(map(widened, statements)))
