import pandas as pd
import pytest

from dagcheck.data.load import load_dataset
from dagcheck.data.study import Study
from dagcheck.errors import DataError


def test_a_cluster_may_be_a_node_too(load_text):
    data = load_text(
        "x,Site,w\n1.5,10,2\n2,2,0\n3,10,0.5\n4,7,1\n", ["x", "site"], study=Study(("site",)), weights="w"
    )
    assert data.design.clusters.tolist() == [2, 0, 2, 1]
    assert data.variables["site"].values.tolist() == [10, 2, 10, 7]
    assert data.design.weights.tolist() == [2, 0, 0.5, 1]
    assert data.complete(["x"]).tolist() == [True, False, True, True]
    assert any("1 row with a weight of zero" in note for note in data.notes)


def test_clusters_are_the_same_from_a_file_and_from_a_frame(load_text):
    frame = pd.DataFrame({"x": [1.5, 2, 3, 4], "c": [10.0, 2, 1, 2]})
    from_file = load_text(frame.to_csv(), "x", study=Study(("c",)))
    assert (
        from_file.design.clusters.tolist()
        == load_dataset(frame, "x", study=Study(("c",))).design.clusters.tolist()
        == [2, 1, 0, 1]
    )


def test_long_identifiers_are_not_rounded_together(load_text):
    frame = pd.DataFrame({"x": [1, 2, 3], "c": [2**60, 2**60 + 1, 2**60]})
    assert load_dataset(frame, "x", study=Study(("c",))).design.clusters.tolist() == [0, 1, 0]
    assert load_text(frame.to_csv(), "x", study=Study(("c",))).design.clusters.tolist() == [0, 1, 0]


def test_rows_that_no_test_uses_need_no_design(load_text):
    data = load_text("id,x,c,w\n1,1,a,1\n2,,,\n3,2,,0\n4,3,b,1\n", "x", study=Study(("c",)), weights="w")
    assert data.design.weights.tolist() == [1, 0, 0, 1]
    assert data.design.clusters.min() == 0


@pytest.mark.parametrize(
    ("role", "cells", "message"),
    [
        ("weights", ["1", "", "2"], "line 3: the weight is missing"),
        ("weights", ["1", "inf", "2"], "line 3: the weight is missing or infinite"),
        ("weights", ["1", "2", "-1"], "line 4: the weight -1 is negative"),
        ("weights", ["0", "0", "0"], "no weight is above zero"),
        ("weights", ["a", "b", "a"], "line 2: 'a' is not a number"),
        ("cluster", ["a", "", "b"], "line 3: the cluster is missing"),
        ("cluster", ["1", "NA", "2"], "line 3: the cluster is missing"),
        ("cluster", ["a", "a", "a"], "one cluster"),
    ],
)
def test_a_bad_design_is_refused(role, cells, message, load_text):
    options = {"weights": "d"} if role == "weights" else {"study": Study(("d",))}
    with pytest.raises(DataError, match=message):
        load_text("x,d\n" + "".join(f"1,{cell}\n" for cell in cells), "x", **options)


def test_a_misspelt_design_column(load_text):
    with pytest.raises(DataError, match=r"'hospitl' for --cluster\. Did you mean 'hospital'"):
        load_text("x,hospital\n1,2\n", "x", study=Study(("hospitl",)))
