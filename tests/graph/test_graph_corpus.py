"""Real graphs, against what dagitty, Graphviz and networkx make of them."""

import json

import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.implications import implications
from dagcheck.graph.read import read_graph
from dagcheck.graph.statement import Statement


@pytest.fixture
def cases(corpus):
    answers = [json.loads(path.read_bytes()) for path in sorted(corpus.glob("graphs/*.expected.json"))]
    assert answers
    return [(corpus / "graphs" / answer["file"], answer) for answer in answers]


def test_nodes_edges_and_roles(cases):
    for path, expected in cases:
        if expected.get("other_edges"):
            with pytest.raises(GraphError, match="PAG"):
                read_graph(path)
            continue
        graph = read_graph(path)
        labels = {node: label for node, label in expected.get("labels", {}).items() if node.isdigit()}
        for role in ("nodes", "latent", "selected", "exposure", "outcome"):
            assert set(getattr(graph, role)) == {labels.get(n, n) for n in expected.get(role, [])}, path.name
        for kind, shape in (("directed", tuple), ("bidirected", frozenset), ("undirected", frozenset)):
            edges = {shape(labels.get(node, node) for node in edge) for edge in expected[kind]}
            assert set(map(shape, getattr(graph, kind))) == edges, path.name
        assert read_graph(graph.to_dagitty()) == read_graph(graph.to_dot()) == graph, path.name


def test_all_minimal_equals_dagittys_list(cases):
    for path, expected in cases:
        reference = expected.get("missing_edge", {})
        if reference.get("status") == "too_many":
            assert len(implications(path, "all-minimal")) == reference["count"], path.name
        elif reference.get("status") == "ok":
            statements = [
                Statement((s["x"],), (s["y"],), tuple(s["z"])).canonical()
                for s in reference["statements"]
                if not {s["x"], s["y"]} & set(expected["selected"])
            ]
            assert implications(path, "all-minimal") == sorted(statements), path.name
