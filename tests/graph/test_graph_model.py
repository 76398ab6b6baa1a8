"""The graph type checks and orders what it is given."""

import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import read_graph


def test_lists_in_any_order_make_the_same_graph():
    graph = Graph(["c", "b", "a", "a"], [["b", "c"], ("a", "b"), ("a", "b")], [("c", "a")], latent={"c", "b"})
    expected = read_graph("a -> b -> c; a <-> c; {b c} [latent]")
    assert graph == expected and hash(graph) == hash(expected)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"directed": [("a", "c")]}, "name 'c'"),
        ({"bidirected": [("a", "c")]}, "name 'c'"),
        ({"outcome": ["y"]}, "name 'y'"),
        ({"directed": [("a", "b"), ("b", "a")]}, "cycle: a -> b -> a"),
        ({"directed": ["ab"]}, "pairs"),
        ({"directed": [("a", "->", "b")]}, "pairs"),
        ({"undirected": None}, "pairs"),
        ({"nodes": "a -> b"}, "read_graph"),
        ({"nodes": [1, 2]}, "names"),
        ({"latent": None}, "names"),
    ],
)
def test_bad_fields(fields, message):
    with pytest.raises(GraphError, match=message):
        Graph(**{"nodes": ("a", "b"), **fields})
