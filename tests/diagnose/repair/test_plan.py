"""Advice on graphs that are wrong in several ways at once."""

import html
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import dagcheck
from dagcheck.errors import UsageError
from dagcheck.graph.implications import implications
from tests.benchmarks.accuracy.advice import rough_study
from tests.support.graph_oracle import as_dag, random_graph


def implied(graph, statement):
    dag, _ = as_dag(graph)
    return nx.is_d_separator(dag, set(statement.x), set(statement.y), set(statement.given))


def check_of_a_wrong_graph(seed, **options):
    truth = random_graph(seed, size=6, density=0.45)
    claim = random_graph(seed + 1, size=6, bidirected=0.1, latent=0.1)
    if seed % 2:
        claim = replace(truth, directed=truth.directed[2:])
    frame = dagcheck.simulate.from_graph(truth, 400, rng=seed)
    return dagcheck.check(claim, frame, n_jobs=1, **options)


@settings(max_examples=30)
@given(st.integers(0, 10_000))
def test_each_edit_alone_and_the_plan_together_remove_their_violations(seed):
    report = check_of_a_wrong_graph(seed)
    leading = [report.tests[finding.tests[0]].statement for finding in report.findings]
    for finding, statement in zip(report.findings, leading, strict=True):
        assert not any(implied(repair.graph, statement) for repair in finding.repairs)
    assert nx.is_directed_acyclic_graph(as_dag(report.repaired)[0])
    assert not any(implied(report.repaired, leading[step.finding]) for step in report.plan)
    shares = [step.misfit_removed for step in report.plan]
    assert min(shares, default=0) >= 0 and sum(shares) <= 1 + 1e-9
    if plan := report.diagnosis.plan:
        assert plan.statements_lost == len(implications(report.graph)) - len(implications(report.repaired))


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_no_edit_makes_a_path_back_in_time(seed):
    report = check_of_a_wrong_graph(seed)
    early, late = report.graph.order[0], report.graph.order[-1]
    report = check_of_a_wrong_graph(seed, order=[early, late])
    for graph in (report.repaired, *(each.graph for finding in report.findings for each in finding.repairs)):
        assert not nx.has_path(as_dag(graph)[0], late, early)


def test_time_order_binds_a_path_through_a_free_node():
    late, e, f = np.random.default_rng(0).normal(size=(3, 500))
    frame = {"late": late, "u": late + e, "early": late + e + f}
    [free], [bound] = (
        dagcheck.check("u -> early; late", frame, order=order).findings for order in ([], ["early", "late"])
    )
    assert "add late -> u" in [repair.edit for repair in free.repairs]
    assert "add late -> u" not in [repair.edit for repair in bound.repairs]


def test_two_strong_edges_lead_among_faint_effects():
    named = 0
    for seed in range(4):
        claim, frame, dropped = rough_study(np.random.default_rng(seed), 10, 5000)
        findings = dagcheck.check(claim, frame, n_jobs=1).findings
        best = {repair.edge for finding in findings[:2] for repair in finding.repairs if repair.rank == 1}
        named += sum((a, "->", b) in best for a, b in dropped)
    assert named >= 7


@pytest.fixture
def two_pairs():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 2000))
    return pd.DataFrame({"a": a, "b": 2 * a + b, "c": c, "d": 0.5 * c + d})


def test_steps_come_largest_first_with_their_true_shares(two_pairs):
    report = dagcheck.check("dag { a; b; c; d }", two_pairs)
    assert [set(step.edge[::2]) for step in report.plan] == [{"a", "b"}, {"c", "d"}]
    large, small = np.log(5), np.log(1.25)
    assert report.plan[0].misfit_removed == pytest.approx(large / (large + small), abs=0.03)
    assert dagcheck.check(report.repaired, two_pairs).verdict == "not_contradicted"
    text = " ".join(str(report).split())
    assert "2 edits remove 100% of the misfit" in text and "The edits cost 2 testable statements" in text
    assert "2 edits remove" in (page := html.unescape(report.to_html())) and report.plan[1].edit in page


def test_violations_among_the_baseline_are_said_to_be_harmless_first(two_pairs):
    frame = two_pairs.assign(x=two_pairs.b + two_pairs.c, y=np.random.default_rng(1).normal(size=2000))
    text = " ".join(str(dagcheck.check("{a b} -> {x y}; x -> y", frame, exposure="x", outcome="y")).split())
    assert text.index("changes no adjustment set") < text.index("--unspecified a,b") < text.index("add a")


def test_a_violation_that_missing_rows_explain_gets_no_step():
    z, e, f = np.random.default_rng(0).normal(size=(3, 3000))
    report = dagcheck.check("x <- z -> y", {"z": z, "x": np.where(e + f > 0.8, np.nan, z + e), "y": z + f})
    assert report.verdict == "contradicted" and not report.plan
    assert "Missing values could explain" in " ".join(str(report).split())


def test_held_out_rows_have_no_part_in_the_plan_and_test_it(two_pairs):
    document = dagcheck.check("dag { a; b; c; d }", two_pairs, holdout=0.3).to_dict()
    assert {test["n"] for test in document["tests"]} == {1400}
    held = document["holdout"]
    assert (held["n"], held["verdict"], held["tested"]) == (600, "not_contradicted", 4)


def test_a_later_stretch_of_time_can_refute_the_plan(two_pairs):
    frame = two_pairs.assign(day=range(2000))
    frame.loc[1400:, "d"] += frame.a
    report = dagcheck.check("dag { a; b; c; d }", frame, time="day", holdout=0.3)
    assert len(report.plan) == 2 and report.diagnosis.holdout.verdict == "contradicted"


@pytest.mark.parametrize(("share", "message"), [(1.3, "below 1"), (0.001, "at least 20")])
def test_a_share_that_cannot_serve_is_refused(two_pairs, share, message):
    with pytest.raises(UsageError, match=message):
        dagcheck.check("dag { a; b; c; d }", two_pairs, holdout=share)


def test_one_hidden_cause_does_not_stand_in_for_the_edge_that_the_data_call_for(root):
    graph = "{age sex} -> {weight cigarettes}; {age cigarettes} -> quit; {weight quit} -> gain"
    report = dagcheck.check(graph, root / "examples" / "smoking" / "data.csv", n_jobs=1)
    assert report.plan[0].edit == "add age -> gain" and report.plan[0].misfit_removed > 0.5
