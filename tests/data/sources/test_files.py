import csv
import datetime
import gzip
import io
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dagcheck.data import limits
from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError, LimitError, UsageError

GRADES = pd.Categorical(["low", "high", None, "mid"], ["low", "mid", "high"], ordered=True)


def save(frame, path):
    """In the format that the suffix names."""
    writers = {
        ".xlsx": ("openpyxl", lambda _: frame.to_excel(path, index=False)),
        ".parquet": ("pyarrow", lambda _: frame.to_parquet(path)),
        ".feather": ("pyarrow", lambda _: frame.to_feather(path)),
        ".dta": ("pyreadstat", lambda _: frame.to_stata(path, write_index=False, version=118)),
        ".sav": ("pyreadstat", lambda module: module.write_sav(frame, str(path))),
        ".xpt": ("pyreadstat", lambda module: module.write_xport(frame, str(path))),
    }
    package, write = writers.get(path.suffix, ("pandas", lambda _: frame.to_csv(path, index=False)))
    write(pytest.importorskip(package))
    return path


BINARY = ["xlsx", "parquet", "feather", "dta", "sav", "xpt"]


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "csv.bz2", "csv.xz", "csv.zip", *BINARY])
def test_every_format_by_path_and_on_standard_input(suffix, study, assert_is_study, tmp_path, monkeypatch):
    path = save(study, tmp_path / f"étude 1.{suffix}")
    assert_is_study(path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert_is_study("-")


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.xz", *BINARY[:-1]])
def test_a_file_cut_short_is_refused(suffix, study, tmp_path):
    whole = save(study, tmp_path / f"study.{suffix}").read_bytes()
    with pytest.raises(DataError, match="cannot be"):
        load_dataset(io.BytesIO(whole[: len(whole) * 2 // 3]), ["age", "drug"])


@pytest.mark.parametrize(
    ("suffix", "package"), [("parquet", "pyarrow"), ("feather", "pyarrow"), ("sav", "pyreadstat")]
)
def test_a_missing_package_gives_the_install_command(suffix, package, study, tmp_path, monkeypatch):
    path = save(study, tmp_path / f"study.{suffix}")
    for module in (package, "pyarrow.parquet", "pyarrow.ipc"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DataError, match=f"pip install {package}$"):
        load_dataset(path, ["age"])


@pytest.mark.parametrize("suffix", ["parquet", "feather", "dta"])
def test_ordered_categories_and_dates_are_kept(suffix, tmp_path):
    frame = pd.DataFrame({"x": GRADES, "y": pd.to_datetime([1, 2, None, 4], unit="D")})
    x, y = load_dataset(save(frame, tmp_path / f"t.{suffix}"), "xy").variables.values()
    assert (x.kind, x.levels) == ("ordinal", ("low", "mid", "high"))
    np.testing.assert_array_equal([x.values, y.values], [[0, 2, np.nan, 1], [1, 2, np.nan, 4]])


def test_parquet_keeps_categories_of_numbers(tmp_path):
    path = save(pd.DataFrame({"x": pd.Categorical([1, 2, 3])}), tmp_path / "t.parquet")
    assert load_dataset(path, "x").variables["x"].kind == "nominal"


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc"])
def test_files_that_polars_wrote(writer, tmp_path):
    polars = pytest.importorskip("polars")
    pytest.importorskip("pyarrow")
    frame = polars.DataFrame(
        {"x": polars.Series(["b", "a", "c"], dtype=polars.Categorical), "y": list("pqp")}
    )
    getattr(frame, writer)(tmp_path / "t")
    x, y = load_dataset(tmp_path / "t", "xy").variables.values()
    assert (x.values.tolist(), y.levels) == ([1, 0, 2], ("p", "q"))


def test_spss_labels_measures_and_missing_codes(tmp_path):
    path = str(tmp_path / "t.sav")
    pytest.importorskip("pyreadstat").write_sav(
        pd.DataFrame(
            {"a": [3.0, 1, 2, 9], "b": [3.0, 1, 2, 1], "c": [30.5, 41, 99, 52], "d": [1.0, 2, 3, 3]}
        ),
        path,
        variable_value_labels={
            "a": {1: "low", 2: "mid", 3: "high", 9: "refused"},
            "b": {1: "West", 2: "East", 3: "North"},
            "c": {99: "not known"},
            "d": {1: "other", 2: "other", 3: "main"},
        },
        variable_measure={"a": "ordinal", "b": "nominal", "c": "nominal"},
        missing_ranges={"a": [9]},
    )
    data = load_dataset(path, "abcd")
    a, b, c, d = data.variables.values()
    assert (a.kind, a.levels, a.observed.sum()) == ("ordinal", ("low", "mid", "high"), 3)
    assert (b.kind, b.levels) == ("nominal", ("East", "North", "West"))
    assert (c.kind, d.levels) == ("continuous", ("other (1)", "other (2)", "main"))
    assert "99 = not known" in data.notes[0]
    assert load_dataset(path, "b", types={"b": "continuous"}).variables["b"].values.tolist() == [3, 1, 2, 1]
    assert load_dataset(path, "b", types={"b": "ordinal"}).variables["b"].levels == ("West", "East", "North")


@pytest.fixture
def book():
    return pytest.importorskip("openpyxl").Workbook()


def saved(book, **sheets):
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_the_sheet_is_the_one_with_the_nodes_or_the_one_asked_for(book):
    raw = saved(book, Codebook=[["x", "age"], ["y", "sex"]], A=[["x", "y"], [1, 2]], B=[["x", "y"], [3, 4]])
    for sheet, first in [("A", 1), ("b", 3), (4, 3), ("3", 1)]:
        data = load_dataset(io.BytesIO(raw), "xy", sheet=sheet)
        assert data.variables["x"].values[0] == first
        assert f"'{'A' if first == 1 else 'B'}' is read" in data.notes[0]
    with pytest.raises(DataError, match=r"several sheets: 'A', 'B'.*--sheet"):
        load_dataset(io.BytesIO(raw), "xy")
    with pytest.raises(DataError, match=r"no sheet 'C'.*'Codebook', 'A', 'B'"):
        load_dataset(io.BytesIO(raw), "xy", sheet="C")
    with pytest.raises(UsageError, match="no workbook"):
        load_dataset(io.StringIO("x\n1\n"), "x", sheet="A")


def test_a_sheet_laid_out_for_people(book):
    day = datetime.date(1970, 1, 2)
    rows = [
        [],
        ["Results"],
        ["Site", "X", "When"],
        [None, "kg"],
        ["a", 1.234, day],
        [None, "2,5", "1970-01-03"],
    ]
    rows += [
        [],
        ["b", "n/a", datetime.datetime(1970, 1, 4, 12)],
        ["b", 4, None],
        ["Total", 7.734],
        ["* estimated"],
    ]
    for row in rows:
        book.active.append([None, *row])
    book.active.merge_cells("B5:B6")
    site, x, when = load_dataset(io.BytesIO(saved(book)), ["site", "x", "when"]).variables.values()
    expected = [[0, 0, 1, 1], [1.234, 2.5, np.nan, 4], [1, 2, 3.5, np.nan]]
    np.testing.assert_array_equal([site.values, x.values, when.values], expected)
    book.active["C8"] = "12 kg"
    with pytest.raises(DataError, match="row 8: '12 kg'"):
        load_dataset(io.BytesIO(saved(book)), ["site", "x"])


def test_a_stray_cell_far_away_is_refused_before_it_fills_memory(book):
    book.active["A1"], book.active["ZZ100000"] = "x", 1
    with pytest.raises(LimitError, match="ZZ100000"):
        load_dataset(io.BytesIO(saved(book)), "x")


def test_an_empty_formatted_cell_or_a_stray_in_another_sheet_does_no_harm(book):
    book.active.append(["x"])
    book.active.append([1.5])
    book.active["AV1048576"].number_format = "0.00"
    assert load_dataset(io.BytesIO(saved(book)), "x").n_rows == 1
    book.create_sheet("Notes")["AU1048576"] = "note"
    assert load_dataset(io.BytesIO(saved(book)), "x", sheet=1).n_rows == 1
    with pytest.raises(LimitError, match="AU1048576 in the sheet 'Notes'"):
        load_dataset(io.BytesIO(saved(book)), "x")


def test_a_hidden_sheet_or_an_empty_form_is_no_rival(book):
    book.active.append(["x", "y"])
    book.active.append([9, 9])
    book.active.sheet_state = "hidden"
    raw = saved(book, Form=[["x", "y"]], Data=[["x", "y"], [1, 2]])
    assert load_dataset(io.BytesIO(raw), "xy").variables["x"].values.tolist() == [1]


def test_merged_cells_hold_for_every_row_and_column_that_they_span(book):
    rows = [["site", "ward", "dose"], [None, None, "x"], ["a", None, 1], [None, None, 2], ["b", "c", 4]]
    for row in [*rows, ["Source: registry"]]:
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "A3:B4", "A6:C7"):
        book.active.merge_cells(cells)
    site, ward, x = load_dataset(io.BytesIO(saved(book)), ["site", "ward", "x"]).variables.values()
    assert (site.levels, ward.levels) == (("a", "b"), ("a", "c"))
    np.testing.assert_array_equal([site.values, ward.values, x.values], [[0, 0, 1], [0, 0, 1], [1, 2, 4]])


@pytest.mark.parametrize(
    ("writer", "form", "day"),
    [
        ("write_sav", "DTIME11", 86_400),
        ("write_sav", "TIME8", 86_400),
        ("write_xport", "TIME8.", 86_400),
        ("write_dta", "%tcHH:MM", 86_400_000),
    ],
)
def test_durations_do_not_wrap_at_a_day(writer, form, day, tmp_path):
    days = np.array([np.nan, 0.5, 1.25, 6.75])
    write = getattr(pytest.importorskip("pyreadstat"), writer)
    write(pd.DataFrame({"x": days * day}), str(tmp_path / "t"), variable_format={"x": form})
    np.testing.assert_array_equal(load_dataset(tmp_path / "t", "x").variables["x"].values, days)


@pytest.mark.parametrize("suffix", ["dta", "parquet", "feather"])
def test_a_missing_code_is_found_in_32_bit_numbers(suffix, tmp_path):
    path = save(pd.DataFrame({"x": np.float32([1.5, 999.9, 2.25, 4])}), tmp_path / f"t.{suffix}")
    values = load_dataset(path, "x", missing="999.9").variables["x"].values
    np.testing.assert_array_equal(values, np.array([1.5, np.nan, 2.25, 4]), strict=True)


@pytest.mark.parametrize("used", ["$SEX", "$SEX6", "$SEX6.", "$SEX6.0"])
def test_a_sas_format_gives_its_labels_at_any_width(used, tmp_path, monkeypatch):
    pyreadstat = pytest.importorskip("pyreadstat")
    # No library writes these two kinds of file, so their readers are stood in for.
    frame, meta = pyreadstat.read_xport(str(save(pd.DataFrame({"x": list("FMF")}), tmp_path / "t.xpt")))
    meta.variable_to_label = {"x": used}
    catalog = SimpleNamespace(value_labels={"$SEX": {"F": "female", "M": "male"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bdat", lambda *_, **__: (frame, meta))
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalog))
    (tmp_path / "t.sas7bdat").write_bytes(bytes(12) + b"\xc2\xea\x81\x60")
    (tmp_path / "formats.sas7bcat").touch()
    assert load_dataset(tmp_path / "t.sas7bdat", "x").variables["x"].levels == ("female", "male")


def test_what_is_no_table_file(tmp_path):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("a.csv", "x\n1\n")
        packed.writestr("b.csv", "x\n2\n")
    for source, message in [
        (tmp_path / "absent.csv", "absent.csv' does not exist"),
        (tmp_path, "cannot be read"),
        ("https://example.invalid/data.csv", "Only local files"),
        ("x,y\n1,2\n", "StringIO"),
        (io.BytesIO(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0"), "not in a format"),
        (io.BytesIO(gzip.compress(b"X\n\0\0\0\3\0\4\3\1")), "not in a format"),
        (io.BytesIO("x\n1\n".encode("utf-16-le")), "not in a format"),
        (io.BytesIO(archive.getvalue()), "'a.csv', 'b.csv'"),
    ]:
        with pytest.raises(DataError, match=message):
            load_dataset(source, "x")


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_BYTES", 100, "GiB"),
        ("MAX_COLUMNS", 2, "3 columns"),
        ("MAX_CELLS", 1000, "1,000 cells"),
        ("MAX_LINE", 4, "line"),
        ("FREE_EXPANSION_BYTES", 1000, "200 times"),
    ],
)
def test_limits(limit, value, message, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LimitError, match=message):
        load_dataset(io.BytesIO(gzip.compress(b"x,y,z\n" + b"1,2,3\n" * 100_000)), "xy")


def test_reading_leaves_the_csv_module_as_it_was(load_text):
    before = csv.field_size_limit()
    load_text("x,y\n1,2\n")
    assert csv.field_size_limit() == before


def test_a_clean_file_needs_no_heavy_package_beyond_pandas(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1.5,a\n2,b\n")
    script = (
        "import sys, pandas; before = set(sys.modules); from dagcheck.data.load import load_dataset; "
        "load_dataset(sys.argv[1], 'xy'); "
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "t.csv"], capture_output=True, text=True)
    packages = {name for name in done.stdout.split() if not name.startswith("_") and "__mypyc" not in name}
    assert packages - {"pandas", "numpy", "pyarrow", "charset_normalizer", "lazy_loader"} == {"dagcheck"}
