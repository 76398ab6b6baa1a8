import io
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from dagcheck.diagnose.results import AdjustmentSets, Finding, FisherC, Relabelling
from dagcheck.report.formatting import estimate, probability
from dagcheck.report.result import ColumnSummary
from dagcheck.report.terminal import HEIGHT, WIDTH, print_report, report_text
from dagcheck.run.settings import Settings
from tests.support.reports import AWKWARD, chain_report, large_report, outcome, report_of, vacuous

AC, BD = "a _||_ c | b", "b _||_ d | c"


def words(report, **options):
    return " ".join(report_text(report, **options).split())


def with_fields(test, **details):
    return replace(test, result=replace(test.result, **details))


def with_finding(report, **changes):
    findings = (replace(report.diagnosis.findings[0], **changes),)
    return replace(report, diagnosis=replace(report.diagnosis, findings=findings))


def test_a_contradiction_reads_from_verdict_to_consequences():
    assert str(chain_report()).splitlines() == [
        "Contradicted: the data disagree with 2 of 3 statements (Holm, alpha 0.05). One edit explains both.",
        "",
        "Your graph says a and c are unrelated given b. One falls as the other rises.",
        "  effect -0.30 [-0.38, -0.22]   adjusted p = 3.0e-9   n = 500   and 1 related violation",
        "",
        "  Edits that fit equally well   adjust for nothing   instead",
        "  add a -> c                    biased               adjust {a}",
        "  add a <-> c                   valid",
        "",
        "<-> is a hidden common cause. These data chose the edits, so test a repaired graph on fresh data.",
        "",
        "Adjust    In your graph, the effect of b on d needs no adjustment.",
        "Data      500 rows. continuous: a, b, c, d",
        "Unseen    Effects under 0.14 would usually be missed.",
    ]


def test_verbose_adds_runners_up_and_every_test():
    text = words(chain_report(), verbose=True)
    assert "add a -> d 2 leaves 1 violation biased no set works" in text
    assert "consistent 0.01 [-0.07, 0.09] 1.00 500 b _||_ d | c" in text


def test_an_edit_that_misfits_is_not_said_to_explain():
    report = chain_report()
    misfit = replace(report.findings[0].repairs[0], new_violations=2, refuted_by=report.tests[2].statement)
    text = words(with_finding(report, repairs=(misfit,)))
    assert "Edits that fit in part" in text and f"brings 2 new violations: {BD}" in text
    assert "One edit explains" not in text


def test_limits_of_the_search_are_said():
    text = words(with_finding(chain_report(), checked=False, omitted=3, excluded=(("c", "->", "a"),)))
    assert "3 more edits" in text and "may fit worse" in text and "would fit better: c -> a" in text
    assert "One edit explains" not in text


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (outcome(AC, "violated", 0.3), "They rise together."),
        (outcome(AC, "violated", shape="curve"), "along a curve"),
        (with_fields(outcome(AC, "violated", shape="spread"), side="c"), "The spread of c changes with a."),
        (with_fields(outcome(AC, "violated", shape="interaction"), modifier="b"), "changes with b."),
        (outcome("d _||_ a, b | c", "violated"), "to a, b given c. The data show that they are related."),
        (with_fields(outcome("d _||_ a, b | c", "violated"), pair=("a", "d")), "pair is a and d. They rise"),
    ],
)
def test_the_shape_is_put_in_words(test, expected):
    assert expected in words(report_of([test], findings=(Finding((0,), ()),)))


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (report_of([outcome(AC, n=25)], detectable={0: 0.56}), "Effects under 0.56 would usually be missed."),
        (report_of([outcome(AC, n=25)]), "With 25 rows"),
        (report_of([outcome(AC), *[vacuous(BD)] * 2]), "Most statements could not be tested."),
    ],
)
def test_a_weak_check_says_so_in_its_verdict(report, reason):
    verdict = " ".join(str(report).split("\n\n")[0].split())
    assert verdict.startswith("Not contradicted, but the check is weak") and reason in verdict


def test_a_pass_claims_no_proof_in_any_format():
    report = report_of(
        [outcome(AC)], detectable={0: 0.05}, adjustment=AdjustmentSets(("b",), ("d",), (("a",),))
    )
    assert str(report).startswith("Not contradicted: ")
    for text in (report_text(report, verbose=True), report.to_json(), report.to_dot(), report.to_html()):
        assert "valid" not in text.lower()


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (report_of([]), "Inconclusive: your graph implies no independence"),
        (report_of([outcome(AC, "skipped")]), "Skipped 1 statement: a is constant."),
        (report_of([outcome(AC)]), "could miss, with 500 rows, is not known"),
        (report_of([outcome(AC, rows_lost=40), outcome(BD, rows_lost=7)]), "2 tests lost 7 to 40 rows"),
        (report_of([outcome(AC)], untestable=(("a", "d"),)), "1 missing edge, between a and d"),
        (report_of([outcome(AC, "violated", 0.3)], ungrouped=(0,)), f"Largest: {AC}, effect 0.30"),
        (
            report_of([outcome(AC, "tolerated")], settings=Settings(tolerance=0.05)),
            "1 effect detected, but not shown to exceed 0.05",
        ),
        (
            report_of([outcome(AC, "violated")], findings=(Finding((0,), ()),), missingness={0: ("c",)}),
            "the rows that lack c could by itself explain this",
        ),
        (
            report_of([outcome(AC), outcome(AC, "violated", engine="linear")]),
            f"disagrees with gcm, which gives the verdict, on 1: {AC} (only linear)",
        ),
        (
            report_of(
                [outcome("a _||_ b", "violated", implied=False)], settings=Settings(statements="custom")
            ),
            "a _||_ b: your graph does not imply this; the data disagree",
        ),
        (report_of([outcome(AC)], fisher_c=FisherC(5.183, 2, 0.0749)), "C = 5.18, df = 2, p = 0.075"),
        (
            report_of([outcome(AC)], relabelling=Relabelling(3, 0.0, (0.0, 0.5, 1.0), 0.5, 0.0)),
            "Not the verdict, since a wrong graph can still beat chance: of 3 graphs with the names "
            "shuffled, 1 fit",
        ),
        (report_of([outcome(AC)], notes=("drug was read from Drug",)), "Notes drug was read from Drug."),
    ],
)
def test_remarks(report, expected):
    assert expected in words(report)


def test_the_worst_report_fits_one_screen_and_verbose_hides_nothing():
    report = large_report(60, 25, name="a_very_long_name_for_a_variable_in_a_questionnaire_{:03}")
    names = report.graph.nodes
    sets = tuple(names[start : start + 9] for start in range(20))
    findings = tuple(
        replace(
            finding,
            repairs=tuple(replace(each, adjustment_valid=(False,) * 20) for each in finding.repairs * 30),
            checked=False,
        )
        for finding in report.findings
    )
    others = [outcome(test.statement, "violated", engine="linear") for test in report.tests]
    skips = [outcome(test.statement, "skipped", rows_lost=9) for test in report.tests[::40]]
    diagnosis = replace(
        report.diagnosis,
        findings=findings,
        adjustment=AdjustmentSets(names[:1], names[-1:], sets),
        untestable=tuple(zip(names, names[::-1], strict=True)),
        fisher_c=FisherC(5.0, 2, 0.1, 3),
        relabelling=Relabelling(1, 0.0, (0.5,), 0.5, 0.0),
    )
    notes = tuple(f"{name} " * 9 for name in names)
    report = replace(report, tests=(*report.tests, *skips, *others), diagnosis=diagnosis, notes=notes)
    lines = str(report).splitlines()
    assert len(lines) <= HEIGHT and max(map(len, lines)) <= WIDTH
    assert "24 more findings" in str(report)
    verbose = report_text(report, verbose=True)
    assert verbose.count("Your graph says") == 25 and verbose.count("\nviolated ") == 75 + len(others)


def test_findings_that_do_not_fit_are_still_named():
    report = large_report(20, 7)
    text = words(report)
    assert "more findings" in text
    for finding in report.findings:
        test = report.tests[finding.tests[0]]
        assert f"{test.x[0]} and {test.y[0]}" in text


def test_every_type_is_printed_for_a_graph_of_ordinary_size():
    columns = {f"v{index:02}": ColumnSummary("continuous") for index in range(20)} | {
        "region": ColumnSummary("nominal", 8)
    }
    text = words(replace(report_of([outcome(AC)]), columns=columns))
    assert "v19; nominal: region (8)" in text


@settings(max_examples=40)
@given(st.lists(st.sampled_from(AWKWARD) | st.text(min_size=1), min_size=4, max_size=4, unique=True))
def test_no_name_can_act_on_the_terminal(names):
    for verbose in (False, True):
        out = io.StringIO()
        print_report(chain_report(names), out, verbose=verbose)
        assert not [
            letter for letter in out.getvalue() if letter != "\n" and (letter < " " or letter in "\x7f\x9b")
        ]


def test_markup_in_names_is_shown_as_typed():
    text = words(chain_report(["[red]", "<b>x</b>", "a\x1b[2J", "=1+1"]))
    assert r"[red] and a\x1b[2J are unrelated given <b>x</b>" in text


def test_small_numbers_do_not_read_as_zero():
    assert estimate(0.0104, (0.0076, 0.0131)) == "0.010 [0.008, 0.013]"
    assert estimate(-0.001, (-0.08, 0.08)) == "0.00 [-0.08, 0.08]"
    assert [probability(p) for p in (0.0, 3.2e-7, 0.0512, 0.5)] == ["< 1e-15", "3.2e-7", "0.051", "0.50"]


def test_printing_loads_no_heavy_package():
    code = (
        "import sys; from tests.support.reports import chain_report; str(chain_report());"
        "print({'matplotlib', 'jinja2', 'pandas', 'pygraphviz', 'importlib.metadata'} & set(sys.modules))"
    )
    root = __file__.rpartition("tests")[0] or None
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"
