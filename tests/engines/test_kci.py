import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from dagcheck import KCI, UsageError, ci_test
from dagcheck.engines.kci import kernel_factor
from dagcheck.simulate import scenario


def pvalue(name, n, seed):
    drawn = scenario(name, n, rng=seed)
    return ci_test(drawn.data, drawn.x, drawn.y, drawn.given, engine="kci").pvalue


def test_the_factor_reproduces_the_gaussian_kernel():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 2))
    distances = pdist(points, "sqeuclidean")
    factor = kernel_factor(points, 1.0, 150, rng)
    assert factor.shape[1] < 60
    assert factor @ factor.T == pytest.approx(
        np.exp(-squareform(distances) / 2 / np.median(distances)), abs=0.02
    )


def test_smooth_true_statements_pass_and_false_ones_fail():
    true = np.array([pvalue(name, 200, seed) for name in ("A8", "A10") for seed in range(15)])
    assert (true <= 0.05).sum() <= 4 and 0.3 < true.mean() < 0.7
    assert max(pvalue(name, 400, 0) for name in ("A1-false", "A7-false", "A12-false")) < 0.001


def test_a_circle_is_found_without_conditioning():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 2 * np.pi, 200)
    assert ci_test({"x": np.cos(angle), "y": np.sin(angle)}, "x", "y", engine="kci").pvalue < 0.001


def test_many_rows_need_no_square_matrix():
    drawn = scenario("A8-false", 20_000, rng=0)
    tracemalloc.start()
    result = ci_test(drawn.data, drawn.x, drawn.y, drawn.given, engine="kci")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.n == 20_000 and result.pvalue < 1e-50
    assert peak < 200e6


@pytest.mark.parametrize("options", [{"width": 0}, {"width": "wide"}, {"rank": 2}])
def test_senseless_options_are_refused(options):
    with pytest.raises(UsageError):
        KCI(**options)
