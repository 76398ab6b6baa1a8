"""What reading a table means for a whole check."""

import numpy as np
import pandas as pd
import pytest

import dagcheck

CHAIN = "x -> m -> y"


@pytest.fixture
def chain():
    rng = np.random.default_rng(1)
    x = rng.normal(size=300)
    m = x + rng.normal(size=300)
    return pd.DataFrame({"x": x, "m": m, "y": m + rng.normal(size=300)}).round(3)


def outcomes(graph, data):
    return dagcheck.check(graph, data).to_dict()["tests"]


@pytest.mark.parametrize("codes", [(1, 2, 3), (2, 3, 1), ("c", "a", "b")])
def test_a_middle_level_that_shifts_y_is_found_however_it_is_coded(codes, chain):
    level = np.arange(len(chain)) % 3
    frame = pd.DataFrame({"group": np.array(codes)[level], "y": chain.x + (level == 1)})
    assert dagcheck.check("dag { group; y }", frame).verdict == "contradicted"


@pytest.mark.parametrize("is_true", [True, False])
def test_columns_outside_the_graph_have_no_effect(chain, tmp_path, is_true):
    graph = CHAIN if is_true else f"dag {{ {' '.join(chain)} }}"  # Only a violation makes a check read them.
    chain.assign(when="01/02/2024", remark='fine, "mostly"', blank=None).to_csv(tmp_path / "t.csv")
    assert bool(dagcheck.check(graph, chain).violations) != is_true
    assert outcomes(graph, tmp_path / "t.csv") == outcomes(graph, chain)


def test_a_date_in_the_graph_is_time(chain):
    days = (100 * chain.m).round()
    dates = pd.to_datetime(days, unit="D").dt.strftime("%d %b %Y")
    assert outcomes(CHAIN, chain.assign(m=dates)) == outcomes(CHAIN, chain.assign(m=days))


def test_a_region_called_na_loses_no_rows(chain, tmp_path):
    chain.assign(x=["NA", "EU", "None"] * 100).to_csv(tmp_path / "t.csv")
    assert outcomes(CHAIN, tmp_path / "t.csv")[0]["n"] == 300


@pytest.mark.parametrize("column", [{"m": [f"p{i}" for i in range(300)]}, {"x": 7}, {"x": "a"}])
def test_an_identifier_or_a_constant_is_skipped_with_a_reason(column, chain):
    (test,) = outcomes(CHAIN, chain.assign(**column))
    assert test["status"] == "skipped"
    assert test["reason"]


def test_two_identical_columns_with_one_blank_cell(chain, tmp_path):
    chain.assign(y=chain.x.where(chain.index != 5)).to_csv(tmp_path / "t.csv")
    (test,) = outcomes("dag { x; y }", tmp_path / "t.csv")
    assert (test["status"], test["n"]) == ("violated", 299)


def test_a_level_called_null_in_a_frame_loses_no_rows(chain):
    level = np.arange(len(chain)) % 3
    frame = pd.DataFrame({"gene": np.array(["wt", "het", "null"])[level], "y": chain.x + 2 * (level == 2)})
    (test,) = outcomes("dag { gene; y }", frame)
    assert (test["status"], test["n"]) == ("violated", 300)


def test_a_wrong_graph_is_contradicted_by_durations(chain, tmp_path):
    chain.assign(m=pd.to_timedelta((7 + chain.m) * 3600, unit="s").dt.round("s")).to_csv(tmp_path / "t.csv")
    assert dagcheck.check("dag { x; m }", tmp_path / "t.csv").verdict == "contradicted"


def test_a_missing_code_adds_to_the_usual_words(tmp_path):
    answers = np.random.default_rng(2).choice(["yes", "no"], (300, 2)).astype(object)
    answers[:100] = "N/A"
    pd.DataFrame(answers, columns=["smoker", "vegan"]).to_csv(tmp_path / "t.csv")
    report = dagcheck.check("dag { smoker; vegan }", tmp_path / "t.csv", missing=-99)
    assert (report.verdict, report.to_dict()["tests"][0]["n"]) == ("not_contradicted", 200)
