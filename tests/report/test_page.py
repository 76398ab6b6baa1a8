"""The HTML report, as text and in a browser."""

import base64
import html
import re
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.common.wording import printable
from dagcheck.graph.statement import Statement
from dagcheck.report import placement
from dagcheck.report.listing import Listing
from dagcheck.report.methods import methods
from dagcheck.run.settings import Settings
from tests.support.browser import CHROMIUM, chromium
from tests.support.reports import AWKWARD, chain_report, large_report, outcome, report_of

AC = "a _||_ c | b"


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not CHROMIUM or not placement.available():
        pytest.skip("Chromium or pygraphviz is not installed")
    with chromium() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. Any script error, or request for something else, fails the test."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url)
    )

    def opened(text):
        (tmp_path / "report.html").write_text(text, encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield opened
    page.close()
    assert not faults


def column(page, number):
    return page.locator(f"#grid td:nth-child({number})").all_text_contents()


def test_clicking_through_a_large_report(show):
    report = large_report(105, 4)
    assert len(report.tests) > 5000
    page = show(report.to_html())
    assert page.inner_text("h1") == "Contradicted"
    assert page.locator("#graph .node").count() == 105
    assert page.locator(".close-up svg").count() == 4
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5

    assert page.locator(".frame .repair:visible").count() == 0
    page.click("[data-finding='2'] h3 button")
    statement = report.tests[report.findings[1].tests[0]].statement
    assert set(page.locator("#graph .node.chosen title").all_text_contents()) == {*statement.x, *statement.y}
    assert set(page.locator("#graph .held title").all_text_contents()) == set(statement.given)
    assert page.locator(".frame .repair:visible").count() == 2
    assert page.locator(".frame .badge:visible").all_text_contents() == ["2"]
    page.click("#zoom")
    page.click(".frame .badge:visible")
    assert page.locator(".chosen").count() == 0

    assert column(page, 1) == ["violated"] * 12 + ["consistent"] * 38
    page.click("#next")
    assert page.inner_text("#count") == f"Showing 51 to 100 of {len(report.tests):,} tests."
    page.click("th:has-text('Adjusted p')")
    assert column(page, 1)[0] == "violated"
    page.click("th:has-text('Adjusted p')")
    assert column(page, 5)[0] == "1.00"
    page.select_option("#status", "finding 3")
    assert column(page, 3) == ["3"] * 3
    page.select_option("#status", "")
    page.fill("#search", "V007, v012")
    page.click("#all")
    assert len(column(page, 2)) == sum({"v007", "v012"} <= set(test.statement.names) for test in report.tests)
    page.fill("#search", "no such name")
    assert page.inner_text("#count") == "No tests match."


@pytest.mark.parametrize("names", [AWKWARD[:4], AWKWARD[4:]])
def test_names_stay_text(show, names):
    text = chain_report(names).to_html()
    page = show(text)
    assert sorted(page.locator("#graph .node title").all_text_contents()) == sorted(map(printable, names))
    assert column(page, 2)[0] == printable(str(Statement(names[:1], names[2:3], names[1:2]))).replace(
        "_||_", "⊥"
    )
    assert page.locator("b").count() == 0 and page.evaluate("window.ran") is None
    assert not re.search("[\x00-\x09\x0b-\x1f]", text)
    shape, *_ = (
        ElementTree.fromstring(base64.b64decode(image)) for image in re.findall('base64,(.*?)"', text)
    )
    assert printable(names[0]) in [element.text for element in shape.findall(".//{*}text")]


def test_two_reports_in_a_notebook_keep_to_themselves(show):
    frame = chain_report()._repr_html_()
    page = show(f"<meta charset='utf-8'><h1>Notebook</h1>{frame}{frame}")
    first, second = (page.frame_locator("iframe").nth(index) for index in range(2))
    first.locator(".finding h3 button").click()
    assert (first.locator(".node.chosen").count(), second.locator(".node.chosen").count()) == (2, 0)
    assert page.evaluate("document.styleSheets.length") == 0


def test_printing_shows_every_row_of_a_modest_table(show):
    report = large_report(14, 0)
    page = show(Listing(report.graph, [test.statement for test in report.tests]).to_html())
    page.evaluate("addEventListener('beforeprint', () => window.printed = grid.tBodies[0].rows.length)")
    assert page.pdf().startswith(b"%PDF")
    assert (page.evaluate("printed"), len(column(page, 1))) == (len(report.tests), 50)


def test_the_page_does_without_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    text = html.unescape(report_of([]).to_html())
    assert "pygraphviz is not installed" in text and "a -> b" in text


def test_the_page_is_the_same_whatever_the_users_plot_style():
    report = report_of([outcome(AC)])
    plain = report.to_html()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert report.to_html() == plain


def test_a_real_report_holds_no_value_from_the_data():
    a, b, c = np.random.default_rng(0).normal(size=(3, 600))
    frame = pd.DataFrame({"a": a, "b": a + b, "c": a + c}) + 7000
    report = dagcheck.check("a -> b -> c", frame, engine="linear", n_jobs=1)
    assert report.findings and report.diagnosis.profiles
    text = report.to_html() + report.to_json()
    text += "".join(base64.b64decode(image).decode() for image in re.findall('base64,(.*?)"', text))
    assert not [value for value in frame.to_numpy().ravel() if str(value)[:8] in text]


def test_the_methods_follow_the_settings():
    default = methods(report_of([outcome(AC)]))
    assert "more flexible fit" in default and "Holm" in default and "weighted" not in default
    options = {"gcm-textbook": {"learner": "forest"}}
    settings = Settings(
        engine_options=options, correction="by", tolerance=0.1, cluster="ward", weights="w", seed=7
    )
    report = report_of(
        [outcome(AC, engine="gcm-textbook", rows_lost=3), outcome(AC, engine="mine")], settings=settings
    )
    text = methods(report)
    for part in ("learner = forest", "Yekutieli", "exceed 0.1", "by ward", "by w.", "seed 7", "test mine"):
        assert part in text
    assert "more flexible fit" not in text and "Holm" not in text
    assert "no correction" in methods(replace(report, settings=Settings(correction="none")))
