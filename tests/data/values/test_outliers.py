import numpy as np
import pandas as pd
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError

ROWS = 500
HONEST = {
    "hours": lambda rng: rng.normal(7, 1, ROWS).round(1),
    "centred": lambda rng: rng.normal(0, 1, ROWS).round(3),
    "age": lambda rng: rng.integers(18, 66, ROWS),
    "income": lambda rng: rng.lognormal(10, 1, ROWS).round(),
    "count": lambda rng: rng.poisson(2, ROWS),
    "five points": lambda rng: rng.integers(1, 6, ROWS),
    "seven points": lambda rng: rng.integers(1, 8, ROWS),
    "binary": lambda rng: rng.integers(0, 2, ROWS),
    "nine points": lambda rng: rng.integers(1, 10, ROWS),
    "signed scale": lambda rng: rng.choice([-2, -1, 1, 2], ROWS),
    "sign": lambda rng: rng.integers(-1, 2, ROWS),
    "cylinders": lambda rng: rng.choice([4, 6, 8], ROWS),
    "top-coded age": lambda rng: rng.normal(75, 12, ROWS).round().clip(max=99),
    "top-coded income": lambda rng: rng.lognormal(10, 1, ROWS).round().clip(max=99999),
    "mean above the top": lambda rng: np.where((x := rng.lognormal(10, 1, ROWS)) > 1e5, 243170, x),
    "zero-inflated": lambda rng: rng.normal(1000, 5, ROWS) * (rng.random(ROWS) < 0.6),
    "mostly zero": lambda rng: rng.lognormal(8, 1.5, ROWS) * (rng.random(ROWS) < 0.05),
    "lognormal": lambda rng: rng.lognormal(0, 3, ROWS),
    "pareto": lambda rng: rng.pareto(1, ROWS),
    "cauchy": lambda rng: rng.standard_cauchy(ROWS),
    "thin tail": lambda rng: np.append(rng.poisson(0.3, ROWS - 3).clip(max=2), [6, 6, 9]),
    "zipf": lambda rng: rng.zipf(2, ROWS),
}


def draw(name, *planted, seed=0):
    """An honest column, with the planted values from line 7 on."""
    values = HONEST[name](np.random.default_rng(seed)).astype(float)
    values[5 : 5 + len(planted)] = planted
    return values


@pytest.mark.parametrize("name", HONEST)
def test_honest_columns_are_not_refused(name, load_cells):
    for seed in range(10):
        values = draw(name, seed=seed)
        np.testing.assert_allclose(load_cells(values)[0].values, values)


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        *(("hours", [code]) for code in (-99, -9, -1, 99, 99.9, 999, 9999, 888, 500)),
        *(("five points", [code]) for code in (9, -1, -9, 99, 77)),
        *(("count", [code]) for code in (-1, -9, 99, 999)),
        ("centred", [-9]),
        ("centred", [-99, 99]),
        ("age", [99]),
        ("age", [997, 998, 999]),
        ("income", [-1]),
        ("income", [-9, -8]),
        ("income", [9999999]),
        ("five points", [8, 9]),
        ("five points", [97, 98, 99]),
        ("seven points", [9]),
        ("binary", [9]),
    ],
)
def test_a_missing_value_code_is_named_and_its_fix_works(name, codes, load_cells):
    values = draw(name, *codes * 10)
    options = " ".join(f"--missing={code}" for code in codes)
    with pytest.raises(DataError, match=f"'x', line 7: .*pass {options} .*--type 'x=continuous'"):
        load_cells(values)
    assert load_cells(values, missing=codes)[0].observed.sum() == ROWS - 10 * len(codes)
    assert load_cells(values, types={"x": "continuous"})[0].observed.all()


@pytest.mark.parametrize("name", ["hours", "centred", "age", "income", "count", "binary"])
@pytest.mark.parametrize("planted", [[99999999], [-1234567890], [4e12, 7e15], [1e300, -1e300]])
def test_a_wild_value_is_named_by_its_line(name, planted, load_cells):
    with pytest.raises(DataError, match=r"'x', line 7: .* far outside"):
        load_cells(draw(name, *planted))


def test_a_frame_is_trusted():
    values = draw("hours", 9999999, *[-99] * 10)
    np.testing.assert_array_equal(load_dataset({"x": values}, "x").variables["x"].values, values)


def test_a_code_in_32_bits_is_named_as_it_was_typed(tmp_path):
    pytest.importorskip("pyreadstat")
    pd.DataFrame({"x": draw("hours", *[999.9] * 10)}, dtype="float32").to_stata(tmp_path / "t.dta")
    with pytest.raises(DataError, match=r"--missing=999\.9 "):
        load_dataset(tmp_path / "t.dta", "x")
    assert load_dataset(tmp_path / "t.dta", "x", missing=999.9).variables["x"].observed.sum() == ROWS - 10


def test_a_code_in_a_curve_is_named_by_its_column(load_text):
    text = pd.DataFrame({"t_1": draw("hours"), "t_2": draw("hours", -999), "t_3": draw("hours")}).to_csv()
    with pytest.raises(DataError, match="'t_2', line 7: '-999'"):
        load_text(text, "t")
    assert np.nanmin(load_text(text, "t", types={"t": "continuous"}).variables["t"].values) == -999


def test_a_date_that_stands_for_none_is_named(load_cells):
    dates = [*pd.date_range("2020-01-01", periods=100).strftime("%Y-%m-%d"), *["1900-01-01"] * 5]
    with pytest.raises(DataError, match="--missing=1900-01-01 "):
        load_cells(dates)
    assert load_cells(dates, missing="1900-01-01")[0].observed.sum() == 100
