import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from dagcheck.data.load import load_dataset
from dagcheck.errors import DagcheckError, DataError, UsageError


def after_line(text, number, extra):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:number], extra, *lines[number:]])


def to_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


SAVED = {
    "plain": to_csv,
    "index column": lambda f: to_csv(f, index=True),
    "tabs": lambda f: to_csv(f, sep="\t"),
    "pipes": lambda f: to_csv(f, sep="|"),
    "spaces": lambda f: to_csv(f, sep=" ", na_rep="NA"),
    "aligned with spaces": lambda f: re.sub(r"(?<!East) ", "    ", to_csv(f, sep=" ", na_rep="NA")),
    "semicolons": lambda f: to_csv(f, sep=";"),
    "decimal commas": lambda f: to_csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: to_csv(f, decimal=","),
    "thousands commas": lambda f: to_csv(f.assign(income=f.income.map("{:,.2f}".format))),
    "currency": lambda f: to_csv(f.assign(income=f.income.map("${:,.2f}".format))),
    "all quoted": lambda f: to_csv(f, quoting=csv.QUOTE_ALL),
    "CRLF": lambda f: to_csv(f, lineterminator="\r\n"),
    "CR": lambda f: to_csv(f, lineterminator="\r"),
    "CR CRLF": lambda f: to_csv(f, lineterminator="\r\r\n"),
    "no last line end": lambda f: to_csv(f).rstrip(),
    "end-of-file mark": lambda f: to_csv(f) + "\x1a",
    "padded": lambda f: to_csv(f).replace(",", " , "),
    "upper-case header": lambda f: to_csv(f.rename(columns=str.upper)),
    "title": lambda f: "Study of age, bmi and drug\n\n" + to_csv(f),
    "title with every node": lambda f: " ".join(f.columns) + "\n" + to_csv(f, sep=";"),
    "comments": lambda f: "# exported 2024-01-02\n# age,years\n" + to_csv(f),
    "sep line": lambda f: "sep=;\n" + to_csv(f, sep=";"),
    "group names": lambda f: "Person,,Health,,,,,\n" + to_csv(f),
    "units": lambda f: after_line(to_csv(f), 1, ",years,kg/m2,EUR,,,,\n"),
    "blank lines": lambda f: after_line(after_line(to_csv(f), 5, "\n  \n"), 1, "\n") + "\n\n",
    "bare separators": lambda f: after_line(to_csv(f), 5, ",,,,,,,\n") + ",,,,,,,\n" * 100,
    "thousands of empty rows": lambda f: to_csv(f) + "Total,1,2,3,4,,,\n" + ",,,,,,,\n" * 3000,
    "trailing separator": lambda f: to_csv(f).replace("\n", ",\n"),
    "trailing separator in rows": lambda f: to_csv(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing separator in header": lambda f: to_csv(f).replace("\n", ",\n", 1),
    "totals": lambda f: to_csv(f) + "Total,2000,1000,5,3,,,20\n\nSource: registry\n",
    "unnamed totals": lambda f: to_csv(f) + f",{f.age.sum()},,{f.income.sum():.0f},,,,\n",
    "code fence": lambda f: "```csv\n" + to_csv(f) + "```\n",
    "R's row names": lambda f: to_csv(f.rename(index=str), index=True, index_label=False, sep=" ", quoting=2),
    "free text": lambda f: to_csv(f.assign(note='said "no",\nthen left', when="31/31/31", empty="")),
    "inch marks": lambda f: to_csv(f.assign(height="5ft 10in")).replace("10in", '10"'),
    "long cell": lambda f: to_csv(f.assign(outline=["1 2, " * 30_000] + [""] * 39)),
    "unused duplicates": lambda f: to_csv(pd.concat([f, f.id], axis=1)),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_in_any_usual_way_is_the_same_table(way, study, assert_is_study):
    assert_is_study(io.BytesIO(SAVED[way](study).encode()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_encodings(encoding, study, assert_is_study):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    assert_is_study(io.BytesIO((mark + to_csv(study.iloc[:, 1:], sep="\t")).encode(encoding)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["µg/l", "±", "°C", "€", "½", "Ærø"])
def test_a_symbol_far_down_a_file_is_decoded(word, encoding):
    raw = ("x,y\n" + f"a,{'0' * 100}\n" * 3000 + f"{word},1\n").encode(encoding)
    assert load_dataset(io.BytesIO(raw), "x").variables["x"].levels == ("a", word)


def two_labels(header, labels, encoding, rows=200):
    lines = (f"{labels[i % 2]},{np.sin(i):.12f}\n" for i in range(rows))
    return io.BytesIO((f"{header},y\n" + "".join(lines)).encode(encoding))


@pytest.mark.parametrize("rows", [4, 200])
@pytest.mark.parametrize(
    ("encoding", "header", "labels"),
    [
        ("cp1251", "пол", ("жен", "муж")),
        ("cp932", "性別", ("女", "男")),
        ("cp932", "x", ("ア", "ヂ")),  # as cp1252, these differ only in case
        ("gbk", "x", ("啊", "喟")),
        ("utf-16-le", "x", ("a", "b")),
    ],
)
def test_another_encoding_is_read_when_named_and_never_misread(encoding, header, labels, rows):
    named = load_dataset(two_labels(header, labels, encoding, rows), [header], encoding=encoding)
    assert named.variables[header].levels == labels
    try:
        guessed = load_dataset(two_labels(header, labels, encoding, rows), [header])
    except DataError as error:
        assert "--encoding" in str(error)
    else:
        assert len(guessed.variables[header].levels) == 2


def test_a_wrong_encoding_is_refused():
    with pytest.raises(DataError, match=r"cannot be decoded.*utf-8.*--encoding"):
        load_dataset(two_labels("x", "жм", "cp1251"), "x", encoding="utf-8")
    for name in ("klingon", "hex", "", 1251):
        with pytest.raises(UsageError, match="is unknown"):
            load_dataset(two_labels("x", "ab", "ascii"), "x", encoding=name)


def test_a_byte_order_mark_is_no_part_of_a_name(load_text):
    assert load_text('\ufeff"x","y"\n1,2\n').n_rows == 1
    assert load_dataset(two_labels('"x"', "ab", "utf-8-sig"), "xy", encoding="utf-8").n_rows == 200


def test_rows_that_are_left_out_are_named(load_text):
    data = load_text("x,y\nkg,m\n1,2\n3,4\n5,7\nMean,4.3\n")
    assert data.n_rows == 3
    assert "Line 2 ('kg', 'm')" in data.notes[0]
    assert "Line 6 ('Mean', '4.3')" in data.notes[1]


def test_a_level_called_total_in_the_last_row_is_data(load_text):
    assert load_text("x,y\ntotal,1\npartial,2\npartial,5\ntotal,3\n").n_rows == 4


def test_a_row_with_only_unused_cells_is_still_a_row(load_text):
    assert load_text("id,x,y\n1,1,2\n2,,\n3,5,6\n4,,\n").n_rows == 4


def test_a_single_column(load_text):
    np.testing.assert_array_equal(load_text("x\n1.5\n2.5\n4\n", "x").variables["x"].values, [1.5, 2.5, 4])


def test_nodes_named_by_numbers(load_text):
    data = load_text("0,1\n1,0\n0,1\n0,0\n", ["0", "1"])
    assert data.variables["0"].values.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 fields, but the header has 3"),
        ("x,y,z\n1,2,3\n4,5,6,7\n6,7,8\n", "line 3 has 4 fields.*quotes"),
        ("x,y,z\n1,2,3\n4,5,6,7\n6,7\n1,2,3\n", "line 3 has 4 fields"),
        ("x,y,z\n1,2,3\n4,5,6\n7\n", "line 4 has 1 field"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2 has 4 fields"),
        ("x,y\na,1,2\nb,3,4\n", "line 2 has 3 fields"),
        ('x,y,z\n1,2,"a\nb"\n\n4,5\n6,7,8\n', "line 5 has 2 fields"),
        ('x,y,z\n1,2,"a\n3,4,b\n5,6,"c\n7,8,d\n', "line 2 .*quote"),
        ('x,y,z\n1,2,a\n3,4,"b\n', "line 3 .*quote"),
        ('Title\n\nx,y,z\n1,2,"a\nb"\n\n3,4,c\n5,six,d\n7,8,e\n', "'y', line 8: 'six'"),
        ("x,y\na,b\nc,d\nx,y\na,d\n", "Line 4 repeats the header"),
        ("x,y,x\n1,2,3\n", r"duplicate.*'x' \(column 1\), 'x' \(column 3\)"),
        ("x,y\n", "no rows"),
        ("", "empty"),
        ("\n \n", "empty"),
        ("1,2\n3,4\n", "no column for 2 nodes"),
        ("Title\na;b\n1;2\n3;4\n", "no node uses: 'a', 'b'"),
    ],
)
def test_a_broken_file_is_refused_at_its_place(text, message, load_text):
    with pytest.raises(DataError, match=message):
        load_text(text)


def test_a_bad_cell_or_row_far_down_is_found(load_text):
    top = "x,y\n" + "1.25,2.5\n" * 300_000
    with pytest.raises(DataError, match="line 300002: '<5'"):
        load_text(top + "<5,1\n1,2\n")
    with pytest.raises(DataError, match="line 300002 has 3 fields"):
        load_text(top + "1,2,3\n1,2\n", "x")


def test_true_and_false_are_never_mixed_with_numbers(load_text):
    assert load_text("x,y\nTRUE,1\nfalse,2\nTrue,3\nTrue,3\n").variables["x"].values.tolist() == [0, 1, 0, 0]


@settings(max_examples=60)
@given(
    rows=st.lists(
        st.tuples(st.floats(-1e9, 1e9).map(lambda x: round(x, 4)), st.text(',;"\n\t| aé', max_size=6)),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_numbers_survive_whatever_text_stands_beside_them(rows, separator, quoting):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting)
    writer.writerows([("note", "x", "more"), *((text, x, text) for x, text in rows)])
    file.seek(0)
    values = load_dataset(file, "x", types={"x": "continuous"}, decimal=".").variables["x"].values
    np.testing.assert_allclose(values, [x for x, _ in rows])


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([*',,;"\n\n\r\t 1.-xy\0é', "NA", "1/2/2020", "Total", "1e999", "%"]), max_size=25
    )
)
def test_any_text_gives_a_table_or_an_error_of_ours(pieces):
    try:
        data = load_dataset(io.StringIO("x,y\n" + "".join(pieces)), "xy")
    except DagcheckError:
        return
    for variable in data.variables.values():
        assert variable.values.shape == (data.n_rows,)
        assert not np.isinf(variable.values).any()


def test_corpus_tables_match_pandas(corpus):
    paths = sorted(corpus.glob("data/*/data.csv"))
    assert paths
    for path in paths:
        frame = pd.read_csv(path).select_dtypes("number")
        data = load_dataset(path, frame.columns, types=dict.fromkeys(frame.columns, "continuous"))
        np.testing.assert_array_equal(np.column_stack([v.values for v in data.variables.values()]), frame)
