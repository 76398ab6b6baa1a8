"""The default engine's settings, and its two stages behind the engine protocol."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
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
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.gcm import Statistic
from dagcheck.stats.result import CIResult, max_pvalue, strongest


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
    supports: ClassVar[frozenset[str]] = frozenset(
        {"weights", "cluster", "tolerance", "dependence", "survival"}
    )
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
        for pair, first in results.items():
            if first.provisional and first.pvalue <= plan.confirm_below:
                second = batch.confirm(pair, first, self.refit)
                results[pair] = replace(
                    max_pvalue(first, second),
                    provisional=second.provisional,
                    unadjusted=second.unadjusted and max_pvalue(first, second.unadjusted),
                    doubt=second.doubt,
                )
        return [_strongest({pair: results[pair] for pair in _pairs(each)}) for each in statements]

    def residual_pairs(
        self, data: Dataset, screened: Mapping[Statement, CIResult], plan: Plan
    ) -> Iterator[tuple[Statement, ResidualPair]]:
        owners = defaultdict(list)
        for statement, result in screened.items():
            owners[result.pair or _pairs(statement)[0]].append(statement)
        for names, pair in PairBatch(data, next(iter(screened)).given, plan).residual_pairs(list(owners)):
            yield from ((statement, pair) for statement in owners[names])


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
    if len(results) == 1 or all(result.skipped for result in results.values()):
        return next(iter(results.values()))
    at, best = strongest(list(results.values()))
    return replace(best, pair=list(results)[at])
