"""What R's dagitty 0.3.4 says about our random graphs, as tests/reference/make_dagitty.py stored it."""

import json

import pytest

from dagcheck import Statement, implications, read_graph
from dagcheck.graph.adjustment import minimal_adjustment_sets
from dagcheck.graph.identification import adjustment_of


@pytest.fixture(scope="module")
def answers(root):
    lines = (root / "tests" / "reference" / "dagitty.jsonl").read_text().splitlines()
    return [(read_graph(answer["graph"]), answer) for answer in map(json.loads, lines)]


def test_adjustment_sets_equal_dagittys(answers):
    assert len(answers) == 600
    for graph, answer in answers:
        ours = minimal_adjustment_sets(graph, graph.exposure, graph.outcome)
        assert sorted(map("".join, ours)) == sorted(answer["adjust"]), answer["graph"]


def test_all_minimal_equals_dagittys_list(answers):
    listed = [(graph, answer) for graph, answer in answers if "independent" in answer]
    assert len(listed) == 46
    for graph, answer in listed:
        theirs = [Statement((x,), (y,), tuple(given)).canonical() for x, y, *given in answer["independent"]]
        assert implications(graph, "all-minimal") == sorted(theirs), answer["graph"]


def test_instruments_and_completed_sets_equal_dagittys(root):
    lines = (root / "tests" / "reference" / "identification.jsonl").read_text().splitlines()
    assert len(lines) == 500
    for answer in map(json.loads, lines):
        ours = adjustment_of(read_graph(answer["graph"]))
        assert sorted(map("".join, ours.sets)) == sorted(answer["adjust"]), answer["graph"]
        found = [each.instrument + "".join(each.given) for each in ours.instruments]
        assert sorted(found) == sorted(answer["instruments"]), answer["graph"]
