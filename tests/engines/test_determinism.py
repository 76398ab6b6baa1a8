import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import dagcheck
from dagcheck.data.dataset import Variable
from dagcheck.engines.determinism import determined_by


def study(seed=0, n=600):
    z, first, second = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"z": z, "x": z + first, "y": z + first + second})


@pytest.mark.parametrize("engine", ["gcm", "linear"])
@pytest.mark.parametrize("wild", [9999, 9_999_999, -99_999_999])
@pytest.mark.parametrize("decimals", [0, 2, 12])
def test_one_wild_row_does_not_make_a_variable_look_fixed(engine, wild, decimals):
    frame = study()
    frame.loc[7, ["z", "x"]] += wild
    assert dagcheck.ci_test(frame.round(decimals), "x", "y", "z", engine=engine).pvalue < 1e-9


@pytest.mark.parametrize("engine", ["gcm", "linear"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_exact_sum_of_heavy_tailed_columns_is_fixed(engine, dtype):
    frame = np.exp(2.5 * study())
    frame["total"] = frame.z + frame.x
    result = dagcheck.ci_test(frame.astype(dtype), "total", "y", ["x", "z"], engine=engine)
    assert result.determined == ("total",)


RULES = {
    "sum": lambda a, b, g: 2 * a - b,
    "rounded sum": lambda a, b, g: (10 * a + 3 * b).round(2),
    "quadratic": lambda a, b, g: a * b + a**2,
    "powers": lambda a, b, g: a / b**2,
    "monotone": lambda a, b, g: np.tanh(a / 3),
    "bands": lambda a, b, g: np.array([2.0, 0, 3, 1])[np.digitize(a, np.quantile(a, [0.2, 0.5, 0.9]))],
    "recoding": lambda a, b, g: np.array([5.0, 1, 5, 2, 9])[g],
}


@given(
    st.sampled_from(sorted(RULES)), st.integers(80, 3000), st.sampled_from([0, 0.1, 0.4]), st.integers(0, 99)
)
def test_each_rule_is_found_whatever_rows_are_missing_and_noise_frees_it(rule, n, gaps, seed):
    rng = np.random.default_rng(seed)
    (a, b), g = np.exp(0.5 * rng.normal(size=(2, n))), rng.integers(5, size=n)
    exact = np.where(rng.random(n) < gaps, np.nan, RULES[rule](a, b, g))
    noisy = exact + 0.05 * np.nanstd(exact) * rng.normal(size=n)
    known = [
        Variable("a", "continuous", a),
        Variable("b", "continuous", b),
        Variable("g", "nominal", 1.0 * g, tuple("vwxyz")),
    ]
    sides = [Variable("exact", "continuous", exact), Variable("noisy", "continuous", noisy)]
    assert determined_by(sides, known, np.ones(n, dtype=bool)) == {"exact"}
