"""The generalised covariance measure as published: regress both sides, then test the residual products."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from dagcheck.common.validation import one_of, whole_number
from dagcheck.data.dataset import Dataset
from dagcheck.engines import eligibility
from dagcheck.engines.base import Engine, Plan, Sample
from dagcheck.graph.statement import Statement
from dagcheck.regress.crossfit import Regressions, require_left_over
from dagcheck.regress.encoding import design_matrix
from dagcheck.regress.learners import Learner, check_learner
from dagcheck.stats.gcm import STATISTICS, Statistic, gcm
from dagcheck.stats.result import CIResult


@dataclass(frozen=True)
class TextbookGCM(Engine):
    """Finds trends and differences between categories, and is only as good as its `learner`.

    `folds` of 0 or 1 fits and tests on the same rows. `guarded=False` gives the published statistic exactly,
    without the protection for small samples and rare categories.
    """

    learner: Learner = "auto"
    folds: int = 5
    statistic: Statistic = "quadratic"
    guarded: bool = True

    name: ClassVar[str] = "gcm-textbook"
    thread_safe: ClassVar[bool] = True
    supports: ClassVar[frozenset[str]] = frozenset({"weights", "cluster", "tolerance"})

    def __post_init__(self) -> None:
        check_learner(self.learner)
        whole_number("folds", self.folds)
        one_of("statistic", self.statistic, STATISTICS)

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        sides = eligibility.variables_of(data, [s for s in statements if s.given], sides_only=True)
        check_learner(self.learner, weighted=data.design.weights is not None, targets=sides)
        eligibility.refuse_many_levels(self.name, data, statements)

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        sample = eligibility.testable(sample)
        eligibility.require_room(sample.n, sum(map(eligibility.width, sample.given)))
        regressions = Regressions(
            self.learner, sample, design_matrix(sample.given, sample.n), self.folds, rng
        )
        rx, ry = regressions.residuals(sample.x), regressions.residuals(sample.y)
        require_left_over(sample, regressions.r_squared)
        result = gcm(rx, ry, regressions.units(self.guarded), sample.plan.tolerance, self.statistic, rng)
        return described(result, sample, r_squared=regressions.r_squared)


def described(result: CIResult, sample: Sample, **details: object) -> CIResult:
    """The result with more details, and with its shape if a side is nominal: a sign means nothing there."""
    nominal = any(variable.kind == "nominal" for variable in sample.x + sample.y)
    return replace(
        result, shape="categories" if nominal else result.shape, details={**result.details, **details}
    )
