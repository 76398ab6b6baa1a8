import pickle

import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.run.settings import Settings
from tests.support.reports import chain_report, outcome, report_of, vacuous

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


def test_violations_come_by_size_of_effect_whatever_its_sign():
    tests = [outcome(AC, "violated", 0.2), outcome(BD, "violated", -0.4)]
    report = report_of(tests)
    assert [violation.effect for violation in report.violations] == [-0.4, 0.2]


def test_a_report_survives_pickling():
    report = chain_report()
    text = report.to_json()
    assert pickle.loads(pickle.dumps(report)).to_json() == text


def test_a_check_that_skipped_most_statements_for_lack_of_data_is_inconclusive():
    report = report_of([outcome(AC), outcome(BD, "skipped"), outcome("a _||_ d | c", "skipped")])
    assert report.verdict == "inconclusive"
    assert "2 of its 3 statements could not be tested" in str(report)


def test_vacuous_statements_are_no_lack_of_data():
    assert report_of([outcome(AC), vacuous(BD), vacuous(BD)]).verdict == "not_contradicted"


@pytest.mark.parametrize(
    ("detectable", "tolerance", "rows", "verdict"),
    [
        ({0: 0.59}, 0, 500, "not_contradicted"),
        ({0: 0.6}, 0, 500, "inconclusive"),
        ({0: 0.65}, 0.5, 500, "not_contradicted"),
        ({0: 1.0}, 0.9, 12, "inconclusive"),
        ({}, 0, 12, "inconclusive"),
        ({}, 0, 60, "not_contradicted"),
    ],
)
def test_a_check_that_would_miss_a_large_effect_is_inconclusive(detectable, tolerance, rows, verdict):
    report = report_of([outcome(AC, n=rows)], settings=Settings(tolerance=tolerance), detectable=detectable)
    assert report.verdict == verdict


def test_a_violation_stands_however_little_else_was_seen():
    tests = [outcome(AC, "violated", n=12), outcome(BD, "skipped"), outcome("a _||_ d | c", "skipped")]
    assert report_of(tests, detectable={0: 0.9}).verdict == "contradicted"


@pytest.mark.parametrize("engine", ["gcm", "linear", "kci"])
def test_a_gate_stays_shut_on_a_handful_of_rows(engine):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(15, 3)), columns=list("abc"))
    with pytest.raises(dagcheck.InconsistentGraphError, match="Inconclusive"):
        dagcheck.assert_consistent("a -> b -> c", frame, engine=engine, alpha=0.001)


@pytest.mark.parametrize("engine", ["gcm", "linear"])
def test_one_row_with_nearly_all_the_weight_is_inconclusive(engine):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)).cumsum(axis=1), columns=list("abc"))
    frame["w"] = [1e6] + [1] * 999
    assert dagcheck.check("a -> c -> b", frame, weights="w", engine=engine).verdict == "inconclusive"
