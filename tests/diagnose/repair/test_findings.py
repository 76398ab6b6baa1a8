"""The search for repairs, with every test answered from a true graph."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from dagcheck.diagnose.repair.cover import MAX_EDITS
from dagcheck.diagnose.repair.edits import Edit, Hypothesis, edges_between
from dagcheck.graph.implications import implications
from dagcheck.graph.read import read_graph
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import parse_statement
from dagcheck.simulate import random_dag
from tests.benchmarks.scenarios import FAULTS
from tests.support.repair_oracle import Oracle, SlowOracle, best, checked, findings_of, found


def test_edits_that_no_data_tell_apart_share_rank_one():
    [finding] = found("dag { a; b }", "a -> b")
    assert best(finding) == {"add a -> b", "add b -> a", "add a <-> b"}


def test_neighbours_settle_the_direction():
    [finding] = found("p -> a; q -> b", "p -> a -> b <- q")
    assert best(finding) == {"add a -> b"}
    assert len(finding.tests) == 2
    assert all(repair.unexplained or repair.new_violations for repair in finding.repairs[1:])


def test_hidden_cause():
    [finding] = found("p -> a; q -> b", "p -> a <-> b <- q")
    assert best(finding) == {"add a <-> b"}


def test_reversal_follows_new_edges_of_its_rank_and_what_it_implies_is_tested():
    [finding] = found("a -> c -> b", "a -> c <- b")
    [reversal] = [repair for repair in finding.repairs if repair.edge == ("b", "->", "c")]
    assert (finding.repairs[0].edit, reversal.action, reversal.rank) == ("add a -> b", "reverse", 1)
    assert reversal.graph == read_graph("a -> c <- b")
    [finding] = found("a -> c -> b", "a -> c -> b <- a")
    [reversal] = [repair for repair in finding.repairs if repair.edge == ("b", "->", "c")]
    assert (reversal.rank, reversal.new_violations, str(reversal.refuted_by)) == (2, 1, "a _||_ b")


def test_two_faults_give_two_findings():
    first, second = found("a -> b; c -> d; e", "a -> b -> c -> d -> e")
    assert {"add b -> c", "add d -> e"} <= best(first) | best(second)
    assert not set(first.tests) & set(second.tests)


def test_time_order_and_forbidden_edges():
    [finding] = found("dag { a; b }", "a -> b", order=(("a",), ("b",)))
    assert [repair.edge for repair in finding.repairs] == [("a", "->", "b"), ("a", "<->", "b")]
    [finding] = found("dag { a; b }", "a -> b", forbid=tuple(edit.arrow for edit in edges_between("a", "b")))
    assert finding.repairs == ()
    assert len(finding.excluded) == 3


def test_forbidding_the_truth_does_not_make_a_rival_fit():
    [finding] = found("p -> a; q -> b", "p -> a -> b <- q", forbid=(("a", "->", "b"),))
    assert finding.excluded == (("a", "->", "b"),)
    assert finding.repairs
    assert all(repair.unexplained or repair.new_violations for repair in finding.repairs)


@pytest.mark.parametrize(
    ("claim", "truth", "edit"),
    [
        ("u [latent]; u -> {a b}; c", "u [latent]; u -> {a b c}", "add u -> c"),
        ("u [l]; v [l]; u -> {a b}; v -> {c d}", "u [l]; v [l]; u -> {a b v}; v -> {c d}", "add u -> v"),
        ("s [selected]; p -> a -> s; b", "s [selected]; p -> a -> s <- b", "add b -> s"),
        ("mag { a -- b -> c <-> d; e }", "mag { a -- b -> c <-> d; c -> e }", "add c -> e"),
        ("pdag { a -- b -- c -- d }", "a <- b <- c <- d; d -> a", "add d -> a"),
        ("pdag { a -- b -- c -- d }", "a -> b -> c -> d; a -> d", "add a -> d"),
        ("pdag { a -- b -- c -- d }", "a <- b -> c -> d; a -> d", "add a -> d"),
    ],
)
def test_other_kinds_of_graph(claim, truth, edit):
    [finding] = found(claim, truth)
    assert edit in best(finding)
    true = Separation(read_graph(truth))
    for repair in finding.repairs:
        assert read_graph(repair.graph.to_dagitty()) == repair.graph
        if repair.rank == 1:
            assert all(map(true.implies, implications(repair.graph)))


@pytest.mark.parametrize("kind", ["basis", "shipley", "all-minimal"])
def test_other_kinds_of_statement(kind):
    claim = read_graph("p -> a -> m; q -> b -> n; r -> b")
    [finding] = found(claim, "p -> a -> m; q -> b -> n; r -> b; a -> n", implications(claim, kind))
    assert best(finding) == {"add a -> n"}


def test_one_long_statement_can_hold_two_faults():
    statements = [parse_statement("y _||_ a, b, c")]
    both = found("dag { a; b; c; y }", "a -> y <- b; c", statements)
    assert [finding.tests for finding in both] == [(0,), (0,)]
    assert {"add a -> y", "add b -> y"} <= best(both[0]) | best(both[1])


def test_a_statement_that_the_graph_does_not_imply_is_in_no_finding():
    statements = [parse_statement("a _||_ b"), parse_statement("a _||_ c | b")]
    [finding] = found("a -> b -> c", "a -> b -> c <- a", statements)
    assert finding.tests == (1,)


@pytest.mark.parametrize("fault", ["one", "hidden", "reversed"])
@pytest.mark.parametrize("seed", range(12))
def test_rank_one_is_exactly_the_edits_whose_graph_holds(fault, seed):
    """Against trying every edit and checking everything that its graph implies."""
    rng = np.random.default_rng(seed)
    truth, claim, _ = FAULTS[fault](random_dag(7, edges_per_node=1.2, rng=rng), rng)
    true = Separation(truth)
    edits = [edit for pair in combinations(claim.nodes, 2) for edit in edges_between(*pair)]
    edits += [Edit(child, "->", parent, "reverse") for parent, child in claim.directed]
    holding = {
        f"{edit.action} {' '.join(edit.arrow)}"
        for edit in edits
        if (hypothesis := Hypothesis(claim, (edit,))).order
        and all(map(true.implies, implications(hypothesis.graph)))
    }
    if all(map(true.implies, implications(claim))):
        assert found(claim, truth) == ()
    else:
        [finding] = found(claim, truth)
        assert best(finding) == holding


def test_a_slow_engine_is_asked_little():
    truth = random_dag(6, rng=3)
    engine = SlowOracle(Separation(truth), [])
    arguments = checked(replace(truth, directed=truth.directed[4:]), engine)
    asked = len(engine.asked)
    assert findings_of(*arguments)
    assert len(engine.asked) - asked <= 2 * asked


def test_a_badly_wrong_graph_stays_bounded_and_says_so():
    engine = Oracle(Separation(random_dag(60, rng=0)), [])
    arguments = checked(random_dag(60, rng=1), engine)
    result = findings_of(*arguments)
    assert 1 < len(result) <= MAX_EDITS
    assert not any(finding.checked for finding in result)
    assert all(len(finding.repairs) < 12 for finding in result)
