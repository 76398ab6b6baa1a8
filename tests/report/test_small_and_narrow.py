"""Every output of real checks, on tiny tables, with long names and in narrow terminals."""

import json

import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.common.widths import columns_taken
from dagcheck.report.terminal import report_text

pytestmark = pytest.mark.filterwarnings("error")

NAMES = {
    "short": list("abcde"),
    "long": [f"systolic_blood_pressure_at_the_{n}_visit_" + "in_mm_of_mercury_" * 6 for n in range(5)],
    "wide": [f"収縮期血圧の測定値その{n}" * 3 for n in range(5)],
}


def report_on(rows, names):
    a, b, c, d, e = names
    frame = pd.DataFrame(np.random.default_rng(rows).normal(size=(rows, 5)).cumsum(axis=1), columns=names)
    return dagcheck.check([(a, b), (c, d), (d, e)], frame, exposure=c, outcome=e)


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("rows", [1, 3, 9, 25, 99])
def test_every_output_holds_the_verdict(rows, names):
    report = report_on(rows, NAMES[names])
    title = report.verdict.replace("_", " ").capitalize()
    for width in (20, 40, 60, 110):
        for verbose in (False, True):
            assert report_text(report, verbose=verbose, width=width).startswith(title)
    assert json.loads(report.to_json())["verdict"] == report.verdict
    assert len(report.to_csv().splitlines()) == len(report.tests) + 1
    assert dagcheck.read_graph(report.to_dot()) == report.graph
    assert title in report.to_html()


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("width", [40, 60, 80])
def test_the_summary_keeps_within_the_terminal(names, width):
    report = report_on(99, NAMES[names])
    assert report.findings
    assert max(map(columns_taken, report_text(report, width=width).splitlines())) <= width
