"""Against the pairs of rows written out, and against statsmodels' sandwich variances."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, strategies as st

from dagcheck.stats.effective_size import Correlogram, ResidualPair
from dagcheck.stats.effects import chi_square_log_tail, chi_square_quantile
from dagcheck.stats.pair_classes import Distances, Lags, SharedGroups
from tests.benchmarks.scenarios.related import autoregressive

SEEDS = st.integers(0, 10**6)


def by_class(values, labels):
    """The sum over ordered pairs of different rows, for each label of an n by n matrix."""
    others = ~np.eye(len(values), dtype=bool) & (labels >= 0)
    return np.bincount(labels[others], np.outer(values, values)[others])


def assert_same(found, expected):
    size = min(len(found), len(expected))
    assert found[:size] == pytest.approx(expected[:size], abs=1e-8)


@given(SEEDS, st.integers(1, 3))
def test_shared_groups_equal_the_pairs_written_out(seed, count):
    rng = np.random.default_rng(seed)
    values, groupings = rng.normal(size=40), list(rng.integers(4, size=(count, 40)))
    differ = sum((each[:, None] != each) << bit for bit, each in enumerate(reversed(groupings)))
    assert_same(SharedGroups(groupings).sums(values), by_class(values, differ))


@given(SEEDS)
def test_lags_equal_the_pairs_written_out_with_gaps_and_ties(seed):
    rng = np.random.default_rng(seed)
    values, steps = rng.normal(size=40), rng.integers(5, 60, size=40)
    assert_same(Lags(steps).sums(values)[:-2], by_class(values, np.abs(steps[:, None] - steps)))


@given(SEEDS)
def test_lags_in_a_panel_stay_within_each_series(seed):
    rng = np.random.default_rng(seed)
    series, steps = np.divmod(rng.permutation(40), 8)
    values = rng.normal(size=40)
    lags = np.where(series[:, None] == series, np.abs(steps[:, None] - steps), -1)
    assert_same(Lags(steps, series).sums(values), by_class(values, lags))


@given(SEEDS)
def test_distances_equal_the_pairs_written_out(seed):
    rng = np.random.default_rng(seed)
    places = np.vstack([[0, 0], [12, 3], rng.integers(13, size=(34, 2))])  # on the grid of 36 rows
    values, bands = rng.normal(size=36), np.rint(np.linalg.norm(places[:, None] - places, axis=2)).astype(int)
    assert_same(Distances(places.astype(float)).sums(values), by_class(values, bands))


def inflation(classes, x, y):
    return Correlogram(classes, ResidualPair(x - x.mean(), y - y.mean(), np.ones(len(x), bool))).inflation


def sandwich_ratio(x, y, kind, **options):
    model = sm.OLS(y, sm.add_constant(x))
    return (model.fit(cov_type=kind, cov_kwds=options).bse[1] / model.fit().bse[1]) ** 2


def test_a_series_agrees_with_bartletts_formula_and_with_newey_west():
    x, y = (autoregressive(np.random.default_rng(seed), 40_000, rho) for seed, rho in ((0, 0.8), (1, 0.6)))
    found = inflation(Lags(np.arange(len(x))), x, y)
    assert found == pytest.approx((1 + 0.48) / (1 - 0.48), rel=0.05)
    assert found == pytest.approx(sandwich_ratio(x, y, "HAC", maxlags=60), rel=0.1)


def test_crossed_groups_agree_with_the_two_way_sandwich():
    rng = np.random.default_rng(0)
    groups = rng.integers(1500, size=(2, 30_000))
    x, y = (sum(rng.normal(size=1500)[each] for each in groups) + rng.normal(size=30_000) for _ in "xy")
    expected = sandwich_ratio(x, y, "cluster", groups=groups.T)
    assert inflation(SharedGroups(list(groups)), x, y) == pytest.approx(expected, rel=0.1)


@given(st.floats(-1e6, -1e-3), st.integers(1, 100))
def test_the_chi_square_quantile_inverts_its_tail(log_pvalue, df):
    assert math.isclose(
        chi_square_log_tail(chi_square_quantile(log_pvalue, df), df), log_pvalue, rel_tol=1e-6
    )
