import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from dagcheck import EngineError, ci_test
from dagcheck.simulate import scenario


def test_without_conditioning_it_is_the_g_test():
    data = scenario("A7", 300, rng=0).data
    reference = stats.chi2_contingency(pd.crosstab(data.X, data.Y), lambda_="log-likelihood")
    result = ci_test(data, "X", "Y", engine="multinomial")
    assert (result.statistic, result.df) == (pytest.approx(reference.statistic, abs=1e-3), reference.dof)
    assert result.pvalue == pytest.approx(reference.pvalue, rel=1e-3)


def test_the_statistic_matches_two_scikit_learn_fits():
    data = scenario("A7", 500, rng=1).data
    z = data[["Z2"]].to_numpy() ** [1, 2, 3]

    def deviance(features):
        model = LogisticRegression(C=1e8, solver="newton-cholesky", tol=1e-10).fit(features, data.Y)
        return 2 * log_loss(data.Y, model.predict_proba(features), normalize=False)

    result = ci_test(data, "Z1", "Y", "Z2", engine="multinomial")
    assert result.statistic == pytest.approx(deviance(z) - deviance(np.column_stack([z, data.Z1])), abs=1e-3)
    assert (result.df, result.details["predicted"]) == (2, ("Y",))


def test_classes_that_the_conditioning_set_separates_raise_no_alarm():
    drawn = scenario("A1", 400, rng=0)
    assert ci_test(drawn.data, "X", "Y", drawn.given, engine="multinomial").pvalue > 0.5


def test_two_numbers_are_refused_by_name():
    with pytest.raises(EngineError, match="X, Y"):
        ci_test(scenario("A8", 100, rng=0).data, "X", "Y", "Z1", engine="multinomial")


def test_too_many_coefficients_are_a_skip():
    x, y = np.random.default_rng(0).choice(list("abcdefghij"), size=(2, 100))
    assert "coefficients" in ci_test({"x": x, "y": y}, "x", "y", engine="multinomial").reason
