import json
import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

from dagcheck import DagcheckError
from dagcheck.api.residual_tests import gcm_test, ghcm_test
from dagcheck.stats import tails

QUICK = settings(derandomize=True, max_examples=20, deadline=None)


def reference(corpus, name, tool):
    frame = pd.read_csv(corpus / "residuals" / f"{name}.csv")
    expected = json.loads((corpus / "residuals" / "expected.json").read_text())[name][tool]
    return frame.filter(like="rx"), frame.filter(like="ry"), expected


@pytest.mark.parametrize("name", ["scalar", "vector"])
def test_gcm_matches_comets(corpus, name):
    rx, ry, expected = reference(corpus, name, "comets_rgcm_quadratic")
    result = gcm_test(rx, ry)
    assert (result.statistic, result.pvalue) == pytest.approx(
        (expected["statistic"], expected["p_value"]), rel=1e-8
    )
    assert result.df == expected["df"]


@pytest.mark.parametrize("name", ["scalar", "vector", "curve_scalar", "curve_curve"])
def test_ghcm_matches_the_r_package(corpus, name):
    rx, ry, expected = reference(corpus, name, "ghcm_test")
    result = ghcm_test(rx, ry)
    assert result.statistic == pytest.approx(expected["statistic"], rel=1e-9)
    assert result.pvalue == pytest.approx(expected["p_value"], abs=3e-5 if name == "scalar" else 1e-9)


def test_scalar_ghcm_has_the_exact_chi_square_tail():
    x, y = np.random.default_rng(0).normal(size=(2, 150))
    products = (x - x.mean()) * (y - y.mean())
    exact = stats.chi2.sf(150 * products.mean() ** 2 / products.var(ddof=1), 1)
    assert ghcm_test(x, y).pvalue == pytest.approx(exact, rel=1e-9)


@QUICK
@given(st.integers(1, 300), st.floats(0.2, 4))
def test_equal_weights_give_the_chi_square_tail(df, ratio):
    found = tails.weighted_chi_square_log_tail(3 * ratio * df, np.full(df, 3.0))
    assert found == pytest.approx(stats.chi2.logsf(ratio * df, df), rel=1e-7, abs=1e-12)


@pytest.mark.parametrize("x", [0.1, 5, 80, 5000])
def test_unequal_weights_give_the_closed_form_far_out(x):
    # Doubled weights are exponential variables, with means 4 and 1.
    exact = -x / 4 + math.log((4 - math.exp(-0.75 * x)) / 3)
    assert tails.weighted_chi_square_log_tail(x, np.array([2, 2, 0.5, 0.5])) == pytest.approx(exact, rel=1e-7)


def test_f_tail_is_continuous_where_it_would_underflow():
    # With two degrees of freedom the tail has a closed form.
    for statistic in (10, 900, 5000, 1e9):
        assert tails.f_log_tail(statistic, 2, 4000) == pytest.approx(
            -2000 * math.log1p(statistic / 2000), rel=1e-6
        )


def test_max_tail_follows_the_correlation():
    rng, single = np.random.default_rng(0), 2 * stats.norm.sf(6)
    assert math.exp(tails.max_normal_log_tail(6, 5, np.ones((5, 5)), rng)) / single == pytest.approx(1)
    assert math.exp(tails.max_normal_log_tail(6, 5, np.eye(5), rng)) / single == pytest.approx(5, rel=1e-3)
    correlation = 0.7 + 0.3 * np.eye(5)
    simulated = (np.abs(rng.multivariate_normal(np.zeros(5), correlation, 100_000)).max(axis=1) > 2.2).mean()
    assert math.exp(tails.max_normal_log_tail(2.2, 5, correlation, rng)) == pytest.approx(simulated, rel=0.06)


def test_max_statistic_is_the_largest_scalar_one():
    rx, ry = np.random.default_rng(1).normal(size=(2, 200, 3))
    largest = max(gcm_test(x, y).statistic for x in rx.T for y in ry.T)
    assert gcm_test(rx, ry, statistic="max").statistic == pytest.approx(math.sqrt(largest))


@QUICK
@given(st.integers(0, 10**6), st.sampled_from([1e-150, 1.0, 1e150]))
def test_quadratic_statistic_ignores_mixing_units_and_order(seed, scale):
    rng = np.random.default_rng(seed)
    rx, ry = rng.normal(size=(120, 3)), rng.normal(size=(120, 2))
    mixed = scale * rx @ (rng.normal(size=(3, 4)) + 3 * np.eye(3, 4))
    assert gcm_test(ry, mixed, guarded=True).pvalue == pytest.approx(gcm_test(rx, ry, guarded=True).pvalue)


def test_guard_stops_rare_events_that_never_meet_from_looking_dependent():
    x, y = np.zeros((2, 800))
    x[:25] = y[-25:] = 1
    assert gcm_test(x - x.mean(), y - y.mean()).pvalue < 1e-3
    assert gcm_test(x - x.mean(), y - y.mean(), guarded=True).pvalue > 0.3


def test_interval_covers_and_tolerance_separates():
    rng = np.random.default_rng(3)
    draws = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], (400, 150))
    intervals = np.array([gcm_test(*draw.T, guarded=True).effect_interval for draw in draws])
    assert 0.92 < np.mean((intervals[:, 0] < 0.5) & (intervals[:, 1] > 0.5)) < 0.985
    x, y = draws.reshape(-1, 2).T
    assert (
        gcm_test(x, y, tolerance=0.45).pvalue_beyond
        < 1e-6
        < 0.5
        < gcm_test(x, y, tolerance=0.55).pvalue_beyond
    )
    assert -math.inf < gcm_test(x, y).log_pvalue < -1000


def test_uneven_grid_counts_stretches_not_points():
    rng = np.random.default_rng(4)
    coefficients, y = rng.normal(size=(100, 2)), rng.normal(size=100)
    even = np.linspace(0, 1, 400)

    def pvalue(grid):
        return ghcm_test(coefficients @ [np.cos(3 * grid), grid], y, x_grid=grid).pvalue

    assert pvalue(even**3) == pytest.approx(pvalue(even), rel=0.02)


def test_long_tables_of_curves_need_no_square_matrix():
    rng = np.random.default_rng(5)
    rx, ry = rng.normal(size=(2, 12_000, 30)).cumsum(axis=2)
    tracemalloc.start()
    result = ghcm_test(rx, ry + 0.1 * rx)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.pvalue < 1e-10
    assert peak < 12_000**2 * 8 / 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ry": [1, 2]}, "5 rows, but ry has 2"),
        ({"ry": [1, 2, np.nan, 4, 5]}, "position 2"),
        ({"ry": list("abcde")}, "must hold numbers"),
        ({"weights": [1, 1, -1, 1, 1]}, "negative"),
        ({"cluster": ["a", None, "b", "b", "c"]}, "missing"),
        ({"statistic": "sum"}, "quadratic, max"),
    ],
)
def test_bad_residuals_are_named(arguments, message):
    with pytest.raises(DagcheckError, match=message):
        gcm_test(**{"rx": [1, -2, 3, 0, 1], "ry": [2, 1, 0, -1, 1], **arguments})


@pytest.mark.parametrize("test", [gcm_test, ghcm_test])
def test_zero_residuals_are_skipped(test):
    assert test(np.zeros(20), np.arange(20)).skipped
