import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

import dagcheck
from dagcheck.api.matrix_test import partial_correlation_test
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Engine, Plan
from dagcheck.engines.linear.engine import Linear
from dagcheck.graph.statement import Statement
from tests.benchmarks import scenarios


def linear(frame, x="x", y="y", given=(), **options):
    return dagcheck.ci_test(frame, x, y, given, engine="linear", **options)


def table(n=200, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 5)) @ (np.eye(5) + 0.4 * rng.normal(size=(5, 5)))
    return pd.DataFrame(values, columns=list("xyabc")).assign(g=rng.choice(list("pqrs"), n))


def left_over(target, design):
    design = np.column_stack([np.ones(len(target)), design]).astype(float)
    return target - design @ np.linalg.lstsq(design, target)[0]


@pytest.mark.parametrize(
    "name", ["auto_mpg", "keeley_fire", "light_tunnel", "sachs_cc0", "shipley_trees", "waffle_divorce"]
)
def test_matches_dagitty(corpus, name):
    folder = corpus / "data" / name
    expected = pd.read_csv(folder / "localtests_cis.csv", keep_default_na=False)
    nodes = list(dagcheck.read_graph(folder / "model.dagitty").observed)
    data = load_dataset(pd.read_csv(folder / "data.csv")[nodes].dropna(), nodes)
    for x, y, z, estimate, pvalue in expected.iloc[:, :5].itertuples(index=False):
        names = tuple(z.replace(";", " ").replace(",", " ").split())
        (result,) = Linear().screen(data, [Statement((x,), (y,), names)], Plan())
        assert (result.effect, result.pvalue) == pytest.approx(
            (estimate, float(pvalue)), rel=1e-6, abs=1e-290
        )


def test_fishers_c_on_the_fire_data(corpus):
    result = linear(corpus / "data" / "keeley_fire" / "data.csv", "age", "cover", "firesev")
    assert round(-2 * result.log_pvalue, 2) == 5.18
    assert round(result.pvalue, 3) == 0.075


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.05, 0.35]), st.sampled_from([(), ("c",), ("c", "g")]))
def test_shared_cross_products_agree_with_each_tests_own_rows(seed, missing, adjusted):
    frame = table(80, seed)
    frame = frame.mask(np.random.default_rng(seed).random(frame.shape) < missing)
    data = load_dataset(frame.assign(a=frame.a * 1e200, b=frame.b + 1e6), frame.columns)
    sides = [("x", "y"), ("a", "x"), ("b", "x"), ("a", "b"), ("ab", "xy")] + [("g", "x")] * (
        "g" not in adjusted
    )
    statements = [Statement(tuple(x), tuple(y), adjusted) for x, y in sides]
    shared, separate = (
        Linear().screen(data, statements, Plan()),
        Engine.screen(Linear(), data, statements, Plan()),
    )
    for fast, slow in zip(shared, separate, strict=True):
        assert (fast.n, fast.reason, fast.df, fast.shape) == (slow.n, slow.reason, slow.df, slow.shape)
        assert fast.skipped or (fast.pvalue, fast.effect) == pytest.approx(
            (slow.pvalue, slow.effect), rel=1e-5
        )


@pytest.mark.parametrize("levels", [4, 60])
def test_nominal_conditioning_is_by_indicators(levels):
    frame = table(400).assign(g=[f"level {i % levels}" for i in range(400)])
    design = pd.get_dummies(frame[["a", "g"]])
    correlation = np.corrcoef(left_over(frame.x, design), left_over(frame.y, design))[0, 1]
    result = linear(frame, given=["a", "g"])
    assert result.effect == pytest.approx(correlation)
    assert result.statistic == pytest.approx(np.arctanh(correlation) * np.sqrt(400 - levels - 3))


def test_one_against_many_is_the_regression_f_test():
    frame = table(40)
    small, large = ((left_over(frame.x, frame[list(names)]) ** 2).sum() for names in ("c", "cyab"))
    statistic = (small - large) / 3 / (large / 35)
    result = linear(frame, "x", ["y", "a", "b"], "c")
    assert (result.statistic, result.pvalue) == pytest.approx((statistic, stats.f.sf(statistic, 3, 35)))


def test_a_nominal_side_is_an_analysis_of_variance():
    frame = table()
    expected = stats.f_oneway(*(group.x for _, group in frame.groupby("g")))
    assert linear(frame, "x", "g").pvalue == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("y", ["y", ["y", "c"]])
def test_a_covariance_matrix_gives_what_the_rows_give(y):
    frame = table().drop(columns="g")
    expected = linear(frame, "x", y, ["a", "b"], tolerance=0.1)
    for matrix in (frame.cov(), frame.corr()):
        result = partial_correlation_test(matrix, 200, "x", y, ["a", "b"], tolerance=0.1)
        assert (result.effect, result.log_pvalue, result.pvalue_beyond) == pytest.approx(
            (expected.effect, expected.log_pvalue, expected.pvalue_beyond)
        )
    assert partial_correlation_test([[1, -0.3], [-0.3, 1]], 50, 0, 1).effect == pytest.approx(-0.3)
    assert partial_correlation_test([[1, 0, 2], [0, 1, 0], [2, 0, 4]], 50, 0, 1, 2).determined == ("0",)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 0], [0.5, 1]], "not symmetric"),
        ([[1, 2], [2, 1]], "semidefinite"),
        ([[1, 0]], "square"),
        ([[1]], "of 1"),
    ],
)
def test_impossible_matrices_are_refused(matrix, message):
    with pytest.raises(dagcheck.DataError, match=message):
        partial_correlation_test(matrix, 50, 0, 1)


def test_duplicate_conditioning_columns_change_nothing():
    frame = table()
    assert linear(frame.assign(d=2 * frame.a), given=["a", "d"]).statistic == pytest.approx(
        linear(frame, given="a").statistic
    )


def test_whole_weights_give_the_effect_of_repeated_rows():
    frame = table().assign(w=np.arange(200) % 4)
    repeated = frame.loc[frame.index.repeat(frame.w)]
    design = pd.get_dummies(repeated[["a", "g"]])
    expected = np.corrcoef(left_over(repeated.x, design), left_over(repeated.y, design))[0, 1]
    assert linear(frame, given=["a", "g"], weights="w").effect == pytest.approx(expected)


def test_fifteen_clusters_keep_the_level():
    rejected = np.zeros(2)
    for seed in range(150):
        frame, options = scenarios.clustered(15, np.random.default_rng(seed), uneven=True)
        rejected += [
            linear(frame, "X", "Y", **(options | {"cluster": c, "independent_rows": c is None})).pvalue < 0.05
            for c in ("site", None)
        ]
    assert rejected[0] <= 13 < 20 <= rejected[1]


def test_conditioning_on_the_cluster_itself_can_be_tested():
    frame, _ = scenarios.clustered(15, np.random.default_rng(0), effect=0.4)
    frame["place"] = frame.site.map("site {}".format)
    assert linear(frame, "X", "Y", ["Z1", "place"], cluster="site").pvalue < 1e-3


def test_two_lone_levels_in_one_row_are_no_evidence():
    frame = table().assign(h=list("uv") * 100)
    frame.loc[0, ["g", "h"]] = "lone"
    assert linear(frame, "g", "h").pvalue > 0.01
