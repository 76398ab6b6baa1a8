import numpy as np
import pandas as pd
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError

DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 6)).cumsum(axis=1), columns=list("abcdef"))
LOWER = np.tri(6, dtype=bool)
SHAPES = {
    "full": lambda matrix: matrix,
    "lower": lambda matrix: matrix.where(LOWER),
    "upper": lambda matrix: matrix.where(LOWER.T),
    "zeros above": lambda matrix: matrix.where(LOWER, 0),
    "means below": lambda matrix: pd.concat([matrix, DATA.agg(["mean", "std"])]),
    "counts above": lambda matrix: pd.concat([DATA.agg(["count"]), matrix]),
}


@pytest.mark.parametrize("nodes", ["abcdef", "fbd"])
@pytest.mark.parametrize("names", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["correlation", "covariance"])
def test_a_matrix_is_refused_by_name(kind, shape, names, nodes, load_text):
    matrix = SHAPES[shape](DATA.corr() if kind == "correlation" else DATA.cov()).round(3)
    with pytest.raises(DataError, match=f"is a {kind} matrix"):
        load_text(matrix.to_csv(index=names), nodes)
    with pytest.raises(DataError, match=f"is a {kind} matrix"):
        load_dataset(matrix, nodes)


def test_a_printed_table_with_stars_and_no_diagonal(load_text):
    with pytest.raises(DataError, match="is a correlation matrix"):
        load_text("name,a,b,c\na,-,,\nb,.52**,-,\nc,-.10,.31*,-\n", "abc")


@pytest.mark.parametrize("levels", [2, 5, 100])
def test_square_tables_of_data_load(levels):
    rng = np.random.default_rng(levels)
    for _ in range(100):
        assert load_dataset(rng.integers(0, levels, (8, 8)), "234").n_rows == 8
