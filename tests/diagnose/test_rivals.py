"""Rankings of rival graphs."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import dagcheck
from dagcheck.cli import main
from dagcheck.errors import DagcheckError
from tests.benchmarks.accuracy.estimates import one_edge_away

RIVALS = {
    "sparse": "a -> b; c -> d",
    "dense": "a -> b -> c -> d; a -> d",
    "true": "a -> b -> c -> d",
    "reversed": "d -> c -> b -> a",
}


def test_the_truth_ties_with_its_equivalent_and_beats_more_and_fewer_edges(chain):
    comparison = dagcheck.compare(RIVALS, chain)
    graphs = comparison.to_dict()["graphs"]
    assert [(each["name"], each["rank"]) for each in graphs] == [
        ("true", 1),
        ("reversed", 1),
        ("dense", 3),
        ("sparse", 4),
    ]
    assert graphs[0]["equivalent"] == ["reversed"] and "No data could choose" in str(comparison)
    assert comparison.distinctions[0].implied_by == ("sparse",)
    for each in graphs:
        report = dagcheck.check(RIVALS[each["name"]], chain)
        assert (each["verdict"], each["misfit"]) == (report.verdict, pytest.approx(report.misfit, abs=1e-3))


def test_the_score_is_schwarzs_on_normal_data(chain):
    expected = -300 * np.log1p(-(chain.b.corr(chain.c) ** 2)) - np.log(300)
    graphs = dagcheck.compare({"none": "dag { b; c }", "edge": "b -> c"}, chain, engine="linear").graphs
    assert (graphs[1].name, graphs[1].score) == ("none", pytest.approx(expected, rel=0.05))


def pattern(graph):
    dag = nx.DiGraph(graph.directed)
    return set(map(frozenset, graph.directed)), {
        (frozenset((a, c)), b) for a, b, c in nx.dag.v_structures(dag)
    }


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_equivalence_is_that_of_skeletons_and_v_structures(seed):
    truth = dagcheck.simulate.random_dag(6, rng=seed)
    graphs = {
        str(at): each
        for at, each in enumerate([truth, *one_edge_away(truth, 5, np.random.default_rng(seed))])
    }
    frame = dagcheck.simulate.from_graph(truth, 100, types="continuous", rng=seed)
    for each in dagcheck.compare(graphs, frame, engine="linear", n_jobs=1).graphs:
        alike = {name for name, graph in graphs.items() if pattern(graph) == pattern(each.graph)}
        assert {each.name, *each.equivalent} == alike


def test_shipleys_criterion(chain):
    best = dagcheck.compare(RIVALS, chain, statements="shipley").graphs[0]
    c = dagcheck.check(best.graph, chain, statements="shipley").diagnosis.fisher_c.statistic
    assert best.cicc == pytest.approx(c + 2 * 7 * 300 / (300 - 7 - 1), rel=1e-3)


def test_a_latent_node_may_be_in_one_rival_only(chain):
    graphs = {"factor": "u -> {a b c d}", "chain": RIVALS["true"]}
    assert [each.name for each in dagcheck.compare(graphs, chain, latent="u").graphs] == ["chain", "factor"]


def test_the_command_writes_each_report_and_exits_by_the_first_graph(study, capfd):
    for _ in range(2):
        assert (
            main(["bad.dot", "data.csv", "--compare", "good.dot", "--json", "c.json", "--html", "c.html"])
            == 1
        )
    assert capfd.readouterr().out.startswith("good.dot fits best.")
    assert json.loads(Path("c.json").read_text())["graphs"][0]["name"] == "good.dot"
    assert "good.dot fits best." in Path("c.html").read_text()
    assert main(["good.dot", "data.csv", "--compare", "a -> b; c -> d"]) == 0


def test_names_stay_text(chain):
    comparison = dagcheck.compare({"<script>x\x1b": RIVALS["true"], "other": RIVALS["sparse"]}, chain)
    assert "<script>x" not in comparison.to_html() and "\x1b" not in str(comparison)


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ({"one": "a -> b"}, "two or more"),
        (["a -> b", "b -> a"], "by name"),
        ({"one": "a -> b", "two": "a -> b -> c"}, "one lacks c"),
        ({"one": "a -> b", "two": "a -> b -> a"}, "In two"),
    ],
)
def test_bad_rivals_are_refused(chain, graphs, message):
    with pytest.raises(DagcheckError, match=message):
        dagcheck.compare(graphs, chain)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a table"),
        (["data.csv", "--estimate"], "--estimate is for"),
        (["data.csv", "--csv", "o"], "--csv is for"),
    ],
)
def test_the_command_refuses_what_does_not_apply(study, capfd, arguments, message):
    assert main(["good.dot", *arguments, "--compare", "bad.dot"]) == 2
    assert message in capfd.readouterr().err
