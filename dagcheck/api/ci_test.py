"""One test at a time, with no graph and no correction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from dagcheck.api.reading import Reading, loader_options
from dagcheck.common.validation import Names, as_names, fraction, seed_from
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan
from dagcheck.engines.selection import EngineChoice, choose_engines
from dagcheck.errors import UsageError
from dagcheck.graph.statement import Statement
from dagcheck.regress.learners import Learner
from dagcheck.run.runner import SMALL_PVALUE, Runner
from dagcheck.stats.result import CIResult


def ci_test(
    data: object,
    x: Names,
    y: Names,
    given: Names | None = (),
    *,
    engine: EngineChoice = "gcm",
    learner: Learner = "auto",
    alpha: float = 0.05,
    tolerance: float = 0.0,
    rng: int | np.random.Generator | None = 0,
    **reading: Unpack[Reading],
) -> CIResult:
    """Test whether `x` is independent of `y` given `given`. Each is a column's name, or several.

    `alpha` is the level at which the p-value will be read: permutation engines resolve it that far.
    If the data cannot say anything, the result has a `reason` and its p-value is NaN.
    The other keywords are those of `check`.
    """
    statement = statement_about(x, y, given)
    tester = Tester(
        data,
        statement.names,
        engine=engine,
        learner=learner,
        alpha=alpha,
        tolerance=tolerance,
        rng=rng,
        **reading,
    )
    return tester.test(statement)


def statement_about(x: Names, y: Names, given: Names | None) -> Statement:
    if any(getattr(side, "dtype", None) == np.float64 for side in (x, y, given)):
        raise UsageError("x, y and given take the names of columns, not their values.")
    statement = Statement(as_names(x), as_names(y), as_names(given))
    if not (statement.x and statement.y):
        raise UsageError("x and y must each name at least one column.")
    if repeated := sorted({name for name in statement.names if statement.names.count(name) > 1}):
        raise UsageError(f"{', '.join(repeated)} can be in only one of x, y and given.")
    return statement


class Tester:
    """Reads the named columns once, then tests statements about them. The keywords are those of `ci_test`."""

    def __init__(
        self,
        data: object,
        names: Sequence[str],
        *,
        engine: EngineChoice = "gcm",
        learner: Learner = "auto",
        alpha: float = 0.05,
        tolerance: float = 0.0,
        rng: int | np.random.Generator | None = 0,
        **reading: Unpack[Reading],
    ) -> None:
        plan = Plan(
            seed_from(rng), fraction("tolerance", tolerance, zero_allowed=True), fraction("alpha", alpha)
        )
        loading = loader_options(reading, ci_test.__annotations__)
        cluster, weights = reading.get("cluster"), reading.get("weights")
        engines = choose_engines(
            engine, learner, tolerance=tolerance or None, cluster=cluster, weights=weights
        )
        if len(engines) > 1:
            raise UsageError("A single test takes one engine. `check` runs several side by side.")
        table = load_dataset(data, names, **loading)
        self.runner = Runner(table, engines.popitem()[1], plan)

    def test(self, statement: Statement) -> CIResult:
        self.runner.validate([statement])
        (result,) = self.runner.run([statement], confirm_below=max(SMALL_PVALUE, self.runner.plan.level))
        return replace(result, notes=self.runner.data.notes)
