import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

import dagcheck
from dagcheck.stats.contingency import SparseNull, g_statistic
from tests.benchmarks import scenarios


@pytest.mark.parametrize(("statistic", "family"), [("pearson", "pearson"), ("g", "log-likelihood")])
def test_full_tables_give_the_classical_test(statistic, family):
    frame, options = scenarios.categories(1500, 3, 3, np.random.default_rng(0), spread=0.2, effect=0.05)
    frame = frame[
        (frame.Z != 0) | (frame.X != 2)
    ]  # a level that one stratum lacks costs no degrees of freedom
    parts = [
        stats.chi2_contingency(pd.crosstab(rows.X, rows.Y), correction=False, lambda_=family)
        for _, rows in frame.groupby("Z")
    ]
    total = sum(part.statistic for part in parts)
    result = dagcheck.ci_test(frame, "X", "Y", engine=dagcheck.ChiSquare(statistic), **options)
    assert (result.statistic, result.df, result.pvalue) == pytest.approx(
        (total, 10, stats.chi2.sf(total, 10))
    )


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(2, 5))
def test_two_by_two_parts_add_up_to_g(seed, height, width):
    tables = np.random.default_rng(seed).poisson(1.0, (4, height, width)).astype(float)
    tables[:, 0] += 1
    tables[:, :, 0] += 1
    assert SparseNull([tables]).statistic == pytest.approx(g_statistic(tables))


def test_sparse_tail_is_close_to_the_permutation_tail():
    rng = np.random.default_rng(1)
    rows, columns = rng.integers(1, 8, size=(2, 40))
    counts = rng.hypergeometric(rows, 9 - rows, columns, size=(20_000, 40))
    tables = np.stack([counts, rows - counts, columns - counts, 9 - rows - columns + counts], axis=2)
    tables = tables.reshape(-1, 40, 2, 2).astype(float)
    expected = tables.sum(axis=3, keepdims=True) * tables.sum(axis=2, keepdims=True) / 9
    order = np.argsort(-(tables * np.log(np.maximum(tables, 1) / expected)).sum(axis=(1, 2, 3)))
    for share in (0.7, 0.05, 0.005):
        found = np.exp(SparseNull([tables[order[int(share * 20_000)]]]).log_tail())
        assert found == pytest.approx(share, rel=0.25)


def test_one_coincidence_of_rare_levels_is_no_stronger_than_its_chance():
    assert np.exp(SparseNull([np.array([[[1.0, 0], [0, 999]]])]).log_tail()) == pytest.approx(0.001)


def test_sparse_strata_keep_the_level_and_some_power():
    def pvalue(seed, effect):
        frame, options = scenarios.categories(600, 100, 3, np.random.default_rng(seed), effect=effect)
        return dagcheck.ci_test(frame, "X", "Y", engine="chisq", **options).pvalue

    assert stats.kstest([pvalue(seed, 0) for seed in range(100)], "uniform").pvalue > 0.01
    assert pvalue(0, 0.5) < 1e-6


def test_labels_and_order_do_not_matter():
    frame, options = scenarios.categories(200, 12, 4, np.random.default_rng(2))
    relabelled = frame.assign(X=frame.X.map(dict(enumerate("dbac"))), Z=11 - frame.Z)
    first = dagcheck.ci_test(frame, "X", "Y", engine="chisq", **options)
    assert first.details["sparse"]
    assert dagcheck.ci_test(relabelled, "Y", "X", engine="chisq", **options).pvalue == pytest.approx(
        first.pvalue
    )


def test_continuous_columns_are_refused_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["dose", "weight"])
    with pytest.raises(dagcheck.EngineError, match=r"cannot use dose, weight\."):
        dagcheck.check("dose -> sex -> weight", frame.assign(sex=["f", "m"] * 30), engine="chisq")
