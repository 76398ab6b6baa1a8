"""Graphs as dagitty and DOT text. Whatever a node is called, its name stays text and reads back the same."""

import re
from collections.abc import Iterator, Mapping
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
    for node in graph.nodes:
        roles = ['observed="no"' if role == "latent" else f"{role}=true" for role in graph.roles(node)]
        drawing = _dot_attributes((node_attrs or {}).get(node, {}))
        lines.append(quote(node) + _bracket(roles + _label(graph, node) + drawing))
    for a, mark, b in graph.edges():
        lines.append(f"{quote(a)} -> {quote(b)}{_bracket([_DOT_EDGE_ATTRIBUTES[mark]])}")
    return _block("digraph", [f"{line};" for line in lines])


def write_dagitty(graph: Writable) -> str:
    nodes = [_dagitty_id(node) + _bracket([*graph.roles(node), *_label(graph, node)]) for node in graph.nodes]
    edges = [f"{_dagitty_id(a)} {mark} {_dagitty_id(b)}" for a, mark, b in graph.edges()]
    return _block(graph.type, nodes + edges)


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
