"""The cci engine through the public functions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, median_absolute_error, roc_auc_score
from sklearn.neighbors import KNeighborsRegressor

from dagcheck import CCI, EngineError, UsageError, check, ci_test, implications
from dagcheck.engines.cci.metrics import Metric
from dagcheck.simulate import from_graph, random_dag, scenario

QUICK = CCI(permutations=400)


def run(name, n, seed, engine=QUICK):
    drawn = scenario(name, n, rng=seed)
    return ci_test(drawn.data, drawn.x, drawn.y, drawn.given, engine=engine, rng=seed)


@pytest.fixture(scope="module")
def frame():
    """x moves y, flag and kind. z moves everything, and other has nothing more to do with any of them."""
    rng = np.random.default_rng(0)
    z, e, f, g, h, k = rng.normal(size=(6, 300))
    x = z + e
    return pd.DataFrame(
        {
            "z": z,
            "x": x,
            "y": z + x + f,
            "other": z + g,
            "flag": 2 * x + z + h > 0,
            "kind": np.array(["b", "c", "a"])[np.digitize(2 * x + k, [-1, 1])],
        }
    )


def test_false_alarms_are_rare_where_the_plain_shuffle_fails():
    names = ("linear8", "nonlinear5", "strong", "shared_spread", "rare", "tables", "counts", "A9")
    pvalues = np.array([run(name, 300, seed).pvalue for name in names for seed in range(3)])
    assert (pvalues <= 0.05).sum() <= 3
    assert pvalues.min() > 0.002


@pytest.mark.parametrize(
    ("response", "shape"),
    [
        (lambda x, z, f: 0.4 * x + f, "trend"),
        (lambda x, z, f: 0.4 * x**2 + f, "curve"),
        (lambda x, z, f: np.sin(4 * x) + 0.7 * f, "curve"),
        (lambda x, z, f: np.exp(0.4 * x) * f, "spread"),
        (lambda x, z, f: 0.6 * x * z + f, "interaction"),
    ],
)
def test_each_shape_is_found_and_named(response, shape):
    x, z, f = np.random.default_rng(1).normal(size=(3, 400))
    result = ci_test({"a": z + response(x, z, f), "x": x, "z": z}, "x", "a", "z", engine=QUICK)
    assert result.pvalue < 0.001
    assert result.shape == shape
    if shape != "trend":  # which is as plain in one direction as in the other
        assert result.details["predicted"] == ("a",)


def test_a_trend_has_its_partial_correlation_as_effect_and_no_floor(frame):
    result = ci_test(frame, "x", "y", "z", engine="cci")
    low, high = result.effect_interval
    assert low < 0.5**0.5 < high
    assert result.pvalue < 1e-10
    assert result.details["fitted_tail"] and not result.provisional


def test_holm_among_a_hundred_statements_flags_only_the_dropped_edge():
    graph = random_dag(17, rng=3)
    data = from_graph(graph, 300, rng=3, types="continuous", nonlinear=False)
    wrong = replace(graph, directed=graph.directed[1:])
    assert len(implications(wrong)) >= 100
    report = check(wrong, data, engine=QUICK, n_jobs=1)
    pairs = [{*each.statement.x, *each.statement.y} for each in report.violations]
    assert set(graph.directed[0]) in pairs
    assert all(graph.directed[0][1] in pair for pair in pairs)


def test_a_forecast_that_got_no_better_is_no_evidence():
    results = [run("A1", 200, seed) for seed in range(4)]
    no_gain = [result.pvalue for result in results if result.statistic <= 0]
    assert no_gain and min(no_gain) >= 0.25


def test_a_number_that_is_really_a_label_raises_no_alarm():
    rng = np.random.default_rng(0)
    code, z = rng.integers(100, size=400), rng.normal(size=400)
    x, y = rng.normal(size=100)[code] + z + rng.normal(size=(2, 400))
    data = {"x": x, "y": y, "linked": y + 0.5 * x, "postcode": 1000 + 7 * code, "z": z}
    assert ci_test(data, "x", "y", ["postcode", "z"], engine=QUICK).pvalue > 0.05
    assert ci_test(data, "x", "linked", ["postcode", "z"], engine=QUICK).pvalue < 0.001


def test_discrete_conditioning_gives_an_exact_test():
    rng = np.random.default_rng(2)
    z = rng.integers(4, size=60)
    samples = [{"x": z + (1 + z) * rng.normal(size=60), "y": rng.poisson(1 + z), "z": z} for _ in range(100)]
    results = [ci_test(sample, "x", "y", "z", engine=CCI(permutations=49)) for sample in samples]
    assert all(result.details["exact"] for result in results)
    assert 0.4 < np.mean([result.pvalue for result in results]) < 0.6


@pytest.mark.parametrize(
    ("metric", "target"),
    [
        ("logloss", "kind"),
        ("kappa", "kind"),
        ("rmse", "y"),
        ("mae", "y"),
        (accuracy_score, "flag"),
        (median_absolute_error, "y"),
        (Metric(roc_auc_score, probabilities=True), "flag"),
    ],
)
def test_every_metric_finds_a_dependence_in_its_own_direction(frame, metric, target):
    result = ci_test(frame, "x", target, "z", engine=CCI(metric=metric, predict=target, permutations=49))
    assert result.pvalue == pytest.approx(1 / 50)
    assert result.statistic == pytest.approx(
        abs(result.details["score_with"] - result.details["score_without"])
    )


def test_rmse_is_in_the_units_of_the_data_and_the_verdict_is_not(frame):
    engine = CCI(metric="rmse", permutations=99)
    plain = ci_test(frame, "other", "y", "z", engine=engine)
    scaled = ci_test(frame.assign(y=1e6 * frame.y + 5, z=frame.z / 1e4), "y", "other", "z", engine=engine)
    assert plain.details["predicted"] == scaled.details["predicted"] == ("y",)
    assert plain.details["score_without"] == pytest.approx(2**0.5, rel=0.1)
    assert scaled.details["score_without"] == pytest.approx(1e6 * plain.details["score_without"], rel=1e-3)
    assert scaled.pvalue == plain.pvalue


def test_a_result_is_the_same_alone_and_among_statements_with_other_gaps(frame):
    gapped = frame.assign(
        x=frame.x.mask(frame.index < 40), flag=frame.y > 0, y=frame.y.sample(frac=1, random_state=0).array
    )
    report = check("z -> x; z -> other; z -> y", gapped, engine=QUICK)
    assert {each.result.n for each in report.tests} == {260, 300}
    for each in report.tests:
        alone = ci_test(gapped, each.statement.y, each.statement.x, "z", engine=QUICK)
        assert alone.pvalue == each.result.pvalue or (
            each.result.provisional and alone.pvalue > each.result.pvalue
        )


def test_a_users_learner_is_always_cloned_and_fitted(frame):
    class Counting(KNeighborsRegressor):
        fits = 0

        def fit(self, features, target):
            Counting.fits += 1
            return super().fit(features, target)

    learner = Counting(n_neighbors=20)
    assert ci_test(frame, "x", "other", "z", engine=QUICK, learner=learner).pvalue > 0.05
    assert Counting.fits > 0 and not hasattr(learner, "n_samples_fit_")
    assert ci_test(frame, "x", "kind", "z", engine=QUICK, learner=LogisticRegression()).pvalue < 1e-4


def test_tuning_and_subsampling_are_stated(frame):
    engine = replace(QUICK, learner=KNeighborsRegressor(), tune={"n_neighbors": [1, 15]}, max_rows=200)
    result = ci_test(frame, "x", "y", "z", engine=engine)
    assert result.n == 200 and result.pvalue < 1e-4
    stated = {key: result.details[key] for key in ("complete_rows", "tuning_rows", "tuned", "subsampled")}
    assert stated == {
        "complete_rows": 300,
        "tuning_rows": 75,
        "tuned": {"n_neighbors": 15},
        "subsampled": True,
    }


def test_vector_sides_and_an_empty_conditioning_set(frame):
    assert ci_test(frame, ["other", "x"], ["y", "kind"], "z", engine=QUICK).pvalue < 1e-4
    assert ci_test(frame, "other", ["y", "kind"], "z", engine=QUICK).pvalue > 0.05
    assert ci_test(frame, "other", "y", engine=QUICK).pvalue < 1e-4


def test_a_rare_event_that_the_other_side_predicts_is_found():
    rng = np.random.default_rng(4)
    cause = np.arange(600) < 20
    data = {"x": cause, "y": rng.random(600) < np.where(cause, 0.5, 0.01), "z": rng.normal(size=600)}
    assert ci_test(data, "x", "y", "z", engine="cci").pvalue < 0.005


@pytest.mark.parametrize("engine", ["cci", "cci-paper", "kci"])
def test_degenerate_statements_are_skipped_with_a_reason(frame, engine):
    data = frame.assign(double=2 * frame.z, same=1.0)
    assert "fixed by z" in ci_test(data, "double", "y", "z", engine=engine).reason
    assert "constant" in ci_test(data, "same", "y", "z", engine=engine).reason
    assert "rows" in ci_test(data[:8], "x", "y", "z", engine=engine).reason


def test_unsuitable_columns_are_refused_by_name(frame):
    with pytest.raises(EngineError, match=r"x or y .* kappa"):
        ci_test(frame, "x", "y", "z", engine=CCI(metric="kappa"))
    with pytest.raises(EngineError, match=r"kind .* rmse"):
        ci_test(frame, "x", "kind", "z", engine=CCI(metric="rmse", predict="kind"))
    with pytest.raises(EngineError, match="the same"):
        ci_test(frame, "x", "y", "z", engine=CCI(metric=lambda truth, predicted: 1.0))
    with pytest.raises(EngineError, match="never reject"):
        ci_test(frame, "x", "y", "z", engine=CCI(permutations=10))


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "r2"},
        {"permutations": 0},
        {"max_rows": 5},
        {"tuning_share": 1},
        {"tune": {"depth": [1]}},
        {"tune": {"max_depth": 3}},
        {"tune": True, "learner": "linear"},
    ],
)
def test_senseless_options_are_refused(options):
    with pytest.raises(UsageError):
        CCI(**options)
