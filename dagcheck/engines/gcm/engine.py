"""The default engine's settings, and its two stages behind the engine protocol."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Engine, Plan, Sample
from dagcheck.engines.gcm.batch import Batch, Names
from dagcheck.graph.statement import Statement
from dagcheck.stats.result import CIResult


@dataclass(frozen=True)
class GCM(Engine):
    """The generalised covariance measure.

    By default it screens several shapes of dependence with a fast smoother, and confirms with a much more
    flexible fit before it accuses. Setting any field gives the textbook test of a trend instead.
    """

    learner: Any = "auto"
    folds: int | None = None  # 1 means no cross-fitting
    statistic: Literal["quadratic", "max"] | None = None

    name: ClassVar[str] = "gcm"
    supports: ClassVar[frozenset[str]] = frozenset({"weights", "cluster", "tolerance"})

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        if textbook := self._textbook():
            return textbook.test(sample, rng)
        data, statement = _as_dataset(sample)
        screened = self.screen(data, [statement], sample.plan)
        return self.confirm(data, [statement], screened, sample.plan)[0]

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        if textbook := self._textbook():
            textbook.validate(data, statements, plan)

    def screen(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> list[CIResult]:
        if textbook := self._textbook():
            return textbook.screen(data, statements, plan)
        results = Batch(data, statements[0].given, plan).screen(_all_pairs(statements))
        return [_strongest({pair: results[pair] for pair in _pairs(statement)}) for statement in statements]

    def confirm(
        self, data: Dataset, statements: Sequence[Statement], screened: Sequence[CIResult], plan: Plan
    ) -> list[CIResult]:
        batch = Batch(data, statements[0].given, plan)
        confirmed = []
        for statement, first in zip(statements, screened, strict=True):
            if not first.provisional or first.pvalue > plan.confirm_below:
                confirmed.append(first)
                continue
            pairs = _pairs(statement)
            results = batch.screen(pairs) if len(pairs) > 1 else {pairs[0]: first}
            for pair, result in results.items():
                if result.provisional and result.pvalue <= plan.confirm_below:
                    results[pair] = batch.confirm(pair, result)
            confirmed.append(_no_smaller(_strongest(results), first))
        return confirmed

    def _textbook(self) -> Engine | None:
        options: dict[str, Any] = {"folds": self.folds, "statistic": self.statistic}
        chosen = {name: value for name, value in options.items() if value is not None}
        if isinstance(self.learner, str) and self.learner == "auto" and not chosen:
            return None
        from dagcheck.engines.textbook import TextbookGCM

        return TextbookGCM(learner=self.learner, **chosen)


def residuals(sample: Sample) -> tuple[Floats, Floats]:
    """The smoother's standardised residuals of the two sides, with a column for each number or free level."""
    data, statement = _as_dataset(sample)
    batch = Batch(data, statement.given, sample.plan)
    screen = batch.run([batch.pair(names)[0] for names in _pairs(statement)], ())
    found = screen.residuals
    matrix = np.zeros((len(found.dof), sample.n))
    for block in screen.layout.blocks:
        matrix[:, block.rows] = found.at(block) / np.sqrt(block.weights)

    def side(names: tuple[str, ...]) -> Floats:
        mains = [found.parts[name].get("main") for name in names]
        return np.vstack([matrix[found.span[main]] if main else np.zeros(sample.n) for main in mains]).T

    return side(statement.x), side(statement.y)


def _as_dataset(sample: Sample) -> tuple[Dataset, Statement]:
    sides = (sample.x, sample.y, sample.given)
    variables = {variable.name: variable for side in sides for variable in side}
    statement = Statement(*(tuple(variable.name for variable in side) for side in sides))
    return Dataset(variables, sample.n, sample.weights, sample.clusters), statement


def _pairs(statement: Statement) -> list[Names]:
    return [(min(x, y), max(x, y)) for x, y in product(statement.x, statement.y)]


def _all_pairs(statements: Sequence[Statement]) -> list[Names]:
    return list(dict.fromkeys(pair for statement in statements for pair in _pairs(statement)))


def _strongest(results: Mapping[Names, CIResult]) -> CIResult:
    """A statement about several variables is as strong as its strongest pair, Bonferroni-corrected."""
    tested = {pair: result for pair, result in results.items() if not result.skipped}
    if len(results) == 1 or not tested:
        return next(iter(results.values()))
    pair = min(tested, key=lambda pair: (tested[pair].pvalue_beyond or 0, tested[pair].log_pvalue))
    best, count = tested[pair], len(tested)
    log_pvalue = min(min(result.log_pvalue or 0 for result in tested.values()) + math.log(count), 0)
    return replace(
        best,
        pvalue=math.exp(log_pvalue),
        log_pvalue=log_pvalue,
        pvalue_beyond=None if best.pvalue_beyond is None else min(best.pvalue_beyond * count, 1),
        details={**best.details, "pair": pair, "level_share": best.details["level_share"] / count},
    )


def _no_smaller(second: CIResult, first: CIResult) -> CIResult:
    """The larger of two p-values is valid if either is."""
    if second.log_pvalue is None or first.log_pvalue is None:
        return second
    beyond = None if first.pvalue_beyond is None else max(first.pvalue_beyond, second.pvalue_beyond or 0)
    log_pvalue = max(first.log_pvalue, second.log_pvalue)
    return replace(second, pvalue=math.exp(log_pvalue), log_pvalue=log_pvalue, pvalue_beyond=beyond)
