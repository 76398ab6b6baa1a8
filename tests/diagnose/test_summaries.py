"""Power, Fisher's C and the comparison with relabelled graphs."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import dagcheck
from dagcheck.simulate import from_graph
from tests.benchmarks.accuracy.detectable import power_at_detectable

CHAIN = "a -> b -> c -> d -> e"


def test_fisher_c_of_the_published_fire_study(corpus):
    folder = corpus / "data" / "keeley_fire"
    report = dagcheck.check(
        folder / "model.dagitty", folder / "data.csv", engine="linear", statements="shipley"
    )
    fisher = report.diagnosis.fisher_c
    assert (round(fisher.statistic, 2), fisher.df, round(fisher.pvalue, 3)) == (5.18, 2, 0.075)


def test_fisher_c_agrees_with_scipy():
    report = dagcheck.check(CHAIN, from_graph(CHAIN, 300, rng=0), statements="shipley")
    expected = stats.combine_pvalues([outcome.p_value for outcome in report.tests])
    fisher = report.diagnosis.fisher_c
    assert (fisher.statistic, fisher.pvalue) == pytest.approx((expected.statistic, expected.pvalue))
    assert (fisher.df, fisher.skipped) == (12, 0)


def test_fisher_c_is_not_clipped_and_says_when_it_is_partial():
    rng = np.random.default_rng(0)
    a = rng.normal(size=5000)
    frame = pd.DataFrame({"a": a, "b": a + 0.1 * rng.normal(size=5000), "c": 1.0})
    fisher = dagcheck.check(
        "dag { a; b; c }", frame, engine="linear", statements="shipley"
    ).diagnosis.fisher_c
    # C is close to the square of Fisher's z. A p-value clipped to the smallest float would give 1,489.
    assert fisher.statistic == pytest.approx(5000 * math.atanh(frame.a.corr(frame.b)) ** 2, rel=0.01)
    assert (fisher.df, fisher.skipped) == (2, 2)


def test_summaries_come_only_when_asked_for():
    diagnosis = dagcheck.check(CHAIN, from_graph(CHAIN, 200, rng=0)).diagnosis
    assert diagnosis.fisher_c is diagnosis.relabelling is diagnosis.adjustment is None


def test_the_true_graph_beats_its_relabellings_and_a_shuffled_one_does_not():
    frame = from_graph(CHAIN, 1000, types="continuous", nonlinear=False, rng=0)
    true, shuffled = (
        dagcheck.check(graph, frame, engine="linear", relabel=40).diagnosis.relabelling
        for graph in (CHAIN, "c -> a -> e -> b -> d")
    )
    assert true.graphs == len(true.relabelled_shares) == 40
    assert true.pvalue < 0.1 < 0.3 < shuffled.pvalue


def test_a_small_graph_meets_every_relabelling():
    frame = from_graph("a -> b -> c", 1000, types="continuous", nonlinear=False, rng=0)
    comparison = dagcheck.check("a -> b -> c", frame, relabel=100).diagnosis.relabelling
    # Of the five other namings, only c -> b -> a has b in the middle.
    assert (comparison.graphs, comparison.equivalent_share) == (5, 1 / 5)
    assert comparison.pvalue == pytest.approx(2 / 6)


@pytest.mark.parametrize("engine", ["gcm", "linear"])
def test_the_detectable_effect_is_found_four_times_in_five(engine):
    _, power = power_at_detectable(engine, rows=400, level=0.005, runs=150)
    assert 0.7 <= power <= 0.9


def test_detectable_effects_grow_with_correction_and_tolerance_and_shrink_with_rows():
    frame = from_graph(CHAIN, 1600, types="continuous", rng=0)

    def typical(rows=1600, **options):
        return np.median(list(dagcheck.check(CHAIN, frame[:rows], **options).diagnosis.detectable.values()))

    assert typical(correction="none") < typical() < typical(tolerance=0.1) - 0.08
    assert typical(rows=400) == pytest.approx(2 * typical(), rel=0.15)
    assert typical(rows=25) > 0.5


def test_pairs_that_no_test_reaches():
    graph = "u [latent]; z -> x -> y; u -> {x y}"
    assert dagcheck.check(graph, from_graph(graph, 100, rng=0)).diagnosis.untestable == (("y", "z"),)
