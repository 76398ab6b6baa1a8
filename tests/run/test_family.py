"""The decisions, with engines whose answers are written out."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import dagcheck
from dagcheck import CIResult, Engine, Untestable
from dagcheck.common.validation import CORRECTIONS
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan
from dagcheck.run.decide import run_family
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings
from dagcheck.stats.correction import adjust

GRAPH = dagcheck.read_graph("dag { a b c d }")
PAIRS = ["".join(pair) for pair in combinations("abcd", 2)]
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=list("abcd"))
DATA = load_dataset(FRAME, "abcd")


class Scripted(Engine):
    """Each pair has a screened p-value, a confirmed one (NaN for a skip) and one against the tolerance."""

    supports = frozenset({"tolerance"})

    def __init__(self, screened, confirmed=(), beyond=()):
        self.screened, self.confirmed, self.beyond = screened, dict(confirmed), dict(beyond)
        self.asked = []

    def test(self, sample, rng):
        pair = sample.x[0].name + sample.y[0].name
        pvalue = self.screened.get(pair, 0.9)
        return CIResult(pvalue, 0.0, sample.n, pvalue_beyond=self.beyond.get(pair, 1.0), provisional=True)

    def confirm(self, data, statements, screened, plan):
        pairs = [statement.x[0] + statement.y[0] for statement in statements]
        self.asked += pairs
        return [
            replace(result, pvalue=self.confirmed.get(pair, result.pvalue), provisional=False)
            for pair, result in zip(pairs, screened, strict=True)
        ]


def statuses(engine, **options):
    chosen = Settings(**options)
    runner = Runner(DATA, engine, Plan(tolerance=chosen.tolerance))
    outcomes = run_family(GRAPH, dagcheck.implications(GRAPH), "scripted", runner, chosen)
    return {outcome.x[0] + outcome.y[0]: outcome.status for outcome in outcomes}


def test_only_what_would_accuse_is_confirmed():
    engine = Scripted({"ab": 1e-9, "ac": 1e-4, "ad": 0.03}, {"ac": 0.4})
    found = statuses(engine)
    assert [found[pair] for pair in ("ab", "ac", "ad")] == ["violated", "consistent", "consistent"]
    assert engine.asked == ["ab", "ac"]


@pytest.mark.parametrize("options", [{"correction": "none"}, {"statements": "shipley"}])
def test_pvalues_that_are_read_as_such_are_all_confirmed_when_small(options):
    engine = Scripted({"ab": 0.15, "ac": 0.25})
    statuses(engine, **options)
    assert engine.asked == ["ab"]


SMALL = st.floats(0, 0.06)


@settings(max_examples=150)
@given(
    st.lists(st.tuples(SMALL, SMALL | st.just(math.nan)), min_size=6, max_size=6),
    st.sampled_from(CORRECTIONS),
)
def test_no_violation_rests_on_an_unconfirmed_pvalue(draws, correction):
    screened = {pair: first for pair, (first, _) in zip(PAIRS, draws, strict=True)}
    confirmed = {pair: first + rise for pair, (first, rise) in zip(PAIRS, draws, strict=True)}
    engine = Scripted(screened, confirmed)
    violated = {
        pair for pair, status in statuses(engine, correction=correction).items() if status == "violated"
    }
    assert violated <= set(engine.asked)
    if not any(map(math.isnan, confirmed.values())):
        rejected = adjust(list(confirmed.values()), correction) <= 0.05
        assert violated == set(np.array(PAIRS)[rejected])


def test_a_tolerance_separates_violated_from_tolerated():
    engine = Scripted({"ab": 1e-9, "ac": 1e-9, "ad": 1e-9}, {"ad": 0.5}, beyond={"ab": 1e-5, "ad": 1e-5})
    found = statuses(engine, tolerance=0.1)
    assert [found[pair] for pair in ("ab", "ac", "ad")] == ["violated", "tolerated", "consistent"]


def test_the_runner_confirms_once_and_keeps_the_screened_result():
    engine = Scripted({"ab": 0.01}, {"ab": 0.3})
    runner = Runner(DATA, engine, Plan())
    spellings = [dagcheck.Statement(("a",), ("b",)), dagcheck.Statement(("b",), ("a",))]
    assert [result.pvalue for result in runner.run(spellings, 0.05)] == [0.3, 0.3]
    assert runner.run(spellings, 0.02)[0].pvalue == 0.3
    assert runner.run(spellings, 0.005)[0].pvalue == 0.01
    assert runner.run(spellings)[0].pvalue == 0.01
    assert engine.asked == ["ab"]


class FixedBy(Engine):
    def __init__(self, *names):
        self.names = set(names)

    def test(self, sample, rng):
        if self.names & {variable.name for variable in sample.given}:
            raise Untestable("it is fixed", determined=(sample.y[0].name,))
        return 0.5


def about_a_and_d(report):
    return [
        (t.given, t.status, t.replaces and t.replaces.given)
        for t in report.tests
        if t.x + t.y in {("a", "d"), ("d", "a")}
    ]


def test_a_vacuous_statement_gets_another_separator():
    report = dagcheck.check("a -> b -> c -> d", FRAME, engine=FixedBy("c"))
    assert about_a_and_d(report) == [(("c",), "skipped", None), (("b",), "consistent", ("c",))]


def test_no_stand_in_where_none_helps_or_is_needed_or_is_wanted():
    graph = "a -> b -> c -> d"
    assert len(about_a_and_d(dagcheck.check(graph, FRAME, engine=FixedBy("b", "c")))) == 1
    assert (
        len(about_a_and_d(dagcheck.check(graph, FRAME, engine=FixedBy("c"), statements="all-minimal"))) == 2
    )
    named = dagcheck.check(graph, FRAME, engine=FixedBy("c"), test="a _||_ d | c")
    assert (len(named.tests), named.verdict) == (1, "inconclusive")


def test_bmi_from_height_and_weight_does_not_hide_a_missing_edge():
    rng = np.random.default_rng(0)
    height, weight = rng.normal(1.7, 0.1, 600), rng.normal(75, 12, 600)
    bmi, age = weight / height**2, rng.normal(size=600)
    frame = {"height": height, "weight": weight, "bmi": bmi, "age": age + weight / 12}
    frame["drug"] = frame["age"] + 0.3 * bmi + rng.normal(size=600)
    report = dagcheck.check("{ height weight } -> bmi  weight -> age -> drug", frame)
    assert any({*test.x, *test.y} == {"bmi", "drug"} for test in report.violations)
