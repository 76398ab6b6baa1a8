"""A runner that corrects for related rows before it accuses.

An allowance only raises a p-value, so it is made only for those that are small enough to matter.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines.base import Engine, Plan
from dagcheck.engines.gcm.engine import GCM
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.run.related.clues import Clues
from dagcheck.run.related.likeness import NOTABLE, Likeness, Relatedness
from dagcheck.run.runner import Runner
from dagcheck.run.threads import single_threaded
from dagcheck.stats.effective_size import ResidualPair, widened
from dagcheck.stats.result import CIResult, no_smaller

Results = dict[Statement, CIResult]

# An engine that cannot allow for this much more variance does not accuse.
TOO_MUCH = 1.25


class AllowingRunner(Runner):
    """Corrects each result that would accuse for its effective number of rows."""

    def __init__(
        self, data: Dataset, engine: Engine, plan: Plan, clues: Clues | None, **options: Any
    ) -> None:
        super().__init__(data, engine, plan, **options)
        self._relatedness = self.for_these_nodes("relatedness", lambda: Relatedness(data, clues))
        self._able = "dependence" in engine.supports
        self._likeness: dict[Statement, Likeness | None] = {}  # of what this check has had in doubt
        # Whether more was declared than the one grouping that the engine's own variance covers.
        self._declared = len(data.design.relations) > (data.design.clusters is not None)
        self.most_excess = math.inf if self._declared else 1.0

    def run(self, statements: Iterable[Statement], confirm_below: float = 0.0) -> list[CIResult]:
        keys = [statement.canonical() for statement in statements]
        screened = dict(zip(keys, super().run(keys), strict=True))
        allowed = self._corrected(screened, confirm_below) if confirm_below else {}
        if self._declared:
            screened = {
                key: replace(result, provisional=not result.skipped) for key, result in screened.items()
            }
        return [allowed.get(key) or screened[key] for key in keys]

    def excess(self, statement: Statement, pair: ResidualPair) -> float:
        return max(self._relatedness.of(statement, pair).excess, 1.0)

    def allowed(self, statement: Statement, result: CIResult, pair: ResidualPair) -> CIResult:
        if (likeness := self._relatedness.of(statement, pair)).excess < NOTABLE:
            return result
        return widened(result, result.n / likeness.total, likeness.covered, self.plan.tolerance)

    def _corrected(self, screened: Results, confirm_below: float) -> Results:
        doubtful = {key: result for key, result in screened.items() if result.pvalue <= confirm_below}
        self._measure({key: result for key, result in doubtful.items() if key not in self._likeness})
        results = {key: self._widened(result, self._likeness[key]) for key, result in doubtful.items()}
        left = {key: result for key, result in results.items() if result.pvalue <= confirm_below}
        for key, confirmed in self._confirmed(left, confirm_below).items():
            if results[key] is screened[key] or confirmed.skipped:
                results[key] = confirmed
            else:
                results[key] = replace(no_smaller(results[key], confirmed), provisional=confirmed.provisional)
        return results

    def _confirmed(self, results: Results, confirm_below: float) -> Results:
        return dict(zip(results, super().run(results, confirm_below), strict=True))

    def _widened(self, result: CIResult, likeness: Likeness | None) -> CIResult:
        if likeness is None or likeness.excess < (NOTABLE if self._able else TOO_MUCH):
            return result
        self.most_excess = max(self.most_excess, likeness.excess)
        if self._able:
            result = widened(result, result.n / likeness.total, likeness.covered, self.plan.tolerance)
        else:
            why = f"the rows are not independent, and the {self.engine.name} engine cannot allow for that"
            result = CIResult.skip(Untestable(f"{why}. Use gcm or linear"), result.n)
        return replace(result, dependence=likeness.needed)

    def _measure(self, doubtful: Results) -> None:
        known: dict[Statement, Likeness | None] = self.for_these_nodes("likeness", dict)
        new = {key: result for key, result in doubtful.items() if key not in known}
        known |= dict.fromkeys(new) | {
            key: self._relatedness.of(key, pair) for key, pair in self._residual_pairs(new)
        }
        self._likeness |= {key: known[key] for key in doubtful}

    def _residual_pairs(self, doubtful: Results) -> Iterator[tuple[Statement, ResidualPair]]:
        runner: Runner = self
        if doubtful and not self._able:
            runner = self._stand_in
            doubtful = dict(zip(doubtful, runner.run(doubtful), strict=True))
        batches: dict[tuple[str, ...], dict[Statement, list[Statement]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for key, result in doubtful.items():
            if not result.skipped:
                batches[key.given][runner.tested_as(key)].append(key)
        for batch in batches.values():
            screened = {tested: doubtful[keys[0]] for tested, keys in batch.items()}
            with single_threaded():
                for tested, pair in runner.engine.residual_pairs(runner.data, screened, self.plan):
                    yield from ((key, pair) for key in batch[tested])

    @cached_property
    def _stand_in(self) -> Runner:
        """The default engine, whose residuals show how rows are related where another engine's cannot."""
        variables = {name: _as_number(variable) for name, variable in self.data.variables.items()}
        return Runner(replace(self.data, variables=variables), GCM(), self.plan)


def _as_number(variable: Variable) -> Variable:
    if variable.kind != "curve":
        return variable
    means = np.nansum(variable.values, axis=1) / (~np.isnan(variable.values)).sum(axis=1).clip(1)
    return Variable(variable.name, "continuous", np.where(variable.observed, means, np.nan))
