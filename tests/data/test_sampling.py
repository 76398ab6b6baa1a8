import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from dagcheck.data import sampling
from dagcheck.data.sampling import SamplingDesign


@pytest.mark.parametrize("block", [1, 7, 10**6])
def test_variance_is_the_jackknife_over_clusters(monkeypatch, block):
    monkeypatch.setattr(sampling, "BLOCK_CELLS", block)
    rng = np.random.default_rng(2)
    values, weights, clusters = rng.normal(size=90), rng.uniform(1, 4, 90), 3 * rng.integers(8, size=90)
    mean = np.average(values, weights=weights)
    without = [np.average(values[clusters != c], weights=weights[clusters != c]) for c in np.unique(clusters)]
    expected = 7 / 8 * ((np.array(without) - mean) ** 2).sum()
    assert SamplingDesign(90, weights, clusters).jackknife().variance(values) == pytest.approx(expected)


def test_uneven_clusters_have_fewer_degrees_of_freedom():
    even, uneven = np.arange(120) % 12, np.minimum(np.arange(120), 11 * 5) // 5
    assert SamplingDesign(120, None, even).jackknife().residual_df == pytest.approx(11)
    shares = np.bincount(uneven) / 120
    assert SamplingDesign(120, None, uneven).jackknife().residual_df == pytest.approx(
        1 / (shares @ shares) - 1
    )


def test_folds_keep_clusters_whole():
    rng = np.random.default_rng(0)
    clusters = 7 * rng.integers(12, size=300)
    folds = SamplingDesign(300, None, clusters).folds(5, rng)
    assert pd.Series(folds).groupby(clusters).nunique().max() == 1
    assert set(folds) == set(range(5))


@given(st.integers(1, 60), st.integers(0, 100))
def test_a_subsample_keeps_each_rows_weight_and_cluster(size, seed):
    design, among = SamplingDesign(50, np.arange(50.0), np.arange(50) // 4), np.arange(50) % 3 > 0
    rows = design.subsample(size, np.random.default_rng(seed), among)
    part = design.take(rows)
    assert among[rows].all()
    assert part.n == len(set(rows)) == min(size, among.sum())
    assert (part.weights == rows).all() and (part.clusters == rows // 4).all()
