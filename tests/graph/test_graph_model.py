"""The graph type checks and orders what it is given."""

import pickle
from dataclasses import replace

import networkx as nx
import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import read_graph
from dagcheck.simulate import random_dag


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


@pytest.mark.parametrize("seed", range(10))
def test_relatives_and_order_agree_with_networkx(seed):
    dag = random_dag(12, rng=seed)
    graph = replace(dag, directed=dag.directed[4:], bidirected=dag.directed[:2], undirected=dag.directed[2:4])
    arrows, skeleton = nx.DiGraph(graph.directed), nx.Graph(dag.directed)
    for network in (arrows, skeleton):
        network.add_nodes_from(graph.nodes)
    for node in graph.nodes:
        assert graph.parents[node] == set(arrows.predecessors(node))
        assert graph.children[node] == set(arrows.successors(node))
        assert graph.ancestors[node] == nx.ancestors(arrows, node)
        assert graph.neighbours[node] == set(skeleton[node])
    assert list(graph.order) == [n for layer in nx.topological_generations(arrows) for n in sorted(layer)]


def test_what_is_cached_changes_neither_the_hash_nor_the_pickle():
    used, fresh = (read_graph("a -> b -> c; a <-> c") for _ in range(2))
    assert used.siblings["a"] == {"c"} and used.ancestors["c"] == {"a", "b"}
    assert hash(used) == hash(fresh) and len(pickle.dumps(used)) == len(pickle.dumps(fresh))
    copy = pickle.loads(pickle.dumps(used))
    assert copy == used and copy.order == ("a", "b", "c")


def test_the_repr_of_a_large_graph_is_one_short_line():
    assert len(repr(random_dag(300, rng=0))) < 150
