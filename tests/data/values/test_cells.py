import numpy as np
import pandas as pd
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.errors import DataError, UsageError

AS_NUMBERS = {"types": {"x": "continuous"}}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1.234,5", "2.000"], [1.5, 1234.5, 2000]),
        (["1.5", "1,234.5", "2,000"], [1.5, 1234.5, 2000]),
        (["1,234,567", "1,234", "12,34,567"], [1234567, 1234, 1234567]),
        (["1.234.567", "1.234", "7"], [1234567, 1234, 7]),
        (["1\N{NO-BREAK SPACE}234,5", "1 000", "0,125"], [1234.5, 1000, 0.125]),
        (["1'234.5", "3", "4"], [1234.5, 3, 4]),
        (["\N{MINUS SIGN}3", "(4.5)", "2-", "+1"], [-3, -4.5, -2, 1]),
        (["$1,200.50", "-$3", "($4)", "5"], [1200.5, -3, -4, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["1E3", "1,5e-2"], [1000, 0.015]),
        (["\N{FULLWIDTH DIGIT ONE}\N{FULLWIDTH DIGIT TWO}", " 3 "], [12, 3]),
        (["1.234", "2.345"], [1.234, 2.345]),
    ],
)
def test_numbers_as_people_write_them(cells, expected, load_cells):
    assert load_cells(cells, **AS_NUMBERS)[0].values.tolist() == expected


@pytest.mark.parametrize(
    "word", ["", "NA", "n/a", "NaN", "None", "null", ".", "-", "?", "#N/A", "#DIV/0!", "missing", ".a", "inf"]
)
def test_spellings_of_a_missing_number(word, load_cells):
    np.testing.assert_array_equal(load_cells([1.5, word, 2, 3])[0].values, [1.5, np.nan, 2, 3])


@pytest.mark.parametrize("cell", ["<5", "12 kg", "1.2.3", "5%", "1,5", "twelve", "1_000"])
@pytest.mark.parametrize("position", [0, 2, 4])
def test_a_stray_cell_among_numbers_is_named(cell, position, load_cells):
    cells = ["1.5", "2.5", "3.5", "4.5"]
    cells.insert(position, cell)
    with pytest.raises(DataError, match=f"'x', line {position + 2}: '{cell}'"):
        load_cells(cells)


def test_a_stray_cell_in_a_frame_is_named_by_its_index():
    with pytest.raises(DataError, match="index 'c': '<5'"):
        load_dataset(pd.DataFrame({"x": [1, 2.5, "<5", 7]}, index=list("abcd")), "x")


def test_mostly_censored_or_all_with_units_is_still_no_category(load_cells):
    with pytest.raises(DataError, match="'<5'"):
        load_cells(["<5"] * 20 + [6, 7.5, 9, 11])
    with pytest.raises(DataError, match="'50 kg'"):
        load_cells([f"{weight} kg" for weight in range(50, 90)])


@pytest.mark.parametrize("word", ["K", "rotary", "other", "7p", "1OT"])
def test_a_few_numbers_and_a_repeated_word_are_labels(load_cells, word):
    assert set(load_cells(["1", "2", "3", word] * 5)[0].levels) == {"1", "2", "3", word}


@pytest.mark.parametrize(
    "cells", [["Don't know"] * 4, ["DK"] * 4, ["no answer"] * 4, ["2 kg"] * 4, ["l"], ["2o"]]
)
def test_a_non_answer_or_a_slip_among_a_few_numbers_is_an_error(load_cells, cells):
    with pytest.raises(DataError, match="is not a number"):
        load_cells(["1", "2", "3"] * 5 + cells)


def test_bands_are_categories(load_cells):
    assert load_cells(["<18", "18-64", "65+"] * 2)[0].kind == "nominal"
    assert load_cells(["0", "1", "2", "3+"] * 2)[0].levels == ("0", "1", "2", "3+")
    with pytest.raises(DataError, match="'refused' is not a number"):
        load_cells(["0", "1", "2", "refused"] * 2)
    variable, _ = load_cells(["0", "1", "2", "3+"], types={"x": "ordinal"})
    assert variable.levels == ("0", "1", "2", "3+")


@pytest.mark.parametrize(
    "text", ["x;y\n1.234;1\n987;2\n", "x;y\n1,234;1\n987;2\n", 'x,y\n"1,234",1\n987,2\n']
)
def test_an_ambiguous_mark_needs_the_option(text, load_text):
    with pytest.raises(DataError, match=r"line 2: '1.234' may have.*--decimal"):
        load_text(text)
    firsts = {load_text(text, decimal=mark, **AS_NUMBERS).variables["x"].values[0] for mark in ".,"}
    assert firsts == {1.234, 1234}


@pytest.mark.parametrize(
    ("row", "expected"),
    [("1.234;0,5", 1234), ("1.234;0.5", 1.234), ("1,234;0,5", 1.234), ("1,234;0.5", 1234)],
)
def test_another_column_settles_an_ambiguous_mark(row, expected, load_text):
    assert load_text(f"x;y\n{row}\n", "x").variables["x"].values[0] == expected


@pytest.mark.parametrize("mark", ".,")
def test_three_decimals_throughout_are_no_ambiguity(mark, load_text):
    data = load_text(f"x;y\n1{mark}234;1\n2{mark}500;2\n3{mark}125;2\n")
    assert data.variables["x"].values.tolist() == [1.234, 2.5, 3.125]


def test_an_unknown_decimal_mark_is_refused(load_text):
    with pytest.raises(UsageError, match="decimal"):
        load_text("x,y\n1,2\n", decimal=";")


def test_the_users_missing_codes(load_text):
    data = load_text("x,y\n-99.0,a\n<5,NA\n1.5,b\n2,refused\n3,N/A\n", missing=[-99, "<5", "NA", "refused"])
    np.testing.assert_array_equal(data.variables["x"].values, [np.nan, np.nan, 1.5, 2, 3])
    assert data.variables["y"].levels == ("a", "b")


def test_an_empty_missing_code_keeps_every_label(load_cells):
    cells = ["a", "N/A", "null", "-99", "b"] * 2
    assert load_cells(cells, missing=-99)[0].levels == ("a", "b")
    assert load_cells(cells, missing=["", -99])[0].levels == ("N/A", "a", "b", "null")


@pytest.mark.parametrize("kind", [None, "nominal"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_missing_code_is_matched_at_the_precision_of_its_column(dtype, kind):
    frame = {"x": np.array([1.5, 999.9, 2.5, 3.5], dtype=dtype)}
    data = load_dataset(frame, "x", missing="999.9", types=kind and {"x": kind})
    assert data.variables["x"].observed.tolist() == [True, False, True, True]


def test_a_missing_code_with_a_decimal_comma(load_cells):
    assert load_cells(["1,5", "99,90", "2,5"], missing="99,9")[0].observed.tolist() == [True, False, True]


@pytest.mark.parametrize("separator", ["\t", ",", "|"])
@pytest.mark.parametrize("lead", [0, 600])
def test_points_that_may_group_thousands_need_the_option(separator, lead, load_text):
    incomes = ["1.198"] * lead + ["1.000", "987", "12.340"]
    text = f"x{separator}y\n" + "".join(f"{income}{separator}7\n" for income in incomes)
    with pytest.raises(DataError, match=r"'x', line 2.*--decimal"):
        load_text(text)
    assert load_text(text, decimal=",", **AS_NUMBERS).variables["x"].values[-3:].tolist() == [
        1000,
        987,
        12340,
    ]


@pytest.mark.parametrize(
    "cells", [["1.198", "0", "2.250"], ["1.198", "987", "2.25"], ["1.198", "9", "0.250"]]
)
def test_a_point_is_decimal_where_nothing_else_is_likely(cells, load_cells):
    assert load_cells(cells)[0].values.tolist() == list(map(float, cells))


@pytest.mark.parametrize(
    "levels", [("wt", "het", "null"), ("N/A", "", "x"), ("a", "A", "a ", "a."), ("0", "1", "nan")]
)
@pytest.mark.parametrize("types", [None, {"x": "nominal"}])
def test_the_labels_of_a_frame_are_taken_as_they_are(levels, types):
    variable = load_dataset({"x": levels * 5}, "x", types=types).variables["x"]
    assert [variable.levels[int(code)] for code in variable.values] == list(levels * 5)
    assert load_dataset({"x": levels * 5}, "x", missing=levels[0]).variables["x"].observed.sum() < 5 * len(
        levels
    )


def test_numbers_written_as_text_in_a_frame_are_numbers():
    data = load_dataset({"x": ["1.234", "987", "nan", "5"]}, "x")
    np.testing.assert_array_equal(data.variables["x"].values, [1.234, 987, np.nan, 5])
    assert "'nan' read as missing" in data.notes[0]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d. %m. %Y.",
        "%Y. %m. %d.",
        "%d/%m/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d%b%Y",
        "%d-%b-%y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%m/%d/%Y %I:%M %p",
        "%A, %d %B %Y",
    ],
)
def test_dates_are_read_as_time(form, load_cells):
    dates = pd.to_datetime(["2024-01-02", "2023-12-31", "2024-03-01"])
    variable, notes = load_cells([*dates.strftime(form), "NA"])
    np.testing.assert_array_equal(variable.values, [19724, 19722, 19783, np.nan])
    assert variable.kind == "continuous"
    assert "time" in notes


def test_zones_clocks_and_months(load_cells):
    zoned = ["1970-01-02T00:00+00:00", "1970-01-02T12:00+06:00", "1970-01-03"]
    assert load_cells(zoned)[0].values.tolist() == [1, 1.25, 2]
    assert load_cells(["6:00", "12:00 AM", "6:00:00 pm"])[0].values.tolist() == [0.25, 0, 0.75]
    assert load_cells(["1970-01", "1970-02", "1970-03"])[0].values.tolist() == [0, 31, 59]
    assert load_cells(["2011-12", "2012-13", "2013-14"])[0].kind == "nominal"


@pytest.mark.parametrize(
    ("form", "days"), [("1970 Q{}", [0, 90, 181]), ("Q{} 1970", [0, 90, 181]), ("1970-W0{}", [-3, 4, 11])]
)
def test_quarters_and_weeks(form, days, load_cells):
    assert load_cells([form.format(i) for i in (1, 2, 3)])[0].values.tolist() == days


@pytest.mark.parametrize(
    "form", ["0 days {}:{:02}:00", "{}h {}m", "{}h{}min", "{} hours, {} minutes", "PT{}H{}M", "{}:{:02}"]
)
def test_durations_are_read_as_time(form, load_cells):
    minutes = np.arange(600, 1400, 7)
    variable, _ = load_cells([form.format(*divmod(minute, 60)) for minute in minutes])
    np.testing.assert_allclose(variable.values, minutes / 1440)


def test_a_lone_m_is_minutes_only_beside_hours(load_cells):
    assert load_cells(["45m", *(f"1h {i}m" for i in range(30))])[0].values[0] == 45 / 1440
    with pytest.raises(DataError, match="'6m'"):
        load_cells(["6m", *(f"{i}d" for i in range(30))])


def test_an_ambiguous_date_needs_the_option(load_cells):
    cells = ["01/02/1970", "01/03/1970", "01/01/1970"]
    with pytest.raises(DataError, match=r"line 2: '01/02/1970'.*--dayfirst"):
        load_cells(cells)
    assert load_cells(cells, dayfirst=True)[0].values.tolist() == [31, 59, 0]
    assert load_cells(cells, dayfirst=False)[0].values.tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["31/01/2024", "30/01/2024", "01/29/2024"], "01/29/2024"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], "2024-02-30"),
        (["2024-01-01", "2024-13-01", "2024-03-01"], "2024-13-01"),
        (["2024-01-01", "pending", "2024-03-01"], "pending"),
        (["3. März 2024", "5. Mai 2024", "7. Juli 2024"], "3. März 2024"),
        (["31/01/55", "31/01/68", "31/01/70", "31/01/85"], "century"),
    ],
)
def test_a_date_that_cannot_be_read_is_named(cells, culprit, load_cells):
    with pytest.raises(DataError, match=culprit):
        load_cells(cells)


@pytest.mark.parametrize(
    ("level", "others"), [("NA", ["EU", "Asia"]), ("None", ["drug", "placebo"]), ("-", ["+"])]
)
def test_a_label_that_looks_missing_stays_a_level(level, others, load_cells):
    variable, notes = load_cells([level, *others] * 2)
    assert level in variable.levels
    assert variable.observed.all()
    assert "kept as a level" in notes


def test_na_among_labels_is_missing_where_the_file_writes_missing_so(load_text):
    data = load_text("x,y,z\nmale,1.5,EU\nNA,NA,NA\nfemale,2,SA\n", "xyz")
    assert data.variables["x"].levels == ("female", "male")
    assert data.variables["z"].levels == ("EU", "NA", "SA")
    assert any("'x': 'NA' (1 row) read as missing" in note for note in data.notes)
    assert load_text('"x","y"\n"a",1\nNA,2\n"b",3\n').variables["x"].levels == ("a", "b")
    assert "NA" in load_text('"x","y"\n"a",1\n"NA",2\n"b",3\n').variables["x"].levels


def test_spellings_of_one_level_are_merged(load_cells):
    variable, notes = load_cells(["Süd", "Süd ", "SÜD", "Su\N{COMBINING DIAERESIS}d", "Süd.", "Nord"])
    assert variable.levels == ("Nord", "Süd")
    assert variable.values.tolist() == [1, 1, 1, 1, 1, 0]
    assert "'SÜD'" in notes


@pytest.mark.parametrize("levels", [("AA", "Aa", "aa"), ("A", "a"), ("AABb", "AaBb", "Aabb", "aabb")])
def test_genotypes_are_not_merged(levels, load_cells):
    assert load_cells(levels * 3)[0].levels == levels
