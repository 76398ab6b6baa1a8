import random
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings, strategies as st

from dagcheck.errors import GraphError, LimitError, UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import KINDS, implications, untestable_pairs
from dagcheck.graph.pdag import orient_compelled
from dagcheck.graph.read import read_graph
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import Statement
from tests.support.graph_oracle import Paths, as_mag, extensions, random_graph, random_pdag

seeds = st.integers(0, 2**32)
examples = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def listed(text, kind="pairs"):
    return [str(statement) for statement in implications(text, kind)]


def mixed_graph(seed, size=7):
    return random_graph(seed, size=size, density=2 / size, latent=0.15, bidirected=0.5 / size, selected=0.1)


@examples
@given(seeds)
def test_all_minimal_and_pairs_match_brute_force(seed):
    graph = mixed_graph(seed)
    paths = Paths(graph)
    expected = {(x, y): paths.minimal_separators(x, y) for x, y in combinations(graph.observed, 2)}
    everything = sorted(Statement((x,), (y,), z) for (x, y), sets in expected.items() for z in sets)
    assert implications(graph, "all-minimal") == everything
    pairs = implications(graph, "pairs")
    assert set(pairs) <= set(everything)
    assert [s.x + s.y for s in pairs] == [pair for pair, sets in expected.items() if sets]
    joined = {frozenset(edge) for edge in graph.directed + graph.bidirected}
    assert untestable_pairs(graph) == [p for p, z in expected.items() if not z and set(p) not in joined]


@examples
@given(seeds)
def test_implies_matches_brute_force_for_sets(seed):
    graph, rng = mixed_graph(seed), random.Random(seed)
    paths, separation = Paths(graph), Separation(graph)
    for _ in range(20):
        parts = {"x": [], "y": [], "given": [], "out": []}
        for node in graph.observed:
            parts[rng.choice(list(parts))].append(node)
        x, y, z = (tuple(parts[key]) for key in ("x", "y", "given"))
        assert separation.implies(Statement(x, y, z)) == paths.separated(x, y, z)


@examples
@given(seeds)
def test_the_sweep_agrees_with_one_search_for_each_pair(seed):
    graph = mixed_graph(seed, size=20)
    if seed % 3 == 0:
        graph = replace(
            graph, ancestral=True, undirected=random_graph(seed + 1, size=20, density=0.02).directed
        )
    separation = Separation(graph)
    one_by_one = [(x, y, separation.separator(x, y)) for x, y in combinations(graph.observed, 2)]
    assert implications(graph) == [Statement((x,), (y,), z) for x, y, z in one_by_one if z is not None]


@examples
@given(seeds, st.sampled_from(["basis", "shipley"]))
def test_parent_based_kinds_are_sound_or_refused(seed, kind):
    graph = mixed_graph(seed)
    try:
        statements = implications(graph, kind)
    except GraphError as error:
        assert "unsound" in str(error) and (graph.latent or graph.bidirected or graph.selected)
        return
    paths = Paths(graph)
    assert all(paths.separated(s.x, s.y, s.given) and set(s.names) <= set(graph.observed) for s in statements)


@examples
@given(seeds)
def test_every_kind_covers_each_missing_edge_of_a_dag(seed):
    graph = random_graph(seed)
    missing = {frozenset(pair) for pair in combinations(graph.nodes, 2)} - set(map(frozenset, graph.directed))
    paths = Paths(graph)
    for kind in KINDS:
        statements = implications(graph, kind)
        assert {frozenset((x, y)) for s in statements for x in s.x for y in s.y} == missing
        assert all(paths.separated(s.x, s.y, s.given) for s in statements)
    for s in implications(graph):
        assert any(all((z, node) in graph.directed for z in s.given) for node in s.x + s.y)


@examples
@given(seeds)
def test_a_mag_implies_what_its_dag_does(seed):
    dag = random_graph(seed, density=0.4, latent=0.2, selected=0.15)
    mag = as_mag(dag)
    assert implications(mag, "all-minimal") == implications(dag, "all-minimal")
    assert {s.x + s.y for s in implications(mag)} == {s.x + s.y for s in implications(dag)}
    assert set(implications(mag)) <= set(implications(dag, "all-minimal"))


@examples
@given(seeds)
def test_a_partly_directed_graph_implies_what_each_extension_does(seed):
    graph = random_pdag(seed)
    dags = list(extensions(graph))
    if not dags:
        with pytest.raises(GraphError, match="no consistent extension"):
            implications(graph)
        return
    assert all(implications(graph, "all-minimal") == implications(dag, "all-minimal") for dag in dags)
    assert set(orient_compelled(graph).directed) == set.intersection(*(set(dag.directed) for dag in dags))


@pytest.mark.parametrize("kind", KINDS)
def test_order_of_writing_does_not_matter(kind):
    graph = random_graph(3, size=12)
    edges = [f"{b} <- {a}" for a, b in reversed(graph.directed)] + list(reversed(graph.nodes))
    assert implications("; ".join(edges), kind) == implications(graph, kind)


def test_textbook_cases():
    assert listed("A -> B -> C") == listed("dag { A -> B -> C }") == ["A _||_ C | B"]
    assert listed("A -> C <- B") == ["A _||_ B"]
    assert listed("dag { A -> S <- B  S [selected] }") == []
    assert listed("a -> b -> c -> d", "basis") == ["c _||_ a | b", "d _||_ a, b | c"]
    assert listed("a -> b -> c -> d", "shipley") == ["a _||_ c | b", "a _||_ d | c", "b _||_ d | a, c"]


@pytest.mark.parametrize("kind", KINDS)
def test_joined_pairs_give_no_statement(kind):
    assert listed("X <-> Y", kind) == []
    assert listed("a -> {b -> c}", kind) == []


@pytest.mark.parametrize("kind", ["basis", "shipley"])
def test_refusal_gives_the_reason(kind):
    with pytest.raises(GraphError, match=r"unsound.*latent nodes.*does not imply"):
        implications("dag { u [latent] a <- u -> b }", kind)


def test_an_instrument_cannot_be_tested():
    graph = read_graph("z -> x -> y; x <-> y")
    assert implications(graph) == [] and untestable_pairs(graph) == [("y", "z")]


def test_parallel_paths():
    graph = read_graph("; ".join(f"X -> a{i} -> b{i} -> Y" for i in range(20)))
    assert [len(s.given) for s in implications(graph) if s.x + s.y == ("X", "Y")] == [20]
    with pytest.raises(LimitError, match=r"X and Y have more than 2,000 minimal separators.*pairs"):
        implications(graph, "all-minimal")


@pytest.mark.parametrize("kind", ["pairs", "all-minimal", "shipley"])
def test_too_many_statements(kind):
    with pytest.raises(LimitError, match="limit"):
        implications(Graph(tuple(sorted(f"x{i}" for i in range(1500)))), kind)


def test_bad_requests():
    graph = read_graph("age -> bmi")
    with pytest.raises(UsageError, match="all-minimal"):
        implications(graph, "minimal")
    with pytest.raises(GraphError, match=r"no node 'BMI'\. Did you mean 'bmi'"):
        Separation(graph).implies(Statement(("age",), ("BMI",)))
    with pytest.raises(GraphError, match="cycle"):
        Separation(replace(graph, directed=(("age", "bmi"), ("bmi", "age"))))
