"""A check whose tests are read off a true graph, so that the search is judged apart from sampling error."""

from dataclasses import dataclass

import numpy as np

from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.repair.findings import findings
from dagcheck.engines.base import Engine, Plan
from dagcheck.graph.implications import implications
from dagcheck.graph.read import read_graph
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import Statement
from dagcheck.regress.additive import Additive
from dagcheck.run.decide import run_family
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings
from dagcheck.stats.result import CIResult


@dataclass(frozen=True)
class SlowOracle(Engine):
    """Every dependence is as strong as any other, so p-values give no hint of where the fault is."""

    truth: Separation
    asked: list

    def test(self, sample, rng):
        parts = (sample.x, sample.y, sample.given)
        return self.answer(Statement(*(tuple(variable.name for variable in part) for part in parts)))

    def answer(self, statement):
        self.asked.append(statement)
        return CIResult(0.5 if self.truth.implies(statement) else 1e-12, 0.0, 100)


class Oracle(SlowOracle):
    name, cost = "oracle", "low"

    def screen(self, data, statements, plan):
        return [self.answer(statement) for statement in statements]


def checked(claim, engine, statements=None, **options):
    """The arguments of `diagnose`."""
    graph, settings = read_graph(claim), Settings(**options, statements="custom" if statements else "pairs")
    noise = np.random.default_rng(0).normal(size=(len(graph.observed), 40))  # which the oracle ignores
    data = Dataset(
        {name: Variable(name, "continuous", noise[at]) for at, name in enumerate(graph.observed)},
        SamplingDesign(40),
    )
    runner = Runner(data, engine, Plan())
    return (
        graph,
        run_family(graph, statements or implications(graph), "oracle", runner, settings),
        runner,
        settings,
    )


def findings_of(graph, outcomes, runner, settings):
    misfit = Misfit.of_check(outcomes, Additive(runner.data, np.random.default_rng(0)))
    return findings(graph, outcomes, runner, settings, misfit)[0]


def found(claim, truth, statements=None, **options):
    arguments = checked(claim, Oracle(Separation(read_graph(truth)), []), statements, **options)
    violated = any(o.status == "violated" and o.implied for o in arguments[1])
    return findings_of(*arguments) if violated else ()


def best(finding):
    """The edits of rank 1, as text."""
    return {f"{r.action} {' '.join(r.edge)}" for r in finding.repairs if r.rank == 1}
