"""What each of the editor's controls does to a graph. One that cannot be done raises `GraphError`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from dagcheck.errors import GraphError
from dagcheck.graph.builder import unknown_node
from dagcheck.graph.graph import ROLES, Graph
from dagcheck.graph.traversal import Arrow

# A node cannot have both. It can be latent and the exposure, as in dagitty.
_AT_ODDS = [{"exposure", "outcome", "adjusted", "selected"}, {"latent", "adjusted", "selected"}]


def add_edge(graph: Graph, edge: Arrow) -> Graph:
    """An arrow takes the place of an edge of unknown direction."""
    a, mark, b = edge
    if a == b:
        raise GraphError("An edge needs two different nodes.")
    return graph.with_edges([edge], [(min(a, b), "--", max(a, b))] if mark == "->" else [])


def remove_edge(graph: Graph, edge: Arrow) -> Graph:
    return graph.with_edges([], [_own(graph, edge)])


def reverse_edge(graph: Graph, edge: Arrow) -> Graph:
    return graph.with_edges([edge[::-1]], [_own(graph, edge)])


def remove_node(graph: Graph, node: str) -> Graph:
    if graph.nodes == (_known(graph, node),):
        raise GraphError("A graph needs at least one node.")
    return graph.without(node)


def set_role(graph: Graph, node: str, role: str, has_it: bool) -> Graph:
    lost = {role}.union(*(roles for roles in _AT_ODDS if has_it and role in roles))
    roles: dict[str, Any] = {each: set(getattr(graph, each)) - {_known(graph, node)} for each in lost}
    roles[role] |= {node} if has_it else set()
    return replace(graph, **roles)


def repair(graph: Graph, checked: Graph, repaired: Graph) -> Graph:
    """Only the difference is taken over: a checked graph may also hold what follows from the design."""
    before, after = set(checked.edges()), set(repaired.edges())
    edited = graph.with_edges(after - before, [_own(graph, edge) for edge in before - after])
    # An edit that breaks a MAG's rules makes it a DAG with selected nodes.
    selected = set(repaired.selected).intersection(edited.nodes).union(edited.selected)
    return replace(edited, ancestral=repaired.ancestral, selected=tuple(selected))


def with_roles_of(graph: Graph, roles: Collection[tuple[str, str]]) -> Graph:
    """`roles` are pairs of a node and its role. Those of nodes that the graph lacks are passed over."""
    added: dict[str, Any] = {
        role: (*getattr(graph, role), *(node for node, its in roles if its == role and node in graph.nodes))
        for role in ROLES
    }
    return replace(graph, **added)


def _known(graph: Graph, node: str) -> str:
    if node not in graph.nodes:
        raise unknown_node(node, graph.nodes)
    return node


def _own(graph: Graph, edge: Arrow) -> Arrow:
    if edge not in graph.edges():
        raise GraphError(f"Your graph has no edge {' '.join(edge)}.")
    return edge
