import io

import numpy as np
import pandas as pd
import pytest

from dagcheck.data.load import load_dataset


@pytest.fixture
def study():
    """A small mixed table, with a column (id) that no graph uses."""
    rng = np.random.default_rng(0)
    n = 40
    frame = pd.DataFrame(
        {
            "id": np.arange(1, n + 1),
            "age": rng.integers(20, 90, n),
            "bmi": rng.normal(27, 4, n).round(1),
            "income": rng.lognormal(9, 1, n).round(2),
            "change": rng.normal(0, 2, n).round(2),
            "sex": rng.choice(["female", "male"], n),
            "region": rng.choice(["North", "Süd", "East coast"], n),
            "drug": rng.integers(0, 2, n),
        }
    )
    frame.loc[[3, 9], "bmi"] = np.nan
    return frame


@pytest.fixture
def assert_is_study(study):
    """Checks a source against the values that the study was made from, and returns what was loaded."""

    def check(source, **options):
        data = load_dataset(source, study.columns[1:], **options)
        assert data.n_rows == len(study)
        for name in ("age", "bmi", "income", "change", "drug"):
            np.testing.assert_allclose(data.variables[name].values, study[name], rtol=1e-14)
        for name in ("sex", "region"):
            variable = data.variables[name]
            assert [variable.levels[int(code)] for code in variable.values] == list(study[name])
        kinds = [variable.kind for variable in data.variables.values()]
        assert kinds == ["continuous"] * 4 + ["binary", "nominal", "binary"]
        return data

    return check


@pytest.fixture
def load_text():
    return lambda text, nodes="xy", **options: load_dataset(io.StringIO(text), nodes, **options)


@pytest.fixture
def load_cells(load_text):
    """Reads cells as the column x of a tab-separated file, and gives the variable and the notes."""

    def load(cells, **options):
        data = load_text(
            "id\tx\n" + "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells)), "x", **options
        )
        return data.variables["x"], " ".join(data.notes)

    return load
