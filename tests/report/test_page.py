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
from dagcheck.diagnose.results import Repair
from dagcheck.graph.statement import Statement
from dagcheck.report.listing import Listing
from dagcheck.report.methods import methods
from dagcheck.report.results_paragraph import results_paragraph
from dagcheck.run.settings import Settings
from tests.support.browser import outside_the_window
from tests.support.reports import AWKWARD, LONG, chain_report, large_report, outcome, report_of

AC = "a _||_ c | b"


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
    assert page.locator(".frame .repair:visible").count() == 1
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


def test_one_edit_shows_at_a_time_and_can_be_taken_away(show):
    report = chain_report()
    [finding] = report.findings
    turned = Repair(
        "reverse", ("c", "->", "b"), 1, dagcheck.read_graph("a -> b <- c -> d"), 0, 0, None, (True,)
    )
    finding = replace(finding, repairs=(*finding.repairs[:2], turned, finding.repairs[2]))
    page = show(replace(report, diagnosis=replace(report.diagnosis, findings=(finding,))).to_html())
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    drawn = page.locator(".frame [data-edit]:visible")
    assert drawn.locator("title").all_text_contents() == ["add a -> c"]
    page.click("summary:has-text('Runners-up')")
    for repair in finding.repairs[::-1]:
        page.get_by_role("button", name=repair.edit, exact=True).press("Enter")
        assert drawn.locator("title").all_text_contents() == [repair.edit]
        assert drawn.locator(".cross").count() == (repair.action == "reverse")
        page.click(".finding [data-copy]:visible")
        page.wait_for_selector(".finding [data-copy]:visible:has-text('Copied')")
        assert dagcheck.read_graph(page.evaluate("navigator.clipboard.readText()")) == repair.graph
    with page.expect_download() as download:
        page.click(".finding [data-download]:visible")
    assert dagcheck.read_graph(download.value.path()) == finding.repairs[0].graph
    assert "depends on the edit: 1 of these 3" in page.inner_text(".finding")
    assert "A set is “valid” after an edit if" in page.inner_text("#findings")


@pytest.mark.parametrize(
    ("width", "media"), [(1280, "screen"), (375, "screen"), (673, "print")], ids=["desktop", "phone", "A4"]
)
def test_long_names_hide_nothing(show, width, media):
    page = show(chain_report(LONG).to_html())
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    page.reload()
    assert page.locator(".biased:visible").count() == 1
    assert not outside_the_window(page, ".edits td, .edits th, p, img" + ", #grid td" * (width > 400))
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.eval_on_selector(".frame text", "text => 13 * text.getScreenCTM().a") >= 9
    # The plots' text is 12 pixels high at their own size.
    assert (
        min(page.evaluate("[...document.images].map(image => 12 * image.width / image.naturalWidth)")) >= 8.5
    )


def test_right_to_left_names_keep_their_places(show):
    names = ["גיל", "משקל 2", "ضغط_الدم", "d"]
    page = show(chain_report(names).to_html())
    for selector, order in (
        ("#grid td:nth-child(2)", [0, 2, 1]),
        (".finding .edit", [0, 2]),
        (".finding h3", [0, 2, 1]),
    ):
        shown = page.locator(selector).first.locator("bdi")
        assert shown.all_text_contents() == [names[at] for at in order]
        lefts = [each.bounding_box()["x"] for each in shown.all()]
        assert lefts == sorted(lefts)


def test_the_filter_takes_whole_names_and_survives_back(show, tmp_path):
    report = large_report(14, 1, name="x{}")
    page = show(report.to_html())
    page.fill("#search", "x1")
    expected = sum("x1" in test.statement.names for test in report.tests)
    assert len(column(page, 2)) == expected < sum("x1" in str(test.statement) for test in report.tests)
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    assert page.input_value("#search") == "x1"
    page.wait_for_function(f"grid.tBodies[0].rows.length == {expected}")


def test_the_screen_can_be_dark_and_paper_is_not(show):
    page = show(chain_report().to_html())
    for media, paper in (("screen", "rgb(18, 22, 28)"), ("print", "rgb(255, 255, 255)")):
        page.emulate_media(media=media, color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper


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


def test_tests_that_were_all_skipped_are_not_claimed():
    report = report_of([outcome(AC, "skipped")])
    assert "None could be tested" in methods(report)
    assert not re.search("were tested|adjusted by|We checked", methods(report))
    assert "inconclusive" in results_paragraph(report)


def test_the_results_paragraph_and_the_sentence_on_adjustment():
    data = dagcheck.simulate.from_graph("z -> x -> y; z -> y; x -> w", 1500, types="continuous", rng=1)
    roles = {"exposure": "x", "outcome": "y", "order": "z < x < y, w", "forbid": ["x <-> y", "z <-> y"]}
    report = dagcheck.check("z -> x -> y; x -> w", data, estimate=True, n_jobs=1, **roles)
    assert "add z -> y, changes what to adjust for: {z} in place of nothing." in html.unescape(
        report.to_html()
    )
    text, [violation], (drawn, repaired, *_) = (
        results_paragraph(report),
        report.violations,
        report.diagnosis.estimates.found,
    )
    assert "1 of the 3 statements tested was violated" in text and "between y and z given x" in text
    assert f"effect {violation.effect:.2f}" in text
    figures = re.search(r"was (\S+) \[.*as drawn and (\S+) \[", text).groups()
    assert list(map(float, figures)) == pytest.approx([drawn.estimate, repaired.estimate], abs=0.006)
