"""What DOT statements mean: scoped defaults, edges between groups, and labels."""

import re
from collections import ChainMap
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.diagram import Attributes, Diagram, shown_text
from dagcheck.graph.formats.dot_syntax import DEFAULTS, Braces, ParsedDot
from dagcheck.graph.formats.tokens import Token


@dataclass
class _Scope:
    """A graph or subgraph. Its defaults apply to what is created after them."""

    defaults: dict[str, ChainMap[str, object]]
    nodes: dict[str, None] = field(default_factory=dict)
    named: dict[str, "_Scope"] = field(default_factory=dict)

    def enter(self, name: str | None) -> "_Scope":
        inner = _Scope({target: attributes.new_child() for target, attributes in self.defaults.items()})
        return inner if name is None else self.named.setdefault(name, inner)


def read_dot(text: str, builder: GraphBuilder) -> None:
    reader, top = _Reader(ParsedDot(text)), _Scope({target: ChainMap() for target in DEFAULTS})
    reader.run(0, top)
    reader.diagram.add_to(builder)
    builder.ancestral = top.defaults["graph"].get("type") == "mag"


class _Reader:
    def __init__(self, dot: ParsedDot) -> None:
        self.dot = dot
        self.diagram = Diagram()
        self.visited: dict[str, list[dict[str, None]]] = {}  # the middle of a chain is in two edges

    def run(self, number: int, scope: _Scope) -> None:
        block = self.dot.blocks[number]
        scope.defaults["graph"].update(self._attributes(block))
        for item in sorted(block.get_nodes() + block.get_edges(), key=lambda item: item.get_sequence()):
            attributes = self._attributes(item)
            if item.obj_dict["type"] == "edge":
                self._edges(item.get_source(), item.get_destination(), attributes, scope)
            elif item.get_name() in DEFAULTS:
                scope.defaults[item.get_name()].update(attributes)
            else:
                for node in self._nodes(item.get_name(), scope):
                    self.diagram.nodes[node].update(attributes)

    def _edges(self, tail: str, head: str, attributes: Attributes, scope: _Scope) -> None:
        self._nodes(tail, scope)
        heads = self._nodes(head, scope)  # may reopen a named subgraph, and so add to the tails
        attributes = {**scope.defaults["edge"], **attributes}
        for a, b in product(self._nodes(tail, scope), heads):
            self.diagram.add_edge(a, self.dot.placeholders[head].mark, b, attributes)

    def _nodes(self, key: str, scope: _Scope) -> list[str]:
        if key not in self.visited:
            self.visited[key] = [self._visit(member, scope) for member in self.dot.placeholders[key].members]
        return [node for group in self.visited[key] for node in group]

    def _visit(self, member: Token | Braces, scope: _Scope) -> dict[str, None]:
        if isinstance(member, Braces):
            inner = scope.enter(member.name)
            self.run(member.number, inner)
            nodes = inner.nodes
        else:
            nodes = {member.value: None}
            self.diagram.add_node(member.value, scope.defaults["node"])
        scope.nodes.update(nodes)
        return nodes

    def _attributes(self, item: Any) -> Attributes:
        attributes: Attributes = {}
        for key, value in item.get_attributes().items():
            name = self._token(key).value
            read = _label_text if name == "label" else lambda token: token.value
            attributes[name] = True if value is None else read(self._token(value))
        return attributes

    def _token(self, key: str) -> Token:
        token = self.dot.placeholders[key].members[0]
        assert isinstance(token, Token)
        return token


def _label_text(label: Token) -> str | None:
    """A label as the words that Graphviz would show. `\\N` stands for the id, so it is no label."""
    if label.kind == "html":
        return shown_text(label.value)
    return None if "\\N" in label.value else " ".join(re.sub(r"\\[nlr]", " ", label.value).split())
