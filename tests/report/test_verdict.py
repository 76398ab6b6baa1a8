import pickle

import pytest

from dagcheck.diagnose.model import Finding
from tests.report.builders import chain_report, outcome, report_of

AC, BD = "a _||_ c | b", "b _||_ d | c"


@pytest.mark.parametrize(
    ("tests", "verdict"),
    [
        ([outcome(AC, "violated"), outcome(BD)], "contradicted"),
        ([outcome(AC, "tolerated"), outcome(BD, "skipped")], "not_contradicted"),
        ([], "inconclusive"),
        ([outcome(AC, "skipped")], "inconclusive"),
        ([outcome("a _||_ b", "violated", implied=False)], "inconclusive"),
        ([outcome("a _||_ b", "violated", implied=False), outcome(AC)], "not_contradicted"),
        ([outcome(AC), outcome(AC, "violated", engine="linear")], "not_contradicted"),
        ([outcome(AC, "skipped"), outcome(AC, engine="linear")], "inconclusive"),
    ],
)
def test_only_the_first_engines_tests_of_implied_statements_decide(tests, verdict):
    report = report_of(tests)
    assert report.verdict == verdict
    assert bool(report.violations) == (verdict == "contradicted")


def test_violations_and_findings_come_by_size_of_effect_whatever_its_sign():
    tests = [outcome(AC, "violated", 0.2), outcome(BD, "violated", -0.4)]
    report = report_of(tests, findings=(Finding((0,), ()), Finding((1,), ())))
    assert [violation.effect for violation in report.violations] == [-0.4, 0.2]
    assert [finding.tests for finding in report.findings] == [(1,), (0,)]


def test_a_report_survives_pickling():
    report = chain_report()
    text = report.to_json()
    assert pickle.loads(pickle.dumps(report)).to_json() == text
