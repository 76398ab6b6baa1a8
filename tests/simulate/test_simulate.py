import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dagcheck
from dagcheck import simulate

NAMES = sorted({*simulate.PAPER_TRUE, *simulate.PAPER_FALSE, *simulate.TRUE_STATEMENTS, *simulate.WEAK_FALSE})


def partial_correlation(frame, x, y, *given):
    precision = np.linalg.inv(frame[[x, y, *given]].corr())
    return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])


@pytest.mark.parametrize("name", NAMES)
def test_a_scenario_is_complete_and_repeatable(name):
    scenario = simulate.scenario(name, 80, rng=1)
    assert len(scenario.data.dropna()) == 80
    assert {scenario.x, scenario.y, *scenario.given} <= set(scenario.data)
    pd.testing.assert_frame_equal(scenario.data, simulate.scenario(name, 80, rng=1).data)


@pytest.mark.parametrize("name", ["A8", "A8-false", "linear8", "strong", "linear"])
def test_a_linear_scenario_holds_if_its_partial_correlation_vanishes(name):
    drawn = [simulate.scenario(name, 800, rng=seed) for seed in range(20)]
    mean = np.mean([partial_correlation(each.data, each.x, each.y, *each.given) for each in drawn])
    assert {each.holds for each in drawn} == {abs(mean) < 0.04}  # five standard errors


def test_the_scenarios_have_their_stated_moments():
    normal = simulate.scenario("A8", 50_000, rng=0).data
    assert partial_correlation(normal, "X", "Y", "Z1", "Z2") == pytest.approx(0, abs=0.015)
    assert partial_correlation(normal, "X", "Y", "Z2") == pytest.approx(0.5, abs=0.015)
    quadrants = simulate.scenario("A1", 50_000, rng=0).data
    assert quadrants.X.value_counts(normalize=True).to_numpy() == pytest.approx(0.25, abs=0.01)
    assert (quadrants.Y == "L0").mean() == pytest.approx(stats.norm.cdf(-(0.5**0.5)), abs=0.01)


def test_linear_data_obey_the_graph_and_no_more():
    frame = simulate.from_graph(
        "a -> b -> c; c <-> d; u -> a; u [latent]", 40_000, types="continuous", nonlinear=False, rng=0
    )
    assert list(frame) == ["a", "b", "c", "d"]
    assert partial_correlation(frame, "a", "c", "b") == pytest.approx(0, abs=0.02)
    assert partial_correlation(frame, "b", "d") == pytest.approx(0, abs=0.02)
    assert min(abs(partial_correlation(frame, *pair)) for pair in ("ab", "bc", "cd")) > 0.1


def test_selection_makes_its_causes_dependent():
    frame = simulate.from_graph(
        "a -> s <- b; s [selected]", 20_000, types="continuous", nonlinear=False, rng=0
    )
    assert len(frame) == 20_000
    assert abs(frame.a.corr(frame.b)) > 0.05


def test_each_type_is_read_back_as_itself():
    types = {"a": "binary", "b": "nominal", "c": "ordinal", "d": "count", "e": "continuous"}
    report = dagcheck.check(
        "a -> b -> c -> d -> e", simulate.from_graph("a -> b -> c -> d -> e", 3000, types=types, rng=0)
    )
    assert {name: column.kind for name, column in report.columns.items()} == types


def test_a_random_dag_is_acyclic_and_of_the_asked_size():
    graph = simulate.random_dag(20, rng=0)
    assert (len(graph.nodes), len(graph.directed)) == (20, 30)
    assert dagcheck.read_graph(graph.to_dagitty()) == graph


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate.scenario("A14", 10), "scenario cannot be"),
        (lambda: simulate.scenario("A1", 0), "at least 1"),
        (lambda: simulate.from_graph("a -> b", 10, types={"c": "binary"}), "not in the graph"),
        (lambda: simulate.from_graph("a -> b", 10, types="text"), "type cannot be"),
        (lambda: simulate.from_graph("pdag { a -- b }", 10), "undirected"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(dagcheck.DagcheckError, match=message):
        call()
