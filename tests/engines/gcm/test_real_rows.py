"""A quick, seeded part of the study on public tables. The bounds leave room for chance in so few runs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

import dagcheck
from tests.benchmarks import scenarios
from tests.benchmarks.accuracy import real


def test_true_statements_on_real_rows_seldom_raise_an_alarm():
    names = ("nhefs", "wages", "diamonds", "weather", "housing")
    ours, linear = (
        np.array([real.pvalue(name, 0.0, engine, run) for name in names for run in range(8)])
        for engine in ("gcm", "linear")
    )
    assert not np.isnan(ours).any()
    assert np.sum(ours < 0.05) <= 5
    assert np.mean(linear < 0.05) > 0.5


def test_ten_real_covariates_cost_little_of_a_linear_tests_power():
    ours, linear, effect = np.nanmean([real.trend_tests(300, 0.22, 0.0025, run) for run in range(80)], axis=0)
    assert ours >= 0.72 * linear
    assert effect == pytest.approx(0.22, abs=0.02)


def test_a_real_violation_does_not_depend_on_the_seed_or_the_order_of_rows():
    found = [real.shuffled_pvalue("sbp", "wt82_71", real.NHEFS_GIVEN, run) for run in range(4)]
    assert max(found) < min(3 * min(found), 0.002)


@pytest.mark.parametrize("make", [scenarios.school_codes, scenarios.parity])
def test_dependence_that_no_trend_shows_is_found(make):
    assert max(real.hidden_pvalue(make, run) for run in range(4)) < 0.025


class KnowsTheSurface(RegressorMixin, BaseEstimator):
    def fit(self, points, target):
        self.slope_ = np.polyfit(surface(points.T), target, 1)
        return self

    def predict(self, points):
        return np.polyval(self.slope_, surface(points.T))


def surface(z):
    return np.sin(40 * z.sum(axis=0))


def test_a_users_learner_serves_in_the_refit():
    rng = np.random.default_rng(0)
    z = rng.uniform(size=(4, 500))
    z = (z - z.mean(axis=1, keepdims=True)) / z.std(axis=1, keepdims=True)
    frame = pd.DataFrame(np.vstack([2 * surface(z) + rng.normal(size=(2, 500)), z]).T, columns=list("xyabcd"))
    alone, helped = (
        dagcheck.ci_test(frame, "x", "y", list("abcd"), engine=engine)
        for engine in (dagcheck.GCM(), dagcheck.GCM(refit=KnowsTheSurface()))
    )
    assert alone.pvalue < 1e-6 < 0.01 < helped.pvalue
