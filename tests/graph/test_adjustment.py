import random

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from dagcheck.errors import GraphError
from dagcheck.graph.adjustment import is_adjustment_set, minimal_adjustment_sets
from dagcheck.graph.read import read_graph
from tests.support.graph_oracle import (
    Paths,
    as_dag,
    as_mag,
    extensions,
    minimal,
    random_graph,
    random_pdag,
    subsets,
)

seeds = st.integers(0, 2**32)
examples = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def sets(text):
    return sorted(minimal_adjustment_sets(read_graph(text), "x", "y"))


def question(graph, seed, most=2):
    rng = random.Random(seed)
    names = rng.sample(graph.observed, len(graph.observed))
    i, j = rng.randint(1, most), rng.randint(1, most)
    return names[:i], names[i : i + j], subsets(names[i + j :])


def assert_valid_sets(graph, x, y, candidates, valid):
    assert [z for z in candidates if is_adjustment_set(graph, x, y, z)] == valid
    assert sorted(minimal_adjustment_sets(graph, x, y)) == sorted(minimal(valid))


@examples
@given(seeds)
def test_sets_match_the_criterion_checked_path_by_path(seed):
    graph = random_graph(seed, density=0.35, latent=0.1, bidirected=0.05)
    x, y, candidates = question(graph, seed)
    if y:
        paths = Paths(graph)
        assert_valid_sets(graph, x, y, candidates, [z for z in candidates if paths.adjusts(x, y, z)])


@examples
@given(seeds)
def test_valid_sets_recover_the_effect_in_a_linear_model_with_selection(seed):
    graph = random_graph(seed, density=0.35, latent=0.1, bidirected=0.05, selected=0.15)
    x, y, candidates = question(graph, seed, most=1)
    if not y:
        return
    dag, _ = as_dag(graph)
    index = {node: i for i, node in enumerate(dag)}
    weights, rng = np.zeros((len(dag), len(dag))), np.random.default_rng(seed)
    for a, b in dag.edges:
        weights[index[b], index[a]] = rng.uniform(0.5, 1.5)
    effects = np.linalg.inv(np.eye(len(dag)) - weights)
    covariance = effects @ effects.T
    for z in candidates:
        if is_adjustment_set(graph, x, y, z):
            columns = [index[node] for node in (*x, *z, *graph.selected)]
            slopes = np.linalg.solve(covariance[np.ix_(columns, columns)], covariance[columns, index[y[0]]])
            assert slopes[0] == pytest.approx(effects[index[y[0]], index[x[0]]], abs=1e-8)


@examples
@given(seeds)
def test_a_set_for_a_partly_directed_graph_is_valid_in_every_extension(seed):
    graph = random_pdag(seed)
    if dags := [Paths(dag) for dag in extensions(graph)]:
        x, y, candidates = question(graph, seed)
        valid = [z for z in candidates if all(dag.adjusts(x, y, z) for dag in dags)]
        assert_valid_sets(graph, x, y, candidates, valid)


@examples
@given(seeds)
def test_a_set_for_a_mag_is_valid_in_the_dag_behind_it(seed):
    dag = random_graph(seed, density=0.4, latent=0.2)
    x, y, candidates = question(dag, seed, most=1)
    if y:
        mag, paths = as_mag(dag), Paths(dag)
        assert all(paths.adjusts(x, y, z) for z in candidates if is_adjustment_set(mag, x, y, z))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x -> y", [()]),
        ("x <- a <- b -> y <- x", [("a",), ("b",)]),
        ("x -> m -> y; x <-> y", []),
        ("x -> y; x <-> m <-> y", [()]),
        ("x <- u -> y <- x; u [latent]", []),
        ("x -> y; x -> s; s [selected]", [()]),
        ("x -> y -> s; s [selected]", []),
        ("x -> y <- z -> s; s [selected]", []),
        ("pdag { x -- y }", []),
        ("mag { x -> y }", []),
        ("mag { z -> x -> y }", [()]),
        ("mag { v -> c <-> x -> y; c -> y }", [("c",)]),
    ],
)
def test_textbook_cases(text, expected):
    assert sets(text) == expected


def test_sets_come_lazily():
    graph = read_graph("x -> y;" + ";".join(f"x <- a{i} -> b{i} -> y" for i in range(40)))
    assert len(next(minimal_adjustment_sets(graph, "x", "y"))) == 40


@pytest.mark.parametrize(
    ("text", "exposure", "message"),
    [
        ("mag { a -- x -> y }", "x", "not supported"),
        ("x -> y", "y", "both an exposure and an outcome"),
        ("x -> y", (), "need both"),
        ("x -> y", "X", "no node 'X'"),
    ],
)
def test_refusals(text, exposure, message):
    with pytest.raises(GraphError, match=message):
        minimal_adjustment_sets(read_graph(text), exposure, "y")


@pytest.mark.parametrize("source", ["z -> x -> y <- z", [("z", "x"), ("x", "y"), ("z", "y")]])
def test_any_source_of_a_graph(source):
    assert list(minimal_adjustment_sets(source, "x", "y")) == [("z",)]
    assert is_adjustment_set(source, "x", "y", "z") and not is_adjustment_set(source, "x", "y", [])
