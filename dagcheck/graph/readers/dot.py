"""What DOT statements mean: scoped defaults, edges between groups, labels and arrow marks."""

import html
import re
from collections import ChainMap
from dataclasses import dataclass, field
from itertools import pairwise, product

from dagcheck.graph.builder import GraphBuilder, check_edge_count
from dagcheck.graph.readers.arrows import drawn_mark
from dagcheck.graph.readers.dot_shapes import DEFAULTS
from dagcheck.graph.readers.dot_syntax import Attributes, Block, Chain, parse_dot
from dagcheck.graph.readers.tokens import Token, Tokens


@dataclass
class _Scope:
    """A graph or subgraph. Its defaults apply to what is created after them."""

    defaults: dict[str, ChainMap[str, str]]
    nodes: dict[str, None] = field(default_factory=dict)
    named: dict[str, "_Scope"] = field(default_factory=dict)

    def enter(self, name: str | None) -> "_Scope":
        inner = _Scope({target: attributes.new_child() for target, attributes in self.defaults.items()})
        return inner if name is None else self.named.setdefault(name, inner)


def read_dot(text: str, builder: GraphBuilder) -> None:
    reader, top = _Reader(builder), _Scope({target: ChainMap() for target in DEFAULTS})
    reader.run(parse_dot(Tokens(text)), top)
    reader.finish()
    builder.ancestral = top.defaults["graph"].get("type") == "mag"


class _Reader:
    def __init__(self, builder: GraphBuilder) -> None:
        self.builder = builder
        self.nodes: dict[str, dict[str, str]] = {}
        self.invisible: list[str] = []
        self.undrawn_tails: list[str] = []

    def run(self, block: Block, scope: _Scope) -> None:
        for statement in block.statements:
            if isinstance(statement, Chain):
                self._chain(statement, scope)
            else:
                scope.defaults[statement.target].update(_plain(statement.attributes))

    def finish(self) -> None:
        spacers = []
        for node, attributes in self.nodes.items():
            if _is_invisible(attributes) and node not in self.builder.nodes:
                spacers.append(node)
            else:
                self.builder.add_node(node, attributes)
        self.builder.note("Left out as layout, since they are invisible", spacers + self.invisible)
        self.builder.note("As in Graphviz, `arrowtail` needs dir=both. Ignored on", self.undrawn_tails)

    def _chain(self, chain: Chain, scope: _Scope) -> None:
        # Visit every operand before listing its nodes, since a later one may reopen a named subgraph.
        first, *others = [self._operand(operand, scope) for operand in chain.operands]
        groups = [list(first)]
        marks = []
        for mark, nodes in zip(chain.marks, others, strict=True):
            if mark.kind == "edge":
                marks.append(mark.value)
                groups.append([])
            groups[-1] += nodes
        attributes = _plain(chain.attributes)
        if not marks:
            for node in groups[0]:
                self.nodes[node].update(attributes)
        attributes = {**scope.defaults["edge"], **attributes}
        for written, (tails, heads) in zip(marks, pairwise(groups), strict=True):
            for a, b in product(tails, heads):
                self._edge(a, written, b, attributes)

    def _edge(self, a: str, written: str, b: str, attributes: dict[str, str]) -> None:
        mark = drawn_mark(written, attributes)
        if _is_invisible(attributes):
            self.invisible.append(f"{a} {written} {b}")
            check_edge_count(len(self.invisible))
            return
        if mark == "->" and attributes.get("arrowtail", "none") != "none" and "dir" not in attributes:
            self.undrawn_tails.append(f"{a} -> {b}")
        self.builder.add_edge(a, mark, b)

    def _operand(self, operand: Token | Block, scope: _Scope) -> dict[str, None]:
        if isinstance(operand, Block):
            inner = scope.enter(operand.name)
            self.run(operand, inner)
            nodes = inner.nodes
        else:
            nodes = {operand.value: None}
            if operand.value not in self.nodes:
                self.nodes[operand.value] = dict(scope.defaults["node"])
        scope.nodes.update(nodes)
        return nodes


def _is_invisible(attributes: dict[str, str]) -> bool:
    return "invis" in attributes.get("style", "")


def _plain(attributes: Attributes) -> dict[str, str]:
    return {
        key: "" if token is None else _label_text(token) if key == "label" else token.value
        for key, token in attributes.items()
    }


def _label_text(label: Token) -> str:
    """A label as the words that Graphviz would show. `\\N` stands for the id, so it adds no name."""
    if label.kind == "html":
        text = html.unescape(re.sub(r"<[^<>]*>", "", re.sub(r"(?i)<br|</td", r" \g<0>", label.value)))
    else:
        text = "" if "\\N" in label.value else re.sub(r"\\[nlr]", " ", label.value)
    return " ".join(text.split())
