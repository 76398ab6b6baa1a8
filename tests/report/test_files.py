"""JSON, CSV and DOT, for a report and for a listing."""

import csv
import io
import json
import math
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from dagcheck.diagnose.results import FisherC, Relabelling
from dagcheck.errors import DagcheckError
from dagcheck.graph.read import read_graph
from dagcheck.graph.statement import Statement, parse_statement
from dagcheck.report.listing import Listing
from dagcheck.stats.result import CIResult
from tests.support.reports import AWKWARD, chain_report, graph_of, outcome, report_of

AC = "a _||_ c | b"


def strict(text):
    return json.loads(text, parse_constant=lambda constant: pytest.fail(f"{constant} is not JSON"))


def test_json_has_the_published_shape():
    report = chain_report()
    document = strict(report.to_json())
    assert document == report.to_dict()
    assert (document["format"], document["verdict"]) == (1, "contradicted")
    assert document["graph"]["directed"] == [["a", "b"], ["b", "c"], ["c", "d"]]
    expected = {"x": ["a"], "y": ["c"], "given": ["b"], "engine": "gcm", "status": "violated", "reason": None}
    assert document["tests"][1].items() >= (expected | {"n": 500, "effect": -0.3, "p_value": 1e-9}).items()
    assert [test["confirmed"] for test in document["tests"]] == [True, True, False]
    assert [test["detectable_effect"] for test in document["tests"]] == [None, None, 0.14]
    [finding] = document["findings"]
    assert finding["tests"] == [1, 0]
    assert finding["repairs"][0].items() >= {"action": "add", "edge": ["a", "->", "c"], "rank": 1}.items()
    assert read_graph(finding["repairs"][0]["dagitty"]) == report.findings[0].repairs[0].graph
    assert document["versions"]["numpy"] == np.__version__


def test_json_stays_strict_whatever_an_engine_returns():
    details = {"null": np.array([1.0, math.nan]), 3: np.float32(0.5), "model": object()}
    result = CIResult(np.float32(0.5), math.inf, np.int64(9), math.nan, (math.nan, 1.0), details=details)
    odd = replace(outcome(AC), result=result, implied=np.True_)
    first, skipped = strict(report_of([odd, outcome(AC, "skipped")]).to_json())["tests"]
    assert [first[key] for key in ("statistic", "effect", "effect_interval", "n")] == [None, None, None, 9]
    assert first["details"] == {"null": [1.0, None], "3": 0.5, "model": "<object>"}
    assert (skipped["p_value"], skipped["p_adjusted"], skipped["reason"]) == (None, None, "a is constant")


def test_the_manual_names_every_field():
    report = chain_report()
    summaries = {"fisher_c": FisherC(1.0, 2, 0.6), "relabelling": Relabelling(1, 0.0, (0.5,), 0.5, 0.0)}
    document = replace(report, diagnosis=replace(report.diagnosis, **summaries)).to_dict()
    finding = document["findings"][0]
    parts = [document, document["tests"][0], finding, finding["repairs"][0], document["columns"]["a"]]
    parts += [document[key] for key in ("graph", "settings", "adjustment", *summaries)]
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
    assert {key for part in [*parts, report.to_frame()] for key in part} <= set(
        re.findall(r"`(\w+)`", manual)
    )


def test_the_frame_and_the_csv_agree():
    report = chain_report()
    frame, read = report.to_frame(), pd.read_csv(io.StringIO(report.to_csv()))
    assert list(read) == list(frame)
    assert frame["finding"].tolist() == [1, 1, pd.NA]
    for column in ("x", "given", "status", "n"):
        assert read[column].tolist() == frame[column].tolist()
    np.testing.assert_allclose(read[["p_value", "effect_low"]], frame[["p_value", "effect_low"]])


@pytest.mark.parametrize("tests", [[], [outcome(AC, "skipped")]])
def test_a_frame_without_numbers_keeps_its_types(tests):
    assert report_of(tests).to_frame()["p_adjusted"].dtype == float


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1+1"])
def test_no_csv_cell_is_a_formula(name):
    statement = Statement((name,), ("\t=2",), (name, "b"))
    report = report_of([outcome(statement, "skipped"), outcome(AC, effect=-0.2)])
    for text in (report.to_csv(), Listing(report.graph, [statement]).to_csv()):
        assert list(csv.reader(io.StringIO(text)))[1][:3] == [f"'{name}", r"\t=2", f"'{name}, b"]
    skipped, negative = csv.DictReader(io.StringIO(report.to_csv()))
    assert skipped["reason"].startswith("'") and negative["effect"] == "-0.2"
    assert report.to_frame()["x"][0] == name


@pytest.mark.parametrize("names", ["abcd", AWKWARD[:4], AWKWARD[4:], ["1", "2", "3", "4"]])
def test_the_annotated_dot_reads_back_as_the_users_graph(names):
    report = chain_report(names)
    assert read_graph(report.to_dot()) == report.graph
    assert strict(report.to_json())["graph"]["nodes"] == sorted(names)


def test_graphviz_shows_names_and_findings_as_text():
    pygraphviz = pytest.importorskip("pygraphviz")
    graph = pygraphviz.AGraph(string=chain_report(["<b>x</b>", "=1+1", "a\\N", "[red]"]).to_dot())
    assert graph.number_of_edges() == 3
    svg = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    texts = [element.text for element in svg.findall(".//{*}text")]
    assert {"<b>x</b>", "=1+1", "a\\N", "[red]", "finding 1"} <= set(texts)
    assert "add <b>x</b> -> a\\N" in " ".join(texts)


def test_a_path_saves_the_text(tmp_path):
    report = chain_report("aéc年")
    for render in (report.to_json, report.to_csv, report.to_dot):
        assert render(tmp_path / "out") is None
        assert (tmp_path / "out").read_bytes() == render().encode()
        (tmp_path / "out").unlink()
    with pytest.raises(DagcheckError, match="nowhere"):
        report.to_csv(tmp_path / "nowhere" / "out.csv")


def test_a_listing_has_only_the_graph_and_its_statements():
    graph = graph_of(("a", "b"), ("b", "c"))
    listing = Listing(graph, [parse_statement(AC)])
    assert str(listing).splitlines()[1:] == [AC]
    assert strict(listing.to_json()) == {
        "format": 1,
        "graph": graph.to_dict(),
        "implications": [{"x": ["a"], "y": ["c"], "given": ["b"]}],
        "constraints": [],
        "adjustment": None,
    }
    assert read_graph(listing.to_dot()) == graph
    assert "nothing can be tested" in str(Listing(graph, []))


def test_a_listing_of_named_statements_says_which_are_implied():
    statements = [parse_statement(AC), parse_statement("a _||_ c")]
    listing = Listing(graph_of(("a", "b"), ("b", "c")), statements, "custom")
    assert "a _||_ c: your graph does not imply this." in str(listing)
    assert [each["implied"] for each in listing.to_dict()["implications"]] == [True, False]
    assert listing.to_csv() == "x,y,given,implied\na,c,b,True\na,c,,False\n"
