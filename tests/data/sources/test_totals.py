import io

import numpy as np
import pandas as pd
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import Notation
from dagcheck.data.sources.files import file_table
from dagcheck.errors import DataError

NUMBERS = ["x", "y", "z"]


def plots(seed=0, sizes=(8, 3, 12, 6)):
    rng = np.random.default_rng(seed)
    n = sum(sizes)
    columns = {"x": rng.normal(50, 9, n).round(1), "y": rng.poisson(3, n), "z": rng.normal(size=n).round(2)}
    return pd.DataFrame({"site": np.repeat([f"s{i}" for i in range(len(sizes))], sizes), **columns})


def summary(rows, statistic, label):
    return pd.DataFrame([{"site": label, **rows[NUMBERS].agg(statistic).round(2)}])


def with_summaries(frame, each, last):
    """After each site, and after the whole table, a row for every pair of a statistic and its label."""
    parts = []
    for site, rows in frame.groupby("site"):
        parts += [rows, *(summary(rows, statistic, label.format(site)) for statistic, label in each)]
    return pd.concat([*parts, *(summary(frame, *pair) for pair in last)])


def saved(frame, form="csv"):
    file = io.BytesIO()
    if form == "xlsx":
        pytest.importorskip("openpyxl")
        frame.to_excel(file, index=False)
    else:
        frame.to_csv(file, index=False, **({"sep": ";", "decimal": ","} if form == "german" else {}))
    file.seek(0)
    return file


LAYOUTS = {
    "Excel's subtotals": ([("sum", "{} Total")], [("sum", "Grand Total")]),
    "one label": ([("sum", "Subtotal")], [("sum", "TOTAL")]),
    "label first": ([("sum", "Total for {}")], []),
    "means": ([("mean", "Mean")], []),
    "Excel's averages": ([("mean", "{} Average")], [("mean", "Grand Average")]),
    "Excel's counts": ([("count", "{} Count")], [("count", "Grand Count")]),
    "means and deviations": ([("mean", "Mean"), ("std", "SD")], []),
    "a block of statistics": ([], [("sum", "Total"), ("mean", "Mean"), ("std", "SD"), ("max", "Max")]),
    "no labels": ([("sum", "")], []),
    "no labels and a grand total": ([("sum", "")], [("sum", "")]),
    "no labels but on the grand total": ([("sum", "")], [("sum", "Total")]),
    "the site as label": ([("sum", "{}")], []),
    "another language": ([("sum", "Итого")], [("sum", "合計")]),
}


@pytest.mark.parametrize("form", ["csv", "german", "xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_summaries_are_left_out_even_if_their_label_is_outside_the_graph(layout, form):
    for seed in range(3):
        frame = plots(seed)
        data = load_dataset(saved(with_summaries(frame, *LAYOUTS[layout]), form), "x")
        np.testing.assert_array_equal(data.variables["x"].values, frame.x)
        assert "left out" in data.notes[0]


def test_a_label_in_a_column_of_numbers_needs_no_proof(load_text):
    assert load_text("id,x\n" + "".join(f"{i},{i}.5\n" for i in range(9)) + "SD,7\nMean,9\n", "x").n_rows == 9


def test_a_total_under_the_header():
    frame = plots()
    assert load_dataset(saved(pd.concat([summary(frame, "sum", "Total"), frame])), "x").n_rows == len(frame)


@pytest.mark.parametrize("label", ["SD", "Max", "N", "total hip", "Mean Creek"])
@pytest.mark.parametrize("row", [0, 10, -1])
def test_a_row_of_data_is_kept_whatever_its_label(label, row):
    frame = plots()
    frame.iloc[row, 0] = label
    assert load_dataset(saved(frame), "xy").n_rows == len(frame)


@pytest.mark.parametrize(("label", "row", "line"), [("Total", -1, 30), ("Subtotal", 10, 12)])
def test_a_total_that_does_not_add_up_is_refused(label, row, line):
    frame = plots()
    frame.iloc[row, 0] = label
    with pytest.raises(DataError, match=f"Line {line} is labelled '{label}'"):
        load_dataset(saved(frame), "xy")


def test_chance_makes_no_totals_among_small_counts():
    rng = np.random.default_rng(0)
    for _ in range(150):
        rows, width = rng.integers(6, 60), rng.integers(1, 4)
        frame = pd.DataFrame(rng.poisson(rng.uniform(0.2, 3), (rows, width)), columns=NUMBERS[:width])
        frame["health"] = np.resize(["average", "good", "poor"], rows)
        frame = frame.loc[frame.index.repeat(rng.integers(1, 3))]
        assert load_dataset(saved(frame), "x").n_rows == len(frame)


def test_later_reads_have_the_same_rows_and_places():
    frame = plots()
    file = saved(with_summaries(frame, [("sum", "Subtotal")], []))
    with file_table(file, Wanted(("x",), {}, {}, {}), Notation(), None) as table:
        for position in (1, 3):
            np.testing.assert_array_equal(table.read([position], ())[0], frame.iloc[:, position])
        assert (table.place(7), table.place(8), len(table.notes)) == ("line 9", "line 11", 1)
