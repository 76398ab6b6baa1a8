"""The cci-paper engine against the paper's description, and the diagnostics of both CCI engines."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from dagcheck import CCI, CCIPaper, DataError, EngineError, UsageError, check, ci_test
from dagcheck.api.cci_diagnostics import cci_diagnostics
from dagcheck.engines.cci.holdout import paper_learner
from dagcheck.simulate import scenario

LINEAR = CCIPaper(learner=LinearRegression(), permutations=39)


def test_the_defaults_are_the_papers():
    parameters = paper_learner(CCIPaper().learner, classify=True).get_params()
    assert (parameters["n_estimators"], parameters["learning_rate"], parameters["max_depth"]) == (
        120,
        0.1,
        None,
    )
    assert (CCIPaper().permutations, CCIPaper().train_share) == (1000, 0.825)


def test_each_fit_sees_a_stratified_split_polynomial_terms_and_a_plain_shuffle():
    seen = []

    class Recording(DecisionTreeClassifier):
        def fit(self, features, labels):
            seen.append((features, labels))
            return super().fit(features, labels)

    z = np.random.default_rng(0).normal(size=240)
    data = {"x": z + np.random.default_rng(1).normal(0, 0.1, 240), "y": np.arange(240) < 40, "z": z}
    ci_test(data, "x", "y", "z", engine=CCIPaper(learner=Recording(max_depth=1), permutations=19))
    assert len(seen) == len({features[:, 1].tobytes() for features, _ in seen}) == 20
    for features, labels in seen:
        assert sorted(np.bincount(labels)) == [33, 165]
        assert features[:, 2:] == pytest.approx(features[:, 1:2] ** [2, 3])
    observed, *shuffled = (abs(np.corrcoef(features[:, :2].T)[0, 1]) for features, _ in seen)
    assert observed > 0.99 and max(shuffled) < 0.3


@pytest.mark.parametrize(("metric", "sign"), [("logloss", -1), ("kappa", 1)])
def test_the_pvalue_is_equation_4(metric, sign):
    drawn = scenario("A7", 200, rng=0)
    engine = CCIPaper(learner=DecisionTreeClassifier(max_depth=2), metric=metric, permutations=39)
    found = cci_diagnostics(drawn.data, "X", "Y", drawn.given, engine=engine, splits=2)
    assert found.result.pvalue == (np.sum(sign * found.null >= sign * found.result.statistic) + 1) / 40
    assert found.result == ci_test(drawn.data, "Y", "X", drawn.given, engine=engine)


def test_xgboost_rejects_the_papers_false_example():
    drawn = scenario("A1-false", 500, rng=0)
    result = ci_test(drawn.data, "X", "Y", drawn.given, engine=CCIPaper(permutations=19, predict="Y"))
    assert (result.pvalue, result.details["metric"]) == (0.05, "logloss")


def test_a_check_that_could_never_reject_is_refused_before_any_fit():
    data = dict(zip("abcdefghijkl", np.random.default_rng(0).normal(size=(12, 50)), strict=True))
    with pytest.raises(EngineError, match=r"never reject.*1/1001.*permutations=1319"):
        check("dag { a b c d e f g h i j k l }", data, engine="cci-paper")


def test_the_side_closest_to_the_conditioning_set_is_predicted_whatever_its_units():
    z, e, f = np.random.default_rng(0).normal(size=(3, 200))
    for close, far in ("ab", "ba"):
        data = {close: 1e-8 * np.exp(z + 0.3 * e), far: 1e8 * (z + 2 * f), "z": z}
        details = ci_test(data, "a", "b", "z", engine=LINEAR).details
        assert (details["predicted"], details["metric"]) == ((close,), "rmse")


def test_tuning_uses_rows_that_the_test_leaves_out():
    drawn = scenario("A1-false", 400, rng=0)
    engine = CCIPaper(learner=DecisionTreeClassifier(), tune={"max_depth": [1, 3]}, permutations=19)
    result = ci_test(drawn.data, "X", "Y", drawn.given, engine=engine)
    assert (result.n, result.details["tuning_rows"], result.details["tuned"]) == (300, 100, {"max_depth": 3})


@pytest.mark.parametrize("engine", [LINEAR, CCI(learner=LinearRegression(), permutations=99, predict="Y")])
def test_diagnostics_tell_a_false_statement_from_a_true_one(engine):
    data = scenario("A8", 400, rng=0).data.rename(columns={"Z2": "$z^"})
    true, false = (
        cci_diagnostics(data, "X", "Y", given, engine=engine, splits=30) for given in (["Z1", "$z^"], "$z^")
    )
    assert 0.25 < true.split_pvalues.mean() < 0.75
    assert false.split_pvalues.mean() < 0.25
    assert set(list(true.contributions)[:2]) == {"Z1", "$z^"}
    assert min(false.contributions.values()) > 0.05

    figure = Figure()
    null, overlay, qq, bars = figure.subplots(1, 4)
    assert false.plot_null(null).lines[0].get_xdata()[0] == false.result.statistic
    assert len(false.plot_overlay(overlay).containers) == 2
    assert list(false.plot_qq(qq).lines[1].get_ydata()) == sorted(false.split_pvalues)
    assert [bar.get_width() for bar in false.plot_contributions(bars).patches] == sorted(
        false.contributions.values()
    )
    figure.savefig(io.BytesIO(), format="svg")


def test_diagnostics_explain_what_they_cannot_do():
    data = scenario("A8", 100, rng=0).data
    with pytest.raises(UsageError, match="cci or cci-paper"):
        cci_diagnostics(data, "X", "Y", engine="kci")
    with pytest.raises(DataError, match="X is constant"):
        cci_diagnostics(data.assign(X=1.0), "X", "Y")
