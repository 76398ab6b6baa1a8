import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings, strategies as st

from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError, LimitError, UsageError

RNG = np.random.default_rng(0)


def load(values, kind=None):
    return load_dataset({"x": values}, "x", types={"x": kind} if kind else None).variables["x"]


@pytest.mark.parametrize(
    ("values", "kind", "levels"),
    [
        (RNG.normal(size=500), "continuous", ()),
        (RNG.integers(18, 90, 500), "continuous", ()),
        (RNG.integers(0, 101, 500), "continuous", ()),
        (RNG.poisson(6, 500), "count", ()),
        (RNG.poisson(6, 500) - 3, "continuous", ()),
        (RNG.integers(1, 6, 500), "ordinal", ()),
        ([0.0] * 100 + [1.0, 2.5], "continuous", ()),
        ([0.5] * 100 + [1.5], "binary", ("0.5", "1.5")),
        ([2, 1, None, 2], "binary", ("1", "2")),
        ([True, False, None], "binary", ("False", "True")),
        (["b", "c", "a"], "nominal", ("a", "b", "c")),
        (pd.Categorical([3, 1, 2]), "nominal", ("1", "2", "3")),
        (pd.Categorical(list("lhm"), list("lxmh"), ordered=True), "ordinal", ("l", "m", "h")),
        (pd.Categorical(list("lh"), list("lh"), ordered=True), "binary", ("l", "h")),
        ([7, 7, 7], "continuous", ()),
        (["a", "a"], "nominal", ("a",)),
    ],
)
def test_inferred_kinds(values, kind, levels):
    variable = load(values)
    assert (variable.kind, variable.levels) == (kind, levels)
    assert variable.values.dtype == np.float64
    np.testing.assert_array_equal(variable.observed, pd.notna(values))


@pytest.mark.parametrize("values", [[None, None], [np.nan, np.inf], pd.Categorical([None, None])])
def test_a_node_without_values_is_refused(values):
    with pytest.raises(DataError, match=r"no values for 1 node: 'x'.*--latent 'x'"):
        load(values)


@pytest.mark.parametrize("cell", ["", "NA", "-99"])
def test_an_empty_column_of_a_file_is_refused(cell, load_cells):
    with pytest.raises(DataError, match="no values for 1 node"):
        load_cells([cell] * 5, missing=-99)


def test_coded_integers_keep_their_values():
    assert load([10, 40, 20, 10]).values.tolist() == [10, 40, 20, 10]


@pytest.mark.parametrize(
    ("values", "asked", "kind", "numbers", "levels"),
    [
        ([10, 2, 1], "nominal", "nominal", [2, 1, 0], ("1", "2", "10")),
        ([1, 2, 1], "continuous", "continuous", [1, 2, 1], ()),
        ([0.5, 2, 9], "ordinal", "ordinal", [0.5, 2, 9], ()),
        ([3, 0, 1], "Count", "count", [3, 0, 1], ()),
        ([5, 7, 5], "binary", "binary", [0, 1, 0], ("5", "7")),
        (["no", "yes"], "continuous", "continuous", [0, 1], ()),
        (pd.Categorical([5, 50, 7], ordered=True), "continuous", "continuous", [5, 50, 7], ()),
        (pd.Categorical([5, 50, 7]), "ordinal", "ordinal", [0, 2, 1], ("5", "7", "50")),
        (["250", "V10", "401"], "nominal", "nominal", [0, 2, 1], ("250", "401", "V10")),
        (["1.1", "1.10", "1.2"], "nominal", "nominal", [0, 1, 2], ("1.1", "1.10", "1.2")),
        (["High", "Low", "Medium"], "ordinal", "ordinal", [2, 0, 1], ("Low", "Medium", "High")),
        (["10-14", "<5", "5-9"], "ordinal", "ordinal", [2, 0, 1], ("<5", "5-9", "10-14")),
        (["BSc", "phd", "none"], "none<BSc<MSc<PhD", "ordinal", [1, 2, 0], ("none", "BSc", "PhD")),
        ([1, 2, 3], [3, 1, 2], "ordinal", [1, 2, 0], ("3", "1", "2")),
    ],
)
def test_asked_kinds(values, asked, kind, numbers, levels):
    variable = load(values, asked)
    assert (variable.kind, variable.values.tolist(), variable.levels) == (kind, numbers, levels)


@pytest.mark.parametrize(
    ("values", "asked", "error", "message"),
    [
        ([1, 2, 3], "binary", DataError, "two values"),
        (["a", "b", "c"], "continuous", DataError, "'a' is not a number"),
        ([1, 2.5], "count", DataError, "index 1: 2.5"),
        (["cat", "dog", "eel"], "ordinal", DataError, "x=cat<dog<eel"),
        (["6 months", "2 years", "5 years"], "ordinal", DataError, "not evident"),
        (["a", "b", "c"], "a<b", DataError, "index 2: 'c' is not among"),
        ([1, 2], "numeric", UsageError, "continuous, count"),
        ([1, 2], float, UsageError, "continuous, count"),
    ],
)
def test_kinds_that_do_not_fit(values, asked, error, message):
    with pytest.raises(error, match=message):
        load(values, asked)


def test_types_may_name_the_column_but_not_a_typo():
    frame = {"Dose ": [1, 2, 3], "other": [1, 2, 3]}
    data = load_dataset(frame, ["dose"], types={"Dose": "nominal", "other": "binary"})
    assert data.variables["dose"].kind == "nominal"
    with pytest.raises(UsageError, match=r"'doze'.*Did you mean 'Dose'"):
        load_dataset(frame, ["dose"], types={"doze": "nominal"})


def test_an_identifier_loads_but_too_many_real_categories_do_not():
    names = [f"p{i}" for i in range(6000)]
    assert len(load(names).levels) == 6000
    with pytest.raises(LimitError, match="6,000 categories"):
        load(names * 3)


def test_infinities_are_missing_with_a_note():
    data = load_dataset({"x": [1.5, np.inf, -np.inf, 2, 3]}, "x")
    assert data.variables["x"].observed.tolist() == [True, False, False, True, True]
    assert "2 infinite values" in data.notes[0]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([0, 1, 2, 2.5, 40, None]), min_size=1, max_size=90)
    | st.lists(st.sampled_from(["a", "A", "b ", "b", "NA", "n/a", None]), min_size=1, max_size=20),
    st.randoms(),
)
def test_row_order_changes_nothing(values, random):
    assume(set(values) - {None, "NA", "n/a"})
    order = random.sample(range(len(values)), len(values))
    first, second = load(values), load([values[i] for i in order])
    assert (first.kind, first.levels) == (second.kind, second.levels)
    np.testing.assert_array_equal(first.values[order], second.values)
