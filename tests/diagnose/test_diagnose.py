"""The diagnosis of real checks on simulated data."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.simulate import from_graph
from tests.benchmarks.accuracy.diagnosis import trial
from tests.support.repair_oracle import best


def linear(graph, n=2000):
    return from_graph(graph, n, types="continuous", nonlinear=False, rng=0)


@pytest.mark.parametrize("fault", ["one", "two", "hidden"])
def test_the_truth_has_rank_one_in_random_mixed_graphs(fault):
    trials = [each for run in range(4) if (each := trial(fault, run, 1000, (8, 10)))["violated"]]
    assert sum(each["found"] for each in trials) >= max(len(trials) - 1, 2)


def test_tied_edits_can_disagree_about_adjustment():
    claim = "w -> x -> y; v -> y"
    report = dagcheck.check(claim, linear(claim + "; w -> v"), exposure="x", outcome="y")
    assert report.diagnosis.adjustment.sets == ((),)
    [finding] = report.findings
    repairs = {repair.edge: repair for repair in finding.repairs}
    assert repairs["w", "->", "v"].rank == 1
    assert repairs["w", "->", "v"].adjustment_valid == (False,)
    assert set(repairs["w", "->", "v"].adjustment_sets) == {("v",), ("w",)}

    report = dagcheck.check("dag { x; y }", linear("x -> y"), exposure="x", outcome="y")
    verdicts = {r.edge: (r.rank, r.adjustment_valid, r.adjustment_sets) for r in report.findings[0].repairs}
    assert verdicts["x", "->", "y"] == (1, (True,), ((),))
    assert verdicts["x", "<->", "y"] == verdicts["y", "->", "x"] == (1, (False,), ())


def test_a_graph_without_adjustment_sets_is_still_checked():
    report = dagcheck.check("mag { a -- b -> c }", linear("a -> b -> c"), exposure="b", outcome="c")
    assert report.verdict == "not_contradicted"
    assert report.diagnosis.adjustment is None
    assert "not supported" in report.diagnosis.notes[0]


@pytest.mark.parametrize("statements", ["pairs", "basis", "shipley", "all-minimal"])
@pytest.mark.parametrize("engine", ["gcm", "linear"])
def test_every_kind_of_statement_leads_to_the_edge(statements, engine):
    claim = "p -> a -> m; q -> b -> n"
    report = dagcheck.check(claim, linear(claim + "; a -> n"), statements=statements, engine=engine)
    [finding] = report.findings
    assert best(finding) == {"add a -> n"}
    assert len(finding.tests) == len(report.violations)


def test_a_tolerated_dependence_counts_against_no_edit():
    rng = np.random.default_rng(0)
    p, e, f = rng.normal(size=(3, 20_000))
    frame = pd.DataFrame({"p": p, "a": p + e, "b": p + e + 0.1 * p + f})
    strict, tolerant = (dagcheck.check("p -> a; b", frame, engine="linear", tolerance=t) for t in (0, 0.15))
    assert [best(finding) for finding in tolerant.findings] == [{"add a -> b"}]
    # With no tolerance, the slight effect of p on b needs an edit of its own.
    assert sorted("add p -> b" in best(finding) for finding in strict.findings) == [False, True]


def test_a_passing_check_does_not_load_the_search():
    script = (
        "import sys, dagcheck, pandas, numpy;"
        "frame = pandas.DataFrame(numpy.random.default_rng(0).normal(size=(50, 3)), columns=list('abc'));"
        "assert not dagcheck.check('a -> b -> c', frame).violations;"
        "assert 'dagcheck.diagnose.search' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_follow_ups_that_the_engine_cannot_take_are_left_out():
    """Only b is categorical, so the multinomial engine can test no statement that leaves it out."""
    frame = from_graph("p -> a -> b", 400, types={"p": "continuous", "a": "continuous", "b": "binary"}, rng=0)
    report = dagcheck.check("p -> a; b", frame, engine="multinomial", relabel=5)
    assert "add a -> b" in best(report.findings[0])
    assert report.diagnosis.relabelling.graphs == 5


def test_the_same_diagnosis_whatever_the_order_of_the_input():
    frame = linear("p -> a -> m; q -> b -> n; a -> n; p -> q", 500)
    first = dagcheck.check("p -> a -> m; q -> b -> n", frame, n_jobs=1)
    second = dagcheck.check("b -> n; q -> b; a -> m; p -> a", frame[frame.columns[::-1]], n_jobs=2)
    assert len(first.findings) == 2
    assert first.diagnosis == second.diagnosis


def test_too_many_relabellings_leave_a_note():
    graph = " -> ".join("abcdefghijkl")
    diagnosis = dagcheck.check(graph, linear(graph, 100), engine="linear", relabel=10**8).diagnosis
    assert diagnosis.relabelling is None
    assert "limit" in diagnosis.notes[0]
