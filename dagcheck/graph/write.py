"""Graphs as dagitty and DOT text. Whatever a node is called, its name stays text and reads back the same."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from dagcheck.common.quoting import quote

# Ids that tools number their nodes with. Such a node is known by its label.
SERIAL_ID = re.compile(r"(?:n|node)?_?\d+", re.IGNORECASE)
_DOT_EDGE_ATTRIBUTES = {"->": "", "<->": "dir=both", "--": "dir=none"}

_DAGITTY_BARE = re.compile(r"(?!(?:graph|node|edge|digraph|dag|pdag|mag|pag)$)[A-Za-z0-9_.]+", re.IGNORECASE)


class Writable(Protocol):
    """What the writers ask of a `Graph`, which calls them."""

    @property
    def type(self) -> str: ...
    @property
    def nodes(self) -> tuple[str, ...]: ...
    @property
    def aliases(self) -> tuple[tuple[str, str], ...]: ...
    @property
    def positions(self) -> tuple[tuple[str, str], ...]: ...
    def roles(self, node: str) -> tuple[str, ...]: ...
    def edges(self) -> Iterator[tuple[str, str, str]]: ...


def write_dot(
    graph: Writable,
    graph_attrs: Mapping[str, str] | None = None,
    node_attrs: Mapping[str, Mapping[str, str]] | None = None,
) -> str:
    """DOT text, with any further attributes for the drawing.

    Every id and value is quoted, so none is a keyword, a port or HTML.
    """
    lines = _dot_attributes({"type": "mag"} if graph.type == "mag" else {}) + _dot_attributes(
        graph_attrs or {}
    )
    places = dict(graph.positions)
    for node in graph.nodes:
        drawing = _dot_attributes((node_attrs or {}).get(node, {}))
        lines.append(
            dot_node(node, graph.roles(node), _label(graph, node) + place(places.get(node)) + drawing)
        )
    return _block("digraph", [f"{line};" for line in [*lines, *map(dot_edge, graph.edges())]])


def dot_node(node: str, roles: Sequence[str], attributes: Sequence[str]) -> str:
    return quote(node) + _bracket([*map(dot_role, roles), *attributes])


def dot_role(role: str) -> str:
    return 'observed="no"' if role == "latent" else f"{role}=true"


def dot_edge(edge: tuple[str, str, str]) -> str:
    return f"{quote(edge[0])} -> {quote(edge[2])}{_bracket([_DOT_EDGE_ATTRIBUTES[edge[1]]])}"


def write_dagitty(graph: Writable) -> str:
    places = dict(graph.positions)
    nodes = [
        dagitty_node(node, graph.roles(node), _label(graph, node) + place(places.get(node)))
        for node in graph.nodes
    ]
    return _block(graph.type, [*nodes, *map(dagitty_edge, graph.edges())])


def dagitty_node(node: str, roles: Sequence[str], attributes: Sequence[str]) -> str:
    return _dagitty_id(node) + _bracket([*roles, *attributes])


def dagitty_edge(edge: tuple[str, str, str]) -> str:
    return f"{_dagitty_id(edge[0])} {edge[1]} {_dagitty_id(edge[2])}"


def place(position: str | None) -> list[str]:
    return [f"pos={quote(position)}"] if position else []


def _dot_attributes(attributes: Mapping[str, str]) -> list[str]:
    return [f"{key}={quote(value)}" for key, value in attributes.items()]


def _dagitty_id(name: str) -> str:
    return name if _DAGITTY_BARE.fullmatch(name) else quote(name)


def _label(graph: Writable, node: str) -> list[str]:
    # A serial id would be renamed by its label on reading, and a serial label says nothing.
    return [
        f"label={quote(alias)}"
        for name, alias in graph.aliases
        if name == node and not SERIAL_ID.fullmatch(name) and not SERIAL_ID.fullmatch(alias)
    ]


def _bracket(attributes: list[str]) -> str:
    return f" [{', '.join(attributes)}]" if any(attributes) else ""


def _block(keyword: str, lines: list[str]) -> str:
    return keyword + " {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def is_dot(text: str) -> bool:
    return bool(re.search(r"(?i)\bdigraph\b", text))
