"""What is left unspecified must hold however those nodes relate."""

import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st

import dagcheck
from dagcheck.errors import DagcheckError
from dagcheck.graph.implications import implications
from dagcheck.graph.scaffold import with_unspecified
from tests.support.graph_oracle import as_dag, random_graph


@given(st.integers(0, 10_000))
def test_statements_hold_whatever_joins_the_group(seed):
    graph, rng = random_graph(seed, bidirected=0.05), random.Random(seed)
    group = rng.sample(graph.nodes, 3)
    statements = implications(with_unspecified(graph, [group]))
    dag, _ = as_dag(graph)
    for a, b in combinations(group, 2):
        if rng.random() < 0.5:
            dag.add_edges_from([((a, b), a), ((a, b), b)])
        if rng.random() < 0.7 and not nx.has_path(dag, b, a):
            dag.add_edge(a, b)
    assert all(nx.is_d_separator(dag, set(s.x), set(s.y), set(s.given)) for s in statements)


@pytest.fixture
def baseline():
    u, a, b, x, y = np.random.default_rng(0).normal(size=(5, 1000))
    x = x + 2 * u + a + b
    return {"a": u + a, "b": u + b, "x": x, "y": x + y + u + a}


def test_related_covariates_are_no_violation_and_other_faults_remain(baseline):
    report = dagcheck.check("a -> x; b -> x -> y", baseline, unspecified=[["a", "b"]])
    assert [str(each.statement) for each in report.violations][:1] == ["a _||_ y | x"]
    assert not any({*each.x, *each.y} == {"a", "b"} for each in report.tests)
    edits = [repair for finding in report.findings for repair in finding.repairs]
    assert edits and all(set(each.graph.nodes) == set("abxy") for each in edits)
    assert not any(set(each.edge[::2]) == {"a", "b"} for each in edits)
    assert "\0" not in report.to_html() + str(report) and "\\u0000" not in report.to_json()


@pytest.mark.parametrize(
    ("graph", "group", "message"),
    [
        ("a -> x; b -> x", ["a", "zz"], "'zz', which is not a node"),
        ("a -> x; b -> x", ["a"], "two nodes or more"),
        ("pdag { a -- x; x -- b }", ["a", "b"], "needs a DAG"),
    ],
)
def test_bad_groups_are_refused(baseline, graph, group, message):
    with pytest.raises(DagcheckError, match=message):
        dagcheck.check(graph, baseline, unspecified=[group])
