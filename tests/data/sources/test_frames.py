import datetime
import decimal

import numpy as np
import pandas as pd
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError


def test_kinds_of_pandas_frame(study, assert_is_study):
    assert_is_study(study)
    assert_is_study(study.convert_dtypes())
    assert_is_study(study.astype(object))
    assert_is_study(study.astype(str))
    assert_is_study(study.set_index(["region", "id"]))
    assert_is_study(study.astype({"sex": "category", "drug": pd.SparseDtype(int)}))
    assert_is_study(study.to_dict("list"))
    assert_is_study(study.to_dict("records"))
    assert_is_study(study.to_records())


def test_arrow(study, assert_is_study):
    pyarrow = pytest.importorskip("pyarrow")
    table = pyarrow.Table.from_pandas(study)
    assert_is_study(table)
    assert_is_study(table.to_batches()[0])
    assert_is_study(study.convert_dtypes(dtype_backend="pyarrow"))
    grade = pyarrow.table({"x": pd.Categorical(["lo", "hi", None, "mid"], ["lo", "mid", "hi"], ordered=True)})
    for source in (grade, grade.to_pandas(types_mapper=pd.ArrowDtype)):
        variable = load_dataset(source, "x").variables["x"]
        assert (variable.kind, variable.levels) == ("ordinal", ("lo", "mid", "hi"))


def test_polars(study, assert_is_study):
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(study.to_dict("list"))
    assert_is_study(frame)
    assert_is_study(frame.lazy().with_columns(polars.col("sex").cast(polars.Categorical)))
    special = polars.DataFrame(
        {
            "x": polars.Series(["lo", "hi", None, "mid"], dtype=polars.Enum(["lo", "mid", "hi"])),
            "y": [datetime.date(1970, 1, day) for day in (2, 3, 5)] + [None],
            "z": [True, None, False, True],
        }
    )
    x, y, z = load_dataset(special, "xyz").variables.values()
    assert (x.kind, x.levels) == ("ordinal", ("lo", "mid", "hi"))
    np.testing.assert_array_equal([y.values, z.values], [[1, 2, 4, np.nan], [1, np.nan, 0, 1]])


def test_polars_integers_that_numpy_cannot_hold():
    polars = pytest.importorskip("polars", "1.19")
    wide = polars.Series([2**70, None, 2**70 + 1, 3], dtype=polars.Int128)
    frame = polars.DataFrame({"x": wide, "y": wide})
    x, y = load_dataset(frame, "xy", types={"x": "continuous", "y": "nominal"}).variables.values()
    np.testing.assert_array_equal(x.values, [2.0**70, np.nan, 2.0**70, 3])
    assert set(y.levels) == {"3", str(2**70), str(2**70 + 1)}


DAYS = pd.Series(pd.to_datetime(["1970-01-02", None, "1970-01-04", "1970-01-05"]))


@pytest.mark.parametrize(
    "column",
    [
        pd.array([1, None, 3, 4], dtype="Int8"),
        pd.array([1, None, 3, 4], dtype="Float32"),
        pd.array(["1", None, "3", "4"], dtype="string"),
        np.array([1, np.nan, 3, 4], dtype=">f8"),
        [decimal.Decimal(1), pd.NA, decimal.Decimal("3.000"), 4],
        [b"1", None, b"3", b"4"],
        DAYS,
        DAYS.dt.date,
        DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        DAYS.dt.to_period("D"),
        DAYS - pd.Timestamp(0),
        (DAYS - pd.Timestamp(0)).astype(object),
    ],
)
def test_dtypes(column):
    np.testing.assert_array_equal(load_dataset({"x": column}, "x").variables["x"].values, [1, np.nan, 3, 4])


def test_labels_that_are_not_text():
    values = np.arange(12.0).reshape(4, 3) + 0.5
    np.testing.assert_array_equal(load_dataset(values, ["2"]).variables["2"].values, values[:, 2])
    pivoted = pd.DataFrame(values, columns=pd.MultiIndex.from_product([["t"], [1, 2, 3]]))
    np.testing.assert_array_equal(load_dataset(pivoted, "t").variables["t"].values, values)


def test_floats_are_shared_and_the_frame_is_left_alone(study):
    study.loc[0, "change"] = np.inf
    study["read"] = 1
    before = study.copy()
    data = load_dataset(study, ["income", "change", "sex", "age"], weights="age", missing=study.age.max() + 1)
    pd.testing.assert_frame_equal(study, before)
    assert np.shares_memory(data.variables["income"].values, study.income.to_numpy())


def test_columns_outside_the_graph_are_never_looked_at(study, assert_is_study):
    assert_is_study(study.assign(lists=[[1]] * 40, waves=1j, mixed=["<5", 1] * 20))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"x": [[1], [2]]}, "lists"),
        ({"x": [1j, 2j]}, "complex"),
        ({"x": [1, 2], "y": [1]}, "equally long"),
        ({"x": []}, "no rows"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "duplicate"),
        (None, "type NoneType"),
    ],
)
def test_what_is_no_table(source, message):
    with pytest.raises(DataError, match=message):
        load_dataset(source, "x")
