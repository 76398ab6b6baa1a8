import numpy as np
import pandas as pd
import pytest

import dagcheck


def study(seed=0, n=600):
    z, first, second = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"z": z, "x": z + first, "y": z + first + second})


@pytest.mark.parametrize("engine", ["gcm", "linear"])
@pytest.mark.parametrize("wild", [9999, 9_999_999, -999_999])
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
