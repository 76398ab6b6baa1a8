"""The default engine's settings, and its two stages behind the engine protocol."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Cost, Engine, Plan, Sample
from dagcheck.engines.gcm.batch import NamePair, PairBatch
from dagcheck.engines.gcm.conditioning import MIN_SPARE_ROWS
from dagcheck.graph.statement import Statement
from dagcheck.regress.learners import Learner, check_learner, require_regressor
from dagcheck.stats.gcm import Statistic
from dagcheck.stats.result import CIResult


@dataclass(frozen=True)
class GCM(Engine):
    """The default test: a generalised covariance measure that looks for several shapes of dependence.

    It screens every statement with a fast smoother. Before it accuses, it looks for fitting error that both
    sides share, and refits where it finds some.

    Parameters
    ----------
    learner, folds, statistic
        Any of these selects `TextbookGCM` with that setting, which is reported as ``gcm-textbook``.
    refit : str or scikit-learn regressor, optional
        A learner whose cross-fitted predictions join each refit. With one, every accusation gets a refit.

    References
    ----------
    Shah and Peters (2020). The hardness of conditional independence testing and the generalised covariance
    measure. Annals of Statistics 48, 1514-1538.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("ushape", 2000, rng=0)
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=dagcheck.GCM()).shape
    'curve'
    """

    learner: Learner = "auto"
    folds: int | None = None
    statistic: Statistic | None = None
    refit: Learner | None = None

    name: ClassVar[str] = "gcm"
    supports: ClassVar[frozenset[str]] = frozenset({"weights", "cluster", "tolerance"})
    cost: ClassVar[Cost] = "low"
    min_rows: ClassVar[int] = MIN_SPARE_ROWS + 1
    thread_safe: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.refit is not None:
            require_regressor(self.name, self.refit)

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        if self.refit is not None:
            check_learner(self.refit, weighted=data.design.weights is not None)

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        data, statement = _as_dataset(sample)
        screened = self.screen(data, [statement], sample.plan)
        return self.confirm(data, [statement], screened, sample.plan)[0]

    def screen(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> list[CIResult]:
        results = PairBatch(data, statements[0].given, plan).screen(_all_pairs(statements))
        return [_strongest({pair: results[pair] for pair in _pairs(statement)}) for statement in statements]

    def confirm(
        self, data: Dataset, statements: Sequence[Statement], screened: Sequence[CIResult], plan: Plan
    ) -> list[CIResult]:
        batch, firsts = (
            PairBatch(data, statements[0].given, plan),
            dict(zip(statements, screened, strict=True)),
        )
        results = {_pairs(each)[0]: first for each, first in firsts.items() if len(_pairs(each)) == 1}
        results |= batch.screen([pair for pair in _all_pairs(statements) if pair not in results])
        in_doubt = {
            pair: r for pair, r in results.items() if r.provisional and r.pvalue <= plan.confirm_below
        }
        results |= batch.confirm(in_doubt, self.refit)
        return [
            _no_smaller(_strongest({pair: results[pair] for pair in _pairs(each)}), first)
            for each, first in firsts.items()
        ]


def residuals(sample: Sample) -> tuple[Floats, Floats]:
    """The smoother's standardised residuals of the two sides, with a column for each number or free level."""
    data, statement = _as_dataset(sample)
    batch = PairBatch(data, statement.given, sample.plan)
    screen = batch.run(_pairs(statement), ())
    found = screen.residuals
    matrix = np.zeros((len(found.fitted_df), sample.n))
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
    return Dataset(variables, sample.design), statement


def _pairs(statement: Statement) -> list[NamePair]:
    return [(min(x, y), max(x, y)) for x, y in product(statement.x, statement.y)]


def _all_pairs(statements: Sequence[Statement]) -> list[NamePair]:
    return list(dict.fromkeys(pair for statement in statements for pair in _pairs(statement)))


def _strongest(results: Mapping[NamePair, CIResult]) -> CIResult:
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
        pair=pair,
        level_share=best.level_share / count,
    )


def _no_smaller(second: CIResult, first: CIResult) -> CIResult:
    """The larger of two p-values is valid if either is."""
    if second.log_pvalue is None or first.log_pvalue is None:
        return second
    beyond = None if first.pvalue_beyond is None else max(first.pvalue_beyond, second.pvalue_beyond or 0)
    log_pvalue = max(first.log_pvalue, second.log_pvalue)
    return replace(second, pvalue=math.exp(log_pvalue), log_pvalue=log_pvalue, pvalue_beyond=beyond)
