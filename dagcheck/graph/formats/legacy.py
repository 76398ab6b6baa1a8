"""Two line-based formats: dagitty's legacy one, and Tetrad's, which causal-learn prints too."""

import re
from urllib.parse import unquote

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.arrows import mark_of_word
from dagcheck.graph.formats.tokens import syntax_error
from dagcheck.graph.limits import check_token_count

# A name, its status letters and perhaps a position: `X E @-1.2,1.6`.
_LEGACY_NODE = r"[ \t]*+([^\s{}]++)[ \t]++([01EOAUS]++)(?:[ \t]++@[-+.,\de]++)?[ \t]*+"
_LEGACY_NODES = re.compile(rf"\s*+(?:{_LEGACY_NODE}(?:\r\n|\r|\n|$))++(?=[ \t]*+(?:[\r\n]|$))")
_ROLE_OF_LETTER = {"E": "exposure", "O": "outcome", "U": "latent", "S": "selected", "A": "adjusted"}
_LINE = re.compile(r"\S[^\r\n]*+")
_TETRAD = re.compile(r"\s*+Graph Nodes:(?s:(.*?))Graph Edges:")
# An edge may be followed by its properties, and by how often each form of it came up in a bootstrap.
_TETRAD_REMARK = r"[\s;]++(?:dd|pd|nl|pl)\b|[\s;]++\[[^][]*+\](?::\s*+[-\d.,E]++)?"
_TETRAD_EDGE = re.compile(rf"(?:\d++\.\s++)?(.+?)\s([-<o]-[->o])\s++(.+?)(?:{_TETRAD_REMARK})*+[\s;]*+")


def is_legacy(text: str) -> bool:
    nodes = _LEGACY_NODES.match(text)
    return nodes is not None and ("@" in nodes[0] or bool(text[nodes.end() :].strip()))


def read_legacy(text: str, builder: GraphBuilder) -> None:
    """Nodes, a blank line, then an adjacency matrix or one line for each parent with its children."""
    check_token_count(len(text.split()))
    header = _LEGACY_NODES.match(text)
    assert header is not None
    nodes = []
    for line in _LINE.findall(header[0]):
        name, letters, *position = line.split()
        nodes.append(unquote(name))
        roles = {_ROLE_OF_LETTER[c]: True for c in letters if c in _ROLE_OF_LETTER}
        builder.add_node(nodes[-1], {**roles, "pos": "".join(position).lstrip("@")})
    lines = list(_LINE.finditer(text, header.end()))
    rows = [[unquote(word) for word in line[0].split() if word[0] != "@"] for line in lines]
    if len(rows) == len(nodes) and all(len(row) == len(nodes) and set(row) <= {"0", "1"} for row in rows):
        rows = [
            [parent, *(child for child, cell in zip(nodes, row, strict=True) if cell == "1")]
            for parent, row in zip(nodes, rows, strict=True)
        ]
    arrows = {(row[0], child) for row in rows for child in row[1:]}
    for line, row in zip(lines, rows, strict=True):
        for name in row:
            if name not in builder.nodes:
                hint = "In dagitty's legacy format, every node is listed above the blank line."
                raise syntax_error(text, line.start(), f"{name!r} is not a node", hint)
        for child in row[1:]:
            is_mirrored = child != row[0] and (child, row[0]) in arrows
            builder.add_edge(row[0], "<->" if is_mirrored else "->", child)


def is_tetrad(text: str) -> bool:
    return _TETRAD.match(text) is not None


def read_tetrad(text: str, builder: GraphBuilder) -> None:
    header = _TETRAD.match(text)
    assert header is not None
    for name in re.split("[;,]", header[1]):
        builder.add_node(name.strip().strip("()"), {"latent": name.strip().startswith("(")})
    for line in _LINE.finditer(text, header.end()):
        if line[0].startswith(("Graph Attributes:", "Graph Node Attributes:", "Ambiguous triples")):
            break
        edge = _TETRAD_EDGE.fullmatch(line[0][:1000])
        mark = edge and mark_of_word(edge[2])
        if not edge or not mark or not {edge[1], edge[3]} <= builder.nodes:
            hint = "An edge looks like `1. X1 --> X2`, between two of the nodes listed above."
            raise syntax_error(text, line.start(), "expected an edge", hint)
        builder.add_edge(edge[1], mark, edge[3])
