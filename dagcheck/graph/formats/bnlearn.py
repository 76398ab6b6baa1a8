"""bnlearn's model strings: `[a][c][b|a:c]`, each node with its parents."""

import re

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.tokens import syntax_error
from dagcheck.graph.limits import check_token_count

_NODE = re.compile(r"\[([^][|\"',]++)(?:\|([^][|\"',]++))?\]")
# R prints a string as [1] "...".
_MODEL = re.compile(rf"""\s*+(?:\[1\]\s++(?="))?["']?((?:\s*+{_NODE.pattern})++)\s*+["']?\s*+""")


def is_model_string(text: str) -> bool:
    return _MODEL.fullmatch(text) is not None


def read_model_string(text: str, builder: GraphBuilder) -> None:
    check_token_count(text.count("[") + text.count(":"))
    model = _MODEL.fullmatch(text)
    assert model is not None
    nodes = list(_NODE.finditer(text, *model.span(1)))
    for node in nodes:
        builder.add_node(node[1].strip())
    for node in nodes:
        for parent in map(str.strip, node[2].split(":") if node[2] else ()):
            if parent not in builder.nodes:
                hint = "Every node has brackets of its own, and colons separate parents: [a][c][b|a:c]."
                raise syntax_error(text, node.start(2), f"{parent!r} is not a node", hint)
            builder.add_edge(parent, "->", node[1].strip())
