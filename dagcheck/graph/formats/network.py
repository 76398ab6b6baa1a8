"""A networkx graph, whether the user made it or networkx parsed it from GML or GraphML."""

from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from dagcheck.errors import GraphError
from dagcheck.graph.builder import ZERO_WEIGHT, GraphBuilder
from dagcheck.graph.formats.arrows import recorded_mark
from dagcheck.graph.formats.diagram import Attributes, Diagram


def add_network(
    network: Any, names: Mapping[Any, str], edges: Iterable[tuple[Any, str, Any, Any]], builder: GraphBuilder
) -> None:
    """Add the nodes in `names`, and edges as (a, the mark unless the attributes give one, b, attributes).

    A node that is not in `names` is a box around a group of nodes.
    """
    check_distinct(names.values())
    diagram, zeros = Diagram(), []
    for node, name in names.items():
        attributes = _as_text(network.graph.get("node_default", {}) | network.nodes[node])
        if {"SUID", "suid"} & attributes.keys():  # Cytoscape saves which nodes the mouse had selected
            attributes.pop("selected", None)
        diagram.add_node(name, attributes)
    for a, mark, b, attributes in edges:
        if a not in names or b not in names:
            raise GraphError(f"The edge from {a} to {b} ends at a group or at no node. Join two nodes.")
        attributes = network.graph.get("edge_default", {}) | attributes
        weight = attributes.get("weight")
        if isinstance(weight, Real) and weight == 0:  # as text it came from DOT, where it is layout
            zeros.append(f"{names[a]} {mark} {names[b]}")
        else:
            diagram.add_edge(names[a], recorded_mark(mark, attributes), names[b], _as_text(attributes))
    diagram.add_to(builder)
    builder.note(ZERO_WEIGHT, zeros)


def _as_text(attributes: Mapping[Any, Any]) -> Attributes:
    """A graph that came through pydot still has DOT's quotes."""
    return {str(key): str(value).strip('"') for key, value in attributes.items() if value is not None}


def check_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise GraphError(f"Two nodes have the name {name!r}. Give each its own.")
