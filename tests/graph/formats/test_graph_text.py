"""Text that we write reads back the same, and any text that we read gives a graph or a clear error."""

from dataclasses import replace
from itertools import combinations

import pygraphviz
import pytest
from hypothesis import given, settings, strategies as st

from dagcheck.common.quoting import quote
from dagcheck.errors import DagcheckError, GraphError, UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import read_graph
from dagcheck.graph.statement import Statement, parse_statement
from dagcheck.graph.write import write_dot

AWKWARD = [
    "<b>x</b>",
    "=1+1",
    "[red]",
    'say "hi"',
    "back\\",
    "\\N",
    "node",
    "graph",
    "a:b",
    "a -> b",
    "0",
    "-1",
]
names = st.sampled_from([*AWKWARD, "o", "1e-3", "a\\\nb"]) | st.text(min_size=1, max_size=6)
examples = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@examples
@given(st.lists(names, min_size=4, max_size=4, unique=True).map(sorted), st.booleans())
def test_any_names_read_back(nodes, ancestral):
    a, b, c, d = nodes
    graph = Graph(tuple(nodes), ((b, a),), ((b, c),), ((c, d),), (a,), (b,), (c,), (d,), ancestral)
    assert read_graph(graph.to_dagitty()) == graph
    assert read_graph(graph.to_dot()) == graph
    assert parse_statement(f"{quote(a)} _||_ {quote(b)} | {quote(c)}") == Statement((a,), (b,), (c,))


def test_graphviz_reads_our_dot():
    nodes = tuple(sorted(AWKWARD))
    graph = Graph(nodes, tuple((nodes[0], node) for node in nodes[1:]))
    drawn = pygraphviz.AGraph(string=graph.to_dot())
    assert {node.replace("\\\\", "\\") for node in drawn.nodes()} == set(nodes)
    assert drawn.number_of_edges() == len(graph.directed)


def test_attributes_for_drawing_change_nothing():
    graph = replace(read_graph("a -> b"), latent=("a",))
    text = write_dot(graph, {"label": 'x"; c -> d; "'}, {"b": {"xlabel": '"] e ["', "color": "red"}})
    assert read_graph(text) == graph


PIECES = [
    "a",
    "b",
    "1",
    " ",
    "\n",
    "->",
    "<->",
    "--",
    "~",
    "+",
    "*",
    "node",
    "edge",
    "subgraph",
    *"{}[]();,=:<>@|`'\"",
]


FRAMES = {
    "dag {{ {} }}": "{0} -> {1}; ",
    "digraph {{ {} }}": "{0} -> {1}; ",
    "{}\n": "{1} ~ {0}\n",
    "from,to\n{}": "{0},{1}\n",
    "dagify({})": "{1} ~ {0}, ",
    "g <- dagitty('{}')": "{0} -> {1}\n",
    "psem({} data = d)": "lm({1} ~ {0}, d), ",
    "edges = [{}]": "('{0}', '{1}'), ",
}


@settings(examples, max_examples=400)
@given(
    st.sampled_from(sorted(FRAMES)),
    st.sets(st.sampled_from(list(combinations("abcde", 2))), min_size=1),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4),
    st.integers(0, 60),
)
def test_a_graph_is_read_and_a_damaged_one_is_read_or_refused(frame, edges, pieces, place):
    text = frame.format("".join(FRAMES[frame].format(*edge) for edge in sorted(edges)))
    assert set(read_graph(text).directed) == edges
    try:
        graph = read_graph(text[:place] + "".join(pieces) + text[place:] + "\n")
    except DagcheckError:
        return
    assert read_graph(graph.to_dagitty()) == graph


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x _||_ y", Statement(("x",), ("y",))),
        ("x_||_y|", Statement(("x",), ("y",))),
        (" x ⊥ y | a,b ", Statement(("x",), ("y",), ("a", "b"))),
        ("x, w ⊥⊥ y | a, a", Statement(("x", "w"), ("y",), ("a",))),
        ("blood pressure ⫫ mother's age", Statement(("blood pressure",), ("mother's age",))),
        ("\"a, b\" _||_ 'c|d' | “e”", Statement(("a, b",), ("c|d",), ("e",))),
    ],
)
def test_parse_statement(text, expected):
    assert parse_statement(text) == expected


@pytest.mark.parametrize(
    "text", ["", "x", "x | y", "x _||_", "x _||_ y | a,, b", '"x _||_ y', "x _||_ y | x"]
)
def test_bad_statements(text):
    with pytest.raises(UsageError, match="statement"):
        parse_statement(text)


@pytest.mark.parametrize("mark", ["unmeasured", "treatment"])
def test_any_role_after_an_edge_is_refused(mark):
    with pytest.raises(GraphError, match="statement of its own"):
        read_graph(f"x <- u [{mark}]")
