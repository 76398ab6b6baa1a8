import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBRegressor

import dagcheck
from dagcheck import GHCM, PCM, TextbookGCM, ci_test
from dagcheck.api.residual_tests import gcm_test
from dagcheck.cli.command import main
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan, Sample
from dagcheck.graph.statement import Statement
from dagcheck.regress import learners
from dagcheck.regress.crossfit import CrossFitter, fit_quality
from tests.benchmarks import scenarios

ENGINES = [TextbookGCM("linear"), PCM("linear"), GHCM("linear"), dagcheck.Linear()]
every_engine = pytest.mark.parametrize("engine", ENGINES, ids=lambda engine: engine.name)


def table(n=300, seed=0):
    z, e, f = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"x": z + e, "y": z + f, "z": z, "w": 1 + np.arange(n) % 3})


def test_learners_are_cloned_seeded_and_single_threaded():
    original = make_pipeline(StandardScaler(), RandomForestRegressor(n_jobs=-1))
    first, again, other = (
        learners.make_learner(original, np.random.default_rng(seed))[-1] for seed in (0, 0, 1)
    )
    assert first.random_state == again.random_state != other.random_state
    assert (first.n_jobs, original[-1].n_jobs, original[-1].random_state) == (1, -1, None)
    assert learners.make_learner(XGBRegressor(), np.random.default_rng(0)).n_jobs == 1


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        ("boost", {}, "auto, xgboost"),
        (LinearRegression, {}, "Pass an instance"),
        (StandardScaler(), {}, "lacks predict"),
        (LogisticRegression(), {}, "cannot predict x, y"),
        (LinearSVC(), {}, "predict_proba"),
        (make_pipeline(StandardScaler(), KNeighborsRegressor()), {"weights": "w"}, "no sample_weight"),
        (KNeighborsRegressor(1000), {}, "KNeighborsRegressor failed"),
    ],
)
def test_unsuitable_learners_are_refused(learner, options, message):
    with pytest.raises(dagcheck.DagcheckError, match=message):
        ci_test(table(), "x", "y", "z", learner=learner, **options)


@pytest.mark.parametrize(
    "learner",
    [
        "linear",
        make_pipeline(StandardScaler(), LinearRegression()),
        GridSearchCV(Ridge(), {"alpha": [1e-9]}, cv=2),
    ],
)
def test_weights_reach_the_learner(learner):
    frame, rng = table(), np.random.default_rng(0)
    z, x, w = frame[["z"]].to_numpy(), frame[["x"]].to_numpy(), frame.w.to_numpy(float)
    expected = np.polyval(np.polyfit(frame.z, frame.x, 1, w=np.sqrt(w)), z)
    assert learners.fit_predict(learner, z, x, np.ones(len(z), dtype=bool), rng, w) == pytest.approx(expected)


def test_without_cross_fitting_it_is_the_published_statistic():
    frame = table()
    rx, ry = (frame[name] - np.polyval(np.polyfit(frame.z, frame[name], 1), frame.z) for name in "xy")
    result = ci_test(frame, "x", "y", "z", engine=TextbookGCM(LinearRegression(), folds=1, guarded=False))
    assert result.pvalue == pytest.approx(gcm_test(rx, ry).pvalue)
    assert result.details["r_squared"]["x"] == pytest.approx(frame.x.corr(frame.z) ** 2)


def test_the_users_learner_is_used_as_it_is_and_cross_fitted():
    assert ci_test(table(), "x", "y", "z", learner=DummyRegressor()).pvalue < 1e-6
    memorising = ci_test(table(), "x", "y", "z", learner=KNeighborsRegressor(1))
    assert memorising.details["r_squared"]["x"] < 0.3


@pytest.mark.parametrize("learner", ["auto", "xgboost", "forest"])
def test_named_learners_fit_a_curve_and_a_jump(learner):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(900, 2))
    truth = np.sin(2 * z[:, :1]) + 2 * (z[:, 1:] > 0.3)
    noisy = truth[:500] + 0.2 * rng.normal(size=(500, 1))
    fitted = learners.fit_predict(learner, z, noisy, np.arange(900) < 500, rng)
    assert fit_quality(truth[500:], (truth - fitted)[500:]) > (0.9 if learner == "forest" else 0.95)


@pytest.mark.parametrize("statistic", ["quadratic", "max"])
@pytest.mark.parametrize("learner", [LogisticRegression(), KNeighborsRegressor(40)])
def test_categories_on_both_sides(statistic, learner):
    def result(effect):
        frame, options = scenarios.categories(500, 3, 3, np.random.default_rng(1), effect=effect)
        return ci_test(frame, "X", "Y", engine=TextbookGCM(learner, statistic=statistic), **options)

    assert result(0.4).pvalue < 1e-5 < 0.01 < result(0).pvalue
    assert (result(0).df, result(0).shape) == (4, "categories")


@every_engine
def test_degenerate_statements_are_skipped_with_the_reason(engine):
    frame = table()
    height, weight = 1.7 + 0.1 * frame.z, 70 + 8 * frame.x
    frame = frame.assign(double=2 * frame.z, flat=1.0, height=height, weight=weight, bmi=weight / height**2)
    frame["who"] = pd.Categorical([f"person {i}" for i in range(len(frame))])

    def result(x, given, rows=None, **options):
        return ci_test(frame[:rows], x, "y", given, engine=engine, **options)

    assert result("double", "z").determined == ("double",)
    assert result("bmi", ["height", "weight"]).determined == ("bmi",)
    assert "flat is constant" in result("flat", "z").reason
    assert "who differs in every row" in result("x", "who", type={"who": "nominal"}).reason
    assert "rows" in result("x", "z", rows=4).reason
    assert result(["double", "x"], "z").pvalue > 0.01
    assert result("x", ["z", "flat"]).pvalue > 0.01


@every_engine
def test_results_are_complete_and_ignore_order_and_scale(engine):
    frame = table()
    result = ci_test(frame, "x", "y", engine=engine, tolerance=0.1)
    low, high = result.effect_interval
    assert 0.3 < low < result.effect < high < 0.7
    assert result.pvalue <= result.pvalue_beyond < 1e-3
    assert np.exp(result.log_pvalue) == pytest.approx(result.pvalue)
    assert result.df == 1
    assert 0 < result.standard_error < 0.15
    swapped = ci_test(frame.assign(x=frame.x * 1e200), "y", "x", engine=engine)
    assert swapped.log_pvalue == pytest.approx(result.log_pvalue)


@every_engine
def test_identical_columns_are_dependent(engine):
    frame = table()
    frame["twin"] = frame.x.mask(frame.index == 3)
    assert ci_test(frame, "x", "twin", engine=engine).pvalue < 1e-8


@every_engine
def test_weights_undo_oversampling(engine):
    frame, options = scenarios.oversampled(1500, np.random.default_rng(0))
    assert ci_test(frame, "X", "Y", "Z", engine=engine).pvalue < 1e-6
    assert ci_test(frame, "X", "Y", engine=engine, **options).pvalue > 0.01


def test_pcm_finds_what_the_plain_gcm_cannot():
    data, options = scenarios.bent("square", 900, np.random.default_rng(0))
    assert ci_test(data, "X", "Y", engine=TextbookGCM("linear"), **options).pvalue > 0.01
    result = ci_test(data, "X", "Y", engine=PCM(splits=2), **options)
    assert result.pvalue < 1e-3
    assert result.details["outcome"] == ["Y"]
    assert ci_test(data, "X", "Y", engine=PCM(splits=2, outcome="X"), **options).pvalue > 0.01


def test_variance_weighting_adds_power_when_the_noise_varies():
    z, x, f = np.random.default_rng(0).normal(size=(3, 3000))
    group = (z > 0).astype(int)
    data = {"x": x, "z": group, "y": 0.25 * x + np.where(group, 3, 0.3) * f}
    weighted, plain = (
        ci_test(data, "x", "y", "z", engine=PCM("linear", variance_weighting=on, outcome="y"))
        for on in (True, False)
    )
    assert weighted.statistic > plain.statistic + 2


@pytest.mark.parametrize("model", scenarios.CURVE_MODELS)
def test_ghcm_separates_true_from_false(model):
    def pvalue(effect):
        frame, options = scenarios.curves(model, 200, np.random.default_rng(0), effect)
        return ci_test(frame, "X", "Y", engine="ghcm", **options).pvalue

    assert pvalue(1.0) < 1e-5 < 0.01 < pvalue(0)


@pytest.mark.parametrize("n", [30, 100])
def test_ghcm_skips_what_a_curve_fixes(n):
    frame, options = scenarios.curves("curves", n, np.random.default_rng(0))
    z = frame.filter(like="Z_")
    frame = frame.assign(level=z.mean(axis=1), **{f"X{name[1:]}": 2 * z[name] for name in z})
    assert ci_test(frame, "X", "Y", engine="ghcm", **options).determined == ("X",)
    del options["group"]["X"]
    assert ci_test(frame, "level", "Y", engine="ghcm", **options).determined == ("level",)


def test_weather_curves_through_the_command(corpus, tmp_path, capsys):
    (tmp_path / "model.dagitty").write_text("dag { temp; latitude <- region -> precip }")
    data = corpus / "data" / "functional_canadian_weather" / "data.csv"
    groups = ["--group", "temp=temp_1:temp_365", "--group", "precip=precip_*", "--independent-rows"]
    status = main([str(tmp_path / "model.dagitty"), str(data), "--engine", "ghcm", *groups, "--json", "-"])
    tests = json.loads(capsys.readouterr().out)["tests"]
    assert status == 1
    assert [(test["n"], test["reason"]) for test in tests] == [(35, None)] * 4
    violated = [{*test["x"], *test["y"]} for test in tests if test["status"] == "violated"]
    assert {"temp", "latitude"} in violated
    assert {"precip", "latitude"} not in violated


@pytest.mark.parametrize("seed", range(3))
def test_pcm_never_claims_that_an_effect_is_exactly_zero(seed):
    low, high = ci_test(table(seed=seed), "x", "y", "z", engine=PCM("linear")).effect_interval
    assert low == 0 < 0.1 < high


def test_a_flexible_fit_costs_degrees_of_freedom():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 42))).add_prefix("v")
    sample = Sample.of(load_dataset(frame, frame.columns), Statement(("v0",), ("v1",), ("v2",)), Plan())
    regressions = CrossFitter("linear", sample.design, frame.to_numpy()[:, 2:], 5, rng)
    regressions.residuals(sample.x + sample.y)
    # Least squares on 40 columns and 160 training rows has a leverage of a quarter.
    assert regressions.jackknife(sample.x, sample.y).residual_df == pytest.approx(150, abs=12)
