"""The parts of the cci engine, against brute force and other libraries."""

import math

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats
from sklearn import metrics

from dagcheck.data.dataset import Variable
from dagcheck.engines.base import Sample
from dagcheck.engines.cci.fits import Fits
from dagcheck.engines.cci.metrics import LOGISTIC_SCALE, Classes, Numbers, Scorer, kappa, log_loss, mae, rmse
from dagcheck.engines.cci.neighbours import BLOCK_ROWS, Shuffler, like_rows
from dagcheck.engines.cci.tail import sequential_test


def test_metrics_match_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    codes, chances = rng.integers(3, size=50), rng.dirichlet(np.ones(3), size=50)
    classes = Classes(codes, chances.T[None])
    assert log_loss(classes) == pytest.approx(metrics.log_loss(codes, chances))
    assert kappa(classes) == pytest.approx(metrics.cohen_kappa_score(codes, chances.argmax(axis=1)))
    truth, predicted = rng.normal(size=(2, 50))
    numbers = Numbers(truth, predicted[None], 2.0)
    assert rmse(numbers) == pytest.approx(metrics.root_mean_squared_error(truth, predicted))
    assert mae(numbers) == pytest.approx(metrics.mean_absolute_error(truth, predicted))
    assert log_loss(numbers) == pytest.approx(
        -stats.logistic.logpdf(truth, predicted, 2 * LOGISTIC_SCALE).mean()
    )


@settings(max_examples=25)
@given(n=st.integers(20, 300), width=st.integers(1, 4), seed=st.integers(0, 1000))
def test_blocks_are_small_and_permutations_stay_inside_them(n, width, seed):
    rng = np.random.default_rng(seed)
    blocks = like_rows(rng.normal(size=(n, width)).round(seed % 3), np.zeros(n, dtype=int))
    sizes = np.bincount(blocks)
    assert BLOCK_ROWS // 2 <= sizes.min() <= sizes.max() <= 1.5 * BLOCK_ROWS
    shuffles = Shuffler(blocks).draw(3, rng)
    assert (np.sort(shuffles) == np.arange(n)).all()
    assert (blocks[shuffles] == blocks).all()


def test_every_permutation_of_the_blocks_is_equally_likely():
    shuffles = Shuffler(np.array([1, 0, 1, 0, 1])).draw(6000, np.random.default_rng(2))
    counts = np.unique(shuffles, axis=0, return_counts=True)[1]
    assert len(counts) == 12
    assert stats.chisquare(counts).pvalue > 0.01


def test_a_permuted_gain_equals_a_refit_on_permuted_data():
    rng = np.random.default_rng(3)
    x, codes = rng.normal(size=80), rng.integers(3, size=80).astype(float)

    def contest(values):
        sample = Sample((Variable("x", "continuous", values),), (Variable("y", "nominal", codes),))
        return Fits(sample, "auto", {}, Scorer.of("auto")).contest(sample, either=True, with_learner=False)

    (shuffle,) = Shuffler(np.zeros(80, dtype=int)).draw(1, np.random.default_rng(4))
    refitted = contest(x[np.argsort(shuffle)]).observed().max()
    assert contest(x).null(1, np.random.default_rng(4)) == pytest.approx(refitted, abs=1e-5)


@pytest.mark.parametrize("df", [1, 4, 30])
def test_the_fitted_tail_errs_on_the_safe_side_of_a_chi_square(df):
    rng = np.random.default_rng(5)
    observed = stats.chi2.isf(1e-5, df)
    logs = [sequential_test(observed, lambda count: rng.chisquare(df, count), 2000)[0] for _ in range(30)]
    assert math.log(1e-5) < np.median(logs) < math.log(2e-4)


def test_a_null_without_variation_gives_no_small_pvalue():
    assert sequential_test(0.0, np.zeros, 2000)[0] == 0
    assert sequential_test(1.0, np.zeros, 999)[0] == pytest.approx(math.log(0.001))
