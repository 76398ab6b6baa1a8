"""The default engine's pieces against answers that were reached another way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from scipy import stats

import dagcheck
from dagcheck import simulate
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm import rules
from dagcheck.graph.statement import Statement
from dagcheck.regress import row_blocks
from dagcheck.regress.projection import learn_projection
from dagcheck.run.runner import Runner
from dagcheck.stats import effects
from dagcheck.stats.correction import adjust

Z, W, E, F = np.random.default_rng(3).normal(size=(4, 1500))


def test_a_marginal_trend_is_the_documented_statistic():
    x, y = E, (0.2 * E + F) * (1 + 0.2 * np.abs(E))
    result = dagcheck.ci_test(pd.DataFrame({"x": x, "y": y}), "x", "y")
    products = (x - x.mean()) * (y - y.mean())
    share = products.mean() ** 2 / products.var()
    assert result.statistic == pytest.approx(-len(x) * np.log(1 - share * (1 + share)), rel=3e-3)
    assert result.effect == pytest.approx(np.corrcoef(x, y)[0, 1], abs=1e-5)


def test_a_weighted_effect_is_that_of_the_rows_repeated():
    copies = 1 + np.arange(len(E)) % 3
    frame = pd.DataFrame({"x": E, "y": copies * 0.2 * E + F, "w": copies})
    repeated = frame.loc[frame.index.repeat(copies)]
    assert dagcheck.ci_test(frame, "x", "y", weights="w").effect == pytest.approx(
        repeated.x.corr(repeated.y), abs=1e-4
    )


@pytest.mark.parametrize(
    ("y", "shape", "about"),
    [
        (0.3 * E + F, "trend", {}),
        (0.25 * (E + Z) ** 2 + F, "curve", {"side": "x"}),
        (np.sin(3 * (E + Z)) + F, "curve", {"side": "x"}),
        (np.exp(0.3 * E) * F, "spread", {"side": "y"}),
        (0.3 * E * W + F, "interaction", {"modifier": "w"}),
    ],
)
def test_the_shape_is_named(y, shape, about):
    result = dagcheck.ci_test(pd.DataFrame({"x": E + Z, "y": y + Z, "z": Z, "w": W}), "x", "y", ["z", "w"])
    assert result.shape == shape
    assert about.items() <= vars(result).items()
    assert result.effect_interval[0] > 0


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}, {"weights": "weight"}])
def test_cutting_the_rows_into_blocks_changes_nothing(monkeypatch, options):
    frame = pd.DataFrame({"x": E + Z, "y": 0.15 * E + F + np.sin(Z * W), "z": Z, "w": W})
    frame = frame.assign(site=np.arange(len(E)) % 40, weight=1 + np.arange(len(E)) % 3)
    whole = dagcheck.ci_test(frame, "x", "y", ["z", "w"], **options)
    monkeypatch.setattr(row_blocks, "BLOCK_ROWS", 200)
    cut = dagcheck.ci_test(frame, "x", "y", ["z", "w"], **options)
    assert cut.statistic == pytest.approx(whole.statistic, rel=0.01)
    assert cut.effect_interval == pytest.approx(whole.effect_interval, abs=1e-3)


def screened(frame, *statements):
    return Runner(load_dataset(frame, list(frame)), dagcheck.GCM(), Plan()).run(statements)


def test_sharing_a_fit_across_gaps_agrees_with_dropping_the_rows():
    gaps = np.random.default_rng(0).random((2, len(E))) < 0.08
    frame = pd.DataFrame({"x": 5 * Z + E, "y": 5 * np.sin(Z) + 0.1 * E + F, "z": Z})
    frame[["x", "y"]] = frame[["x", "y"]].mask(gaps.T)
    statement = Statement(("x",), ("y",), ("z",))
    (shared,), (dropped,) = screened(frame, statement), screened(frame.dropna(), statement)
    assert shared.n == dropped.n
    assert shared.effect == pytest.approx(dropped.effect, abs=0.005)


@pytest.mark.parametrize("extra", [0.0, 0.15, 0.6])
def test_a_result_does_not_depend_on_the_other_statements(extra):
    frame = pd.DataFrame({"x": np.sign(Z) + E, "y": np.sign(Z) + extra * E + F, "v": Z + W + F, "z": Z})
    asked = ["x _||_ y | z", "v _||_ y | z", "v _||_ x"]
    together, alone = (
        dagcheck.check("z -> {x y v}", frame, test=tests, correction="none").tests[0]
        for tests in (asked, asked[:1])
    )
    assert (together.status, together.p_value) == (alone.status, pytest.approx(alone.p_value, rel=1e-3))


@pytest.mark.parametrize("correction", ["holm", "bh"])
def test_confirming_everything_changes_no_decision(correction):
    truth = simulate.random_dag(8, rng=4)
    frame = simulate.from_graph(truth, 300, rng=4)
    graph = dagcheck.Graph(truth.nodes, truth.directed[2:])
    report = dagcheck.check(graph, frame, correction=correction)
    runner = Runner(load_dataset(frame, graph.nodes), dagcheck.GCM(), Plan())
    everything = runner.run([test.statement for test in report.tests], level=1.0)
    rejected = adjust([result.pvalue for result in everything], correction) <= 0.05
    assert rejected.any()
    assert [test.status == "violated" for test in report.tests] == rejected.tolist()


def test_a_side_of_several_variables_names_the_pair_at_fault():
    frame = pd.DataFrame({"x": Z + E, "a": Z + F, "b": 0.3 * E + W, "z": Z})
    result = dagcheck.ci_test(frame, "x", ["a", "b"], ["z"])
    assert result.pair == ("b", "x")
    assert result.pvalue == pytest.approx(2 * dagcheck.ci_test(frame, "x", "b", ["z"]).pvalue, rel=1e-2)


def test_the_rule_search_finds_a_threshold():
    points, flat = np.array([Z, W], dtype=np.float32), np.full((1, len(Z)), len(Z) ** -0.5)
    target = 3.0 * (W > 0.4) + E
    found, left = rules.find_rules(points, target - target.mean(), flat, np.ones(len(Z)), 2)
    assert found[0][0].axis == 1
    assert found[0][0].threshold == pytest.approx(0.4, abs=0.02)
    assert left.std() == pytest.approx(1, abs=0.06)


def test_the_projection_finds_the_direction_that_bends():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(6, 800))
    lead = learn_projection(points, np.cos(points[0] - points[1]) + 0.3 * rng.normal(size=800))[0]
    assert abs(lead[0] - lead[1]) / np.sqrt(2 * lead @ lead) > 0.98


@given(st.floats(0.01, 1200), st.integers(1, 60))
def test_the_log_tail_matches_scipy(statistic, df):
    assert effects.chi_square_log_tail(statistic, df) == pytest.approx(
        stats.chi2.logsf(statistic, df), abs=1e-6
    )


def test_the_log_tail_goes_on_where_the_pvalue_underflows():
    assert effects.chi_square_log_tail(5000, 1) == pytest.approx(
        np.log(2) + stats.norm.logsf(5000**0.5), rel=1e-6
    )


@settings(max_examples=50)
@given(st.floats(0.01, 0.25), st.floats(0.01, 0.2), st.integers(1, 12))
def test_the_tolerance_test_is_a_noncentral_chi_square(effect, tolerance, df):
    expected = stats.ncx2.sf((effect / 0.04) ** 2, df, (tolerance / 0.04) ** 2)
    assert effects.pvalue_beyond(effect, 0.04, tolerance, df) == pytest.approx(expected, abs=1e-7)


def test_a_large_table_confirms_on_a_part_only_what_is_blatant():
    z, e, f = np.random.default_rng(0).normal(size=(3, 20_000))

    def result(y):
        return dagcheck.ci_test(pd.DataFrame({"x": (z > 0) + e, "y": y, "z": z}), "x", "y", ["z"])

    blatant, faint, fooled = result(0.5 * e + f), result(0.04 * e + f), result(30 * (z > 0) + f)
    assert blatant.details["confirmed_on_rows"] < blatant.n == len(z)
    assert blatant.effect == pytest.approx(0.5 / 1.25**0.5, abs=0.02)
    assert faint.pvalue < 1e-3 < fooled.pvalue
    assert "confirmed_on_rows" not in {**faint.details, **fooled.details}


def test_the_order_of_a_long_tables_rows_does_not_decide_whether_outliers_are_seen():
    rng = np.random.default_rng(0)
    z, e, f = np.exp(rng.normal(size=20_000)), *rng.normal(size=(2, 20_000))
    e[-40:] *= 60  # all in the last block of rows
    frame = pd.DataFrame({"x": 20 * z + e, "y": 0.05 * e.clip(-3, 3) + f, "z": z})
    statement = Statement(("x",), ("y",), ("z",))
    (forwards,), (backwards,) = screened(frame, statement), screened(frame[::-1], statement)
    assert forwards.statistic == pytest.approx(backwards.statistic, rel=0.01)
