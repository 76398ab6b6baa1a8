"""The generalised covariance measure as published: regress both sides, then test the residual products."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dagcheck.common.validation import one_of, whole_number
from dagcheck.data.dataset import Dataset
from dagcheck.engines import refusals
from dagcheck.engines.base import Engine, Plan, Sample, described
from dagcheck.graph.statement import Statement
from dagcheck.regress.crossfit import CrossFitter
from dagcheck.regress.encoding import design_matrix, require_room
from dagcheck.regress.learners import Learner, check_learner
from dagcheck.stats.gcm import STATISTICS, Statistic, gcm
from dagcheck.stats.result import CIResult


@dataclass(frozen=True)
class TextbookGCM(Engine):
    """The generalised covariance measure as published, which reports label ``gcm-textbook``.

    It finds trends and differences between categories, and is only as good as its learner.

    Parameters
    ----------
    learner : {"auto", "xgboost", "forest", "linear"} or scikit-learn estimator
        The regression. An estimator is cloned, seeded and given one thread.
    folds : int
        Cross-fitting folds, which keep clusters whole. 1 fits and tests on the same rows.
    statistic : {"quadratic", "max"}
        For several columns or levels, whether to pool the products or take the largest.
    guarded : bool
        False gives the published statistic exactly, with no protection for small samples or rare categories.

    References
    ----------
    Shah and Peters (2020). The hardness of conditional independence testing and the generalised covariance
    measure. Annals of Statistics 48, 1514-1538.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("linear", 2000, rng=0)
    >>> engine = dagcheck.TextbookGCM(learner="linear", folds=1)
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=engine).pvalue < 0.05
    True
    """

    learner: Learner = "auto"
    folds: int = 5
    statistic: Statistic = "quadratic"
    guarded: bool = True

    name: ClassVar[str] = "gcm-textbook"
    min_rows: ClassVar[int] = 10
    thread_safe: ClassVar[bool] = True
    randomized: ClassVar[bool] = True
    supports: ClassVar[frozenset[str]] = frozenset({"weights", "cluster", "tolerance"})

    def __post_init__(self) -> None:
        check_learner(self.learner)
        whole_number("folds", self.folds)
        one_of("statistic", self.statistic, STATISTICS)

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        sides = refusals.variables_of(data, [s for s in statements if s.given], sides_only=True)
        check_learner(self.learner, weighted=data.design.weights is not None, targets=sides)
        refusals.refuse_many_levels(self.name, data, statements)

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        require_room(sample.n, sample.given)
        regressions = CrossFitter(
            self.learner, sample.design, design_matrix(sample.given, sample.n), self.folds, rng
        )
        rx, ry = regressions.residuals(sample.x), regressions.residuals(sample.y)
        sample.require_left_over(regressions.r_squared)
        result = gcm(
            rx,
            ry,
            regressions.jackknife(sample.x, sample.y, self.guarded),
            sample.plan.tolerance,
            self.statistic,
            rng,
        )
        return described(result, sample, r_squared=regressions.r_squared)
