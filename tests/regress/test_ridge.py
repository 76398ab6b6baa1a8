import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn import linear_model
from sklearn.metrics.pairwise import rbf_kernel

from dagcheck.data.sampling import SamplingDesign
from dagcheck.regress import basis
from dagcheck.regress.ard import ARD
from dagcheck.regress.ridge import GCV_FACTOR, PENALTIES, Ridge, Smoother
from dagcheck.regress.row_blocks import RowBlocks


def problem(seed, n=60, width=12):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(n, width))
    return features, features[:, 0] + rng.normal(size=n), rng.uniform(0.3, 3, width)


@given(st.integers(0, 999))
def test_the_penalty_is_the_one_that_brute_force_cross_validation_picks(seed):
    features, target, scales = problem(seed)
    scaled = features * scales

    def error(penalty):
        hat = scaled @ np.linalg.solve(scaled.T @ scaled + penalty * np.eye(12), scaled.T)
        return ((target - hat @ target) ** 2).sum() / (1 - GCV_FACTOR * np.trace(hat) / 60) ** 2

    reference = linear_model.Ridge(min(PENALTIES, key=error), fit_intercept=False).fit(scaled, target)
    ridge = Ridge(features.T @ features, scales, 60)
    fit = ridge.fit(target[None] @ features, np.array([target @ target]), undersmoothing=0)
    assert fit.coefficients[0] == pytest.approx(reference.coef_ * scales)


def test_leave_one_out_predictions_match_scikit_learn():
    features, target, _ = problem(1)
    smoothed = Smoother(features).fit(target[:, None])
    fits = [linear_model.Ridge(penalty).fit(features, target).predict(features) for penalty in PENALTIES]
    (chosen,) = (at for at, fitted in enumerate(fits) if np.allclose(fitted, smoothed.fitted[:, 0]))
    reference = linear_model.RidgeCV(alphas=PENALTIES, store_cv_results=True).fit(features, target)
    assert (target - smoothed.held_out[:, 0]) ** 2 == pytest.approx(reference.cv_results_[:, chosen])


def test_relevance_determination_keeps_the_term_that_matters():
    features, target, _ = problem(2, n=500, width=30)
    terms = [basis.Term(lambda rows, part=part: part[:, rows], 10, 1.0) for part in np.split(features.T, 3)]
    priors = ARD(RowBlocks(SamplingDesign(500), np.ones(500, dtype=bool)), terms, target[None]).priors[0]
    assert priors[0] > 50 * priors[10:].max()


def test_the_kernel_matches_scikit_learn():
    points = problem(3)[0][:, :3]
    assert basis.gaussian_kernel(points[:5].T, points.T, 1.5) == pytest.approx(
        rbf_kernel(points[:5], points, gamma=1 / 4.5)
    )
