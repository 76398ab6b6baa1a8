"""Violations that leaving out incomplete rows could explain.

Using complete rows is conditioning on each variable's being recorded. That joins two independent sides only
if being recorded is a collider between them, so it must depend on both, given the conditioning set. The data
show whether it does, except that a variable's own value is unseen where it is missing. There the graph names
neighbours that can stand in for it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dagcheck.data.dataset import Variable
from dagcheck.diagnose.strength import least_effect
from dagcheck.engines.gcm.engine import GCM
from dagcheck.graph.graph import Graph
from dagcheck.graph.statement import Statement
from dagcheck.run.engine_runs import ResultCache
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import Runner

MAX_EXAMINED = 100  # violations, the findings' leading ones first
LEVEL = 0.002
# A stand-in clears a variable if it follows it closely and shows no sign at all of predicting its gaps.
CLOSE_EFFECT, NO_SIGN = 0.4, 0.05


def explained_by_gaps(
    graph: Graph, outcomes: Sequence[Outcome], violated: Sequence[int], runner: Runner
) -> dict[int, tuple[str, ...]]:
    """For each violation that selection of rows could explain, the variables whose gaps matter."""
    open_to_it = [at for at in violated if _enough_rows_lost(outcomes[at])][:MAX_EXAMINED]
    if not open_to_it:
        return {}
    gaps = _Gaps(graph, runner)
    statements = {at: outcomes[at].pair_statement for at in open_to_it}
    gaps.prefetch(list(statements.values()))
    blamed = {at: tuple(gaps.blamed(s, least_effect(outcomes[at].result))) for at, s in statements.items()}
    return {at: names for at, names in blamed.items() if names}


def _enough_rows_lost(outcome: Outcome) -> bool:
    """Whether even the most damaging choice of so few rows could make an effect of this size.

    Taking the share f with the largest products from two independent normal variables leaves a correlation
    of less than f (1 - log f) / (1 - f).
    """
    if not outcome.rows_lost:
        return False
    share = outcome.rows_lost / (outcome.rows_lost + outcome.result.n)
    return least_effect(outcome.result) <= share * (1 - math.log(share)) / (1 - share)


class _Gaps:
    """Tests of what being recorded depends on. They use the default screen, whatever the check's engine."""

    def __init__(self, graph: Graph, runner: Runner) -> None:
        variables = dict(runner.data.variables)
        prefix = "?" * max(map(len, variables))  # makes a name longer than any node's
        self._marks = {name: prefix + name for name in variables if not variables[name].observed.all()}
        for name, mark in self._marks.items():
            variables[mark] = Variable(mark, "binary", variables[name].observed.astype(float), ("no", "yes"))
        self._usable = {name for name, variable in variables.items() if variable.kind != "curve"}
        table, plan = replace(runner.data, variables=variables), replace(runner.plan, tolerance=0)
        self._runner = Runner(table, GCM(), plan, cache=runner.for_these_nodes("gaps", ResultCache))
        self._adjacent = graph.neighbours

    def prefetch(self, statements: Sequence[Statement]) -> None:
        """Run the first questions together, so that they share their conditioning sets."""
        self._runner.run(
            question
            for statement in statements
            for name in self._gappy(statement)
            for side in (statement.x, statement.y)
            for question in self._questions(name, side, statement.given)
        )

    def blamed(self, statement: Statement, effect: float) -> Iterator[str]:
        for name in self._gappy(statement):
            own_last = sorted((statement.x, statement.y), key=lambda side: name in side)
            if all(self._may_depend(name, side, statement, effect) for side in own_last):
                yield name

    def _gappy(self, statement: Statement) -> list[str]:
        return sorted(name for name in statement.names if name in self._marks)

    def _questions(self, name: str, others: Sequence[str], given: Sequence[str]) -> list[Statement]:
        rest = tuple(other for other in given if other != name and other in self._usable)
        return [
            Statement((self._marks[name],), (o,), rest) for o in others if o != name and o in self._usable
        ]

    def _may_depend(self, name: str, side: tuple[str, ...], statement: Statement, effect: float) -> bool:
        if name in side:
            return not self._cleared(name, statement)
        results = self._runner.run(self._questions(name, side, statement.given))
        # Selection makes an association weaker than its own with either side. The half allows for error.
        return any(r.pvalue <= LEVEL / len(results) and abs(r.effect or 0.0) >= effect / 2 for r in results)

    def _cleared(self, name: str, statement: Statement) -> bool:
        """Whether a neighbour shows that the gaps of a variable do not follow its own value."""
        given = tuple(other for other in statement.names if other != name and other in self._usable)
        stand_ins = sorted((self._adjacent[name] & self._usable).difference(statement.names))
        if name not in self._usable or not stand_ins:
            return False
        links = [Statement((name,), (other,), given) for other in stand_ins]
        results = self._runner.run(links + self._questions(name, stand_ins, given))
        closeness, signs = results[: len(links)], results[len(links) :]
        if any(sign.pvalue <= NO_SIGN / len(signs) for sign in signs):
            return False
        pairs = zip(closeness, signs, strict=True)
        return any(least_effect(link) >= CLOSE_EFFECT and not sign.skipped for link, sign in pairs)
