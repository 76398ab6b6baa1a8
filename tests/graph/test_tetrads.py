"""Trek separation against determinants in random linear models, and against dagitty."""

import json
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, strategies as st

from dagcheck import GraphError, read_graph, vanishing_tetrads
from dagcheck.graph.scaffold import with_unspecified
from dagcheck.graph.tetrads import tetrad_groups
from tests.support.graph_oracle import as_dag, random_graph


def sides(tetrad):
    i, j, k, l = tetrad  # noqa: E741
    return frozenset([frozenset((i, l)), frozenset((j, k))])


def zero_determinants(graph):
    """In exact arithmetic, with random whole numbers as coefficients and variances."""
    dag, rng = as_dag(graph)[0], np.random.default_rng(0)
    at = {node: place for place, node in enumerate(dag)}
    slopes, total = np.zeros((len(at), len(at)), dtype=object), np.eye(len(at), dtype=object)
    for a, b in dag.edges:
        slopes[at[b], at[a]] = int(rng.integers(1, 10**6))
    for _ in at:
        total = np.eye(len(at), dtype=object) + slopes @ total
    cov = (total * rng.integers(1, 10**6, len(at)).astype(object)) @ total.T
    return {
        sides((i, j, k, m))
        for i, j, k, m in permutations(graph.observed, 4)
        if cov[at[i], at[j]] * cov[at[k], at[m]] == cov[at[i], at[k]] * cov[at[j], at[m]]
    }


@given(st.integers(0, 10_000))
def test_tetrads_and_their_groups_are_the_zero_determinants(seed):
    graph = random_graph(seed, size=8, density=0.4, latent=0.25, bidirected=0.05)
    truth = zero_determinants(graph)
    assert sorted(map(sides, vanishing_tetrads(graph)), key=hash) == sorted(truth, key=hash)
    groups = tetrad_groups(graph)
    assert {frozenset(map(frozenset, (g.x, two))) for g in groups for two in combinations(g.y, 2)} == truth


def test_dagitty_lists_these_and_no_other_that_vanishes(root):
    lines = (root / "tests" / "reference" / "tetrads.jsonl").read_text().splitlines()
    assert len(lines) == 300
    for answer in map(json.loads, lines):
        graph = read_graph(answer["graph"])
        ours, theirs = set(map(sides, vanishing_tetrads(graph))), set(map(sides, answer["tetrads"].split()))
        assert ours == theirs or ours == theirs & zero_determinants(graph)


def test_three_factors_of_three_items_have_162_in_nine_groups():
    graph = read_graph("f =~ a + b + c; g =~ d + e + h; k =~ i + j + m")
    assert (len(vanishing_tetrads(graph)), len(tetrad_groups(graph))) == (162, 9)


def test_what_is_left_unspecified_is_no_single_factor():
    assert tetrad_groups(with_unspecified(read_graph("dag { a; b; c; d }"), [list("abcd")])) == []


def test_selection_is_refused():
    with pytest.raises(GraphError, match="selected nodes"):
        vanishing_tetrads("dag { s [selected]; {a b c d} -> s }")
