import numpy as np
import pandas as pd
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError, UsageError


def table(*names):
    """Each column holds its own position, plus a half."""
    return pd.DataFrame(np.tile(np.arange(len(names)) + 0.5, (3, 1)), columns=list(names))


def columns_of(data, node):
    return np.atleast_1d(data.variables[node].values[0]).astype(int).tolist()


def test_one_error_lists_every_unmatched_node():
    with pytest.raises(DataError) as caught:
        load_dataset(table("z_temp", "income", "age"), ["temp", "incme", "age", "u"])
    message = str(caught.value)
    assert "3 nodes" in message
    assert "'temp'. Did you mean 'z_temp'?" in message
    assert "'incme'. Did you mean 'income'?" in message
    assert "'u'.\n" in message
    assert "--latent" in message


@pytest.mark.parametrize(
    ("node", "column"),
    [("drug", "Drug "), ("blood_pressure", "Blood pressure"), ("âge", "a\N{COMBINING CIRCUMFLEX ACCENT}ge")],
)
def test_another_spelling_is_matched_with_a_note(node, column):
    data = load_dataset(table("id", column), [node])
    assert columns_of(data, node) == [1]
    assert repr(column) in data.notes[0]


def test_an_exact_name_wins_and_is_not_shared():
    assert columns_of(load_dataset(table("X", "x"), "x"), "x") == [1]
    with pytest.raises(DataError, match="no column for 1 node:\n  'X'"):
        load_dataset(table("x"), "xX")
    with pytest.raises(DataError, match=r"'Drug' \(column 1\), 'DRUG' \(column 2\)"):
        load_dataset(table("Drug", "DRUG"), ["drug"])
    with pytest.raises(DataError, match="both fit"):
        load_dataset(table("DRUG"), ["drug", "Drug"])


def test_an_alias_is_the_second_choice(load_text):
    aliases = {"A": "Advertising", "S": "Sales"}
    data = load_text("Title\nadvertising,Sales,S\n0.5,1.5,2.5\n", "AS", aliases=aliases)
    assert (columns_of(data, "A"), columns_of(data, "S")) == ([0], [2])


def test_optional_nodes_are_loaded_where_they_have_a_column_of_their_own():
    frame = table("Feed", "Y", "t_1", "t_2", "t_3")
    data = load_dataset(frame, ["y"], optional=["feed", "absent", "t", "y", "Y"])
    assert {node: columns_of(data, node) for node in data.variables} == {
        "y": [1],
        "feed": [0],
        "t": [2, 3, 4],
    }


def test_numbered_columns_make_a_curve_on_their_grid():
    frame = table("temp_10", "id", "temp_1", "temp_2.5")
    frame.iloc[1, 0] = np.nan
    data = load_dataset(frame, ["temp"])
    curve = data.variables["temp"]
    assert (curve.kind, curve.grid.tolist(), columns_of(data, "temp")) == ("curve", [1, 2.5, 10], [2, 3, 0])
    assert curve.observed.all()
    assert "'temp_1' to 'temp_10'" in data.notes[0]


@pytest.mark.parametrize(
    ("names", "nodes"),
    [(["x1", "x2", "x3"], ["x"]), (["x_1", "x_2"], ["x"]), (["x_1", "x_2", "x_3", "x_4"], ["x", "x_1"])],
)
def test_a_curve_is_not_assumed_on_weak_signs(names, nodes):
    with pytest.raises(DataError, match="no column for 1 node"):
        load_dataset(table(*names), nodes)


@pytest.mark.parametrize(
    ("members", "columns", "grid"),
    [
        ("t_*", [0, 2, 4], [1, 2, 8]),
        ("t_1:t_2", [0, 2], [1, 2]),
        ("t_8, t_1", [0, 4], [1, 8]),
        (["feb", "jan"], [3, 1], [1, 2]),
        ("jan:feb", [1, 2, 3], [1, 2, 3]),
    ],
)
def test_explicit_groups(members, columns, grid):
    data = load_dataset(table("t_1", "jan", "t_2", "feb", "t_8"), ["c"], groups={"c": members})
    assert (columns_of(data, "c"), data.variables["c"].grid.tolist()) == (columns, grid)


def test_a_group_of_one_column_is_an_ordinary_variable():
    assert (
        load_dataset(table("z_temp"), ["temp"], groups={"temp": "z_temp"}).variables["temp"].values.ndim == 1
    )


def test_groups_that_do_not_fit():
    frame = table("t_1", "t_2", "t_3")
    with pytest.raises(DataError, match="No column fits 'u_"):
        load_dataset(frame, "c", groups={"c": "u_*"})
    with pytest.raises(DataError, match="no column 't_9'"):
        load_dataset(frame, "c", groups={"c": "t_1:t_9"})
    with pytest.raises(UsageError, match="twice"):
        load_dataset(frame, "c", groups={"c": ["t_1", "t_1"]})
    with pytest.raises(UsageError, match="several columns"):
        load_dataset(frame, "t", types={"t": "nominal"})
    with pytest.raises(DataError, match="'t_2', index 0: 'warm'"):
        load_dataset(frame.assign(t_2="warm"), "t")


def test_the_weather_stations_are_curves(corpus):
    path = corpus / "data/functional_canadian_weather/data.csv"
    data = load_dataset(path, ["temp", "precip", "region"])
    np.testing.assert_array_equal(data.variables["temp"].values, pd.read_csv(path).filter(like="temp_"))
    assert data.variables["precip"].grid.tolist() == list(range(1, 366))
