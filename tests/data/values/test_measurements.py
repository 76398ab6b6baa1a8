import re

import numpy as np
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError


def written(form):
    """Cells made of a decimal x, a small number a, a larger one b, and the row i."""
    rng = np.random.default_rng(0)
    draws = zip(rng.normal(70, 9, 400), rng.integers(2, 90, 400), rng.integers(100, 190, 400), strict=True)
    return [form.format(x=x, a=a, b=b, i=i, few=i % 9 + 1) for i, (x, a, b) in enumerate(draws)]


@pytest.mark.parametrize(
    "form",
    [
        *("USD {x:.2f}", "EUR{b}", "Rs. {b}", "{b} CHF", "{x:.1f}k", "{b}g", "{b}cm", "{x:.1f} kg/m2"),
        *("{b}/{a}", "{b}/{a} mmHg", "BP {b}/{a}", "{a}-{b}", "{b}-{a}", "{a} to {b}", "{a}x{b}"),
        *('="{x:.2f}"', "'{x:.2f}", "[{x:.2f}]", "np.float64({x})", "~{b}", "about {b}", "{x:.1f}*"),
        *("{x:.1f} ± 0.{a}", "{x:.1f} (0.{a})", "{few}' {a}", "{a}y {few}m", "{few}h{a}", "{x:.3f}°N"),
        *("{a} years", "19{a}년 {few}월", "{x:.1f} mg per day", "pH {x:.1f}"),
    ],
)
def test_measurements_do_not_become_categories(form, load_cells):
    cells = written(form)
    with pytest.raises(DataError, match=r"'x', line 2: .*--type 'x=nominal'"):
        load_cells(cells)
    with pytest.raises(DataError, match=f"'x', index 0: {re.escape(repr(cells[0]))}"):
        load_dataset({"x": cells}, "x")
    assert set(load_cells(cells, types={"x": "nominal"})[0].levels) == set(cells)


@pytest.mark.parametrize(
    "form",
    [
        *("p{i}", "ID-{i:04}", "Site {a}", "E{a}.{few}", "{a}b", "{a}-{few}", "0{few}-{i:03}", "{b}-{a}-{i}"),
        *(
            "{b} Elm Street",
            "19{a}F{few}",
            "{a}_{few}",
            "{few}:{a}:{i}",
            "10.0.{a}.{b}",
            "2019/{i:04}",
            "user{i}@example.org",
        ),
    ],
)
def test_codes_stay_categories(form, load_cells):
    cells = written(form)
    assert set(load_cells(cells)[0].levels) == set(cells)


def test_many_bands_stay_categories(load_cells):
    bands = [f"{low}-{low + 4} years" for low in range(0, 120, 5)]
    assert set(load_cells(bands * 3)[0].levels) == set(bands)
