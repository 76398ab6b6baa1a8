"""The projected covariance measure (Lundborg, Kim, Shah and Samworth).

The GCM asks whether Y's residual goes with X. The PCM learns, on half of the rows, which function of X and Z
it goes with best, and tests that function on the other half. So it finds any way in which X changes Y's mean.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats, Mask
from dagcheck.common.validation import whole_number
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.engines import refusals
from dagcheck.engines.base import Engine, Plan, Sample
from dagcheck.errors import EngineError, Untestable, UsageError
from dagcheck.graph.statement import Statement
from dagcheck.regress.crossfit import CrossFitter, cross_fit
from dagcheck.regress.encoding import design_matrix, require_room, response
from dagcheck.regress.learners import Learner, check_learner, fit_predict, require_regressor
from dagcheck.stats.estimate import Estimate, evidence
from dagcheck.stats.gcm import correlation_estimate
from dagcheck.stats.linalg import COLLINEAR
from dagcheck.stats.result import CIResult
from dagcheck.stats.tails import normal_equivalent

MIN_CLUSTERS = 6
FOLDS, INNER_FOLDS = 5, 3
# No row counts for more than this many typical ones, however small its fitted variance.
MAX_PRECISION = 10
# If both halves average less, more splits would hardly ever reject. Stopping there can only lose rejections.
FUTILE_SCORE = 0.5


@dataclass(frozen=True)
class PCM(Engine):
    """The projected covariance measure: does either side change the other's mean, in any way?

    Parameters
    ----------
    learner : {"auto", "xgboost", "forest", "linear"} or scikit-learn estimator
        The regression. An estimator is cloned, seeded and given one thread.
    splits : int
        How many halves of the rows are tested, unless the first show nothing. Their statistics are averaged.
    variance_weighting : bool
        Whether rows in which the outcome is noisy get less say.
    outcome : str, optional
        The one variable whose mean is of interest, which halves both the time and the p-value.

    References
    ----------
    Lundborg, Kim, Shah and Samworth (2024). The projected covariance measure for assumption-lean variable
    significance testing. Annals of Statistics 52, 2851-2878.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("linear", 4000, rng=0)
    >>> engine = dagcheck.PCM(learner="linear", outcome="Y")
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=engine).pvalue < 0.05
    True
    """

    learner: Learner = "auto"
    splits: int = 4
    variance_weighting: bool = True
    outcome: str | None = None

    name: ClassVar[str] = "pcm"
    min_rows: ClassVar[int] = 40
    thread_safe: ClassVar[bool] = True
    randomized: ClassVar[bool] = True
    supports: ClassVar[frozenset[str]] = frozenset({"weights", "cluster", "tolerance"})

    def __post_init__(self) -> None:
        require_regressor(self.name, self.learner)
        if whole_number("splits", self.splits) < 1:
            raise UsageError("splits must be at least 1.")

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        check_learner(self.learner, weighted=data.design.weights is not None)
        refusals.refuse_many_levels(self.name, data, statements)
        for statement in statements:
            if self.outcome is not None and self.outcome not in statement.x + statement.y:
                raise EngineError(f"The pcm engine's outcome, {self.outcome}, is no side of {statement}.")

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        sides = [sample.x, sample.y]
        outcomes = [i for i, side in enumerate(sides) if self.outcome is None or self.outcome in _names(side)]
        if (count := sample.design.n_units) < MIN_CLUSTERS:
            raise Untestable(f"only {count} clusters; this test needs {MIN_CLUSTERS}")
        require_room(sample.n, sample.given + sample.x + sample.y)
        z = design_matrix(sample.given, sample.n)
        regressions = CrossFitter(self.learner, sample.design, z, FOLDS, rng)
        fits = [
            _Side(
                _names(side),
                np.hstack([response(variable) for variable in side]),
                regressions.residuals(side),
            )
            for side in (sample.x, sample.y)
        ]
        sample.require_left_over(regressions.r_squared)
        results = [_Projection(self, sample, z, fits[1 - i], fits[i], rng).test() for i in outcomes]
        best = max(results, key=lambda result: result.statistic)
        # Bonferroni's correction for having looked in both directions.
        log_pvalue = min(float(special.log_ndtr(-best.statistic)) + math.log(len(results)), 0.0)
        beyond = None if best.pvalue_beyond is None else min(best.pvalue_beyond * len(results), 1.0)
        return replace(
            best,
            pvalue=math.exp(log_pvalue),
            log_pvalue=log_pvalue,
            pvalue_beyond=beyond and max(beyond, math.exp(log_pvalue)),
            details={**best.details, "r_squared": regressions.r_squared},
        )


def _names(side: tuple[Variable, ...]) -> list[str]:
    return sorted(variable.name for variable in side)


@dataclass(frozen=True)
class _Side:
    names: list[str]
    values: Floats
    residuals: Floats  # cross-fitted, given the conditioning set


class _Projection:
    """Whether `x` changes the mean of the outcome, `y`."""

    def __init__(
        self, settings: PCM, sample: Sample, z: Floats, x: _Side, y: _Side, rng: np.random.Generator
    ) -> None:
        self.settings, self.sample, self.rng = settings, sample, rng
        self.outcome, self.y, self.residuals = y.names, y.values, y.residuals
        self.z, self.xz = z, np.hstack([x.values, z])
        self.expected_xz = np.hstack([x.values - x.residuals, z])

    def test(self) -> CIResult:
        sample = self.sample
        estimates: list[Estimate] = []
        scores: list[float] = []
        for split in range(self.settings.splits):
            if split % 2 == 0:
                if scores and np.mean(scores) < FUTILE_SCORE:
                    break
                halves = sample.design.folds(2, self.rng)
            estimates.append(latest := self._correlation(halves == split % 2))
            scores.append(normal_equivalent(latest.value / latest.null_error, latest.residual_df))
        # However the splits are correlated, their mean varies no more than one of them does.
        statistic = float(np.mean(scores))
        value, error, null_error = np.mean(
            [(e.value, e.error, e.null_error) for e in estimates], axis=0
        ).tolist()
        estimate = Estimate(
            max(value, 0.0), error, null_error, signed=True, residual_df=estimates[0].residual_df
        )
        details = {"outcome": self.outcome, "split_statistics": scores}
        log_pvalue = float(special.log_ndtr(-statistic))
        result = evidence(log_pvalue, statistic, sample.n, estimate, sample.plan.tolerance, details=details)
        # The projection is built to rise with the outcome, so the effect has no sign and no known shape.
        low, high = estimate.interval()
        return replace(result, effect_interval=(max(low, 0.0), high), shape=None)

    def _correlation(self, tested: Mask) -> Estimate:
        """Between the outcome's residual and the projection's, on rows that the projection has not seen."""
        units = self.sample.design.take(tested).jackknife()
        projection, variance = (part[tested] for part in self._projection(~tested))
        left = projection - self._fitted(tested, self.z, projection)
        # The products stay the same, but each factor now has an even spread, as the variance's floor assumes.
        left, residuals = left * np.sqrt(variance), self.residuals[tested] / np.sqrt(variance)
        sizes = [units.shares @ (part**2).sum(axis=1) for part in (left, residuals, projection)]
        if sizes[0] <= COLLINEAR * max(sizes[1:]) or sizes[1] == 0:  # the learner found no use for x
            error = math.sqrt(units.independent_variance)
            return Estimate(0.0, error, error, residual_df=units.residual_df)
        return correlation_estimate(left / sizes[0] ** 0.5, residuals / sizes[1] ** 0.5, units)

    def _projection(self, rows: Mask) -> tuple[Floats, Floats]:
        """What x adds to the outcome's mean over its variance, and that variance, learnt from `rows`."""
        # The rows again with x at its expected value, which are only predicted.
        features, train = np.vstack([self.xz, self.expected_xz]), np.append(rows, np.zeros_like(rows))
        both = fit_predict(
            self.settings.learner, features, self.y[rows], train, self.rng, self._weights(rows)
        )
        means, at_expected_x = np.split(both, 2)
        # Any function of z may be taken off here. This one removes the fit's part in z alone exactly, where a
        # regression would leave its sharp edges: the very places where the outcome's residual is wrong too.
        added = means - at_expected_x
        added -= self._regress(rows, self.z, added[rows])
        agreement = np.average(
            ((self.y - means + added) * added)[rows].sum(axis=1), weights=self._weights(rows)
        )
        variance = self._variance(rows, means[rows])
        return np.sign(agreement) * added / variance, variance

    def _variance(self, rows: Mask, means: Floats) -> Floats:
        """The outcome's variance given x and z, relative to its average."""
        if not self.settings.variance_weighting:
            return np.ones((self.sample.n, 1))
        if not isinstance(self.settings.learner, str):
            means = self._fitted(rows, self.xz, self.y[rows])
        squares = ((self.y[rows] - means) ** 2).sum(axis=1, keepdims=True)
        squares /= squares.mean() or 1.0
        fitted = self._regress(rows, self.xz, squares).clip(0)
        # The least shift at which the standardised squares average no more than 1, as true variances give.
        shifts = np.geomspace(1 / MAX_PRECISION, 1, 12)
        too_small = int(((squares / (fitted[rows] + shifts)).mean(axis=0) > 1).sum())
        return np.asarray(fitted + shifts[min(too_small, len(shifts) - 1)])

    def _regress(self, rows: Mask, features: Floats, targets: Floats) -> Floats:
        return fit_predict(self.settings.learner, features, targets, rows, self.rng, self._weights(rows))

    def _fitted(self, rows: Mask, features: Floats, targets: Floats) -> Floats:
        """Fitted values. A user's learner may interpolate and leave no residual, so it is cross-fitted."""
        learner = self.settings.learner
        folds = SamplingDesign(len(targets)).folds(1 if isinstance(learner, str) else INNER_FOLDS, self.rng)
        return cross_fit(learner, features[rows], targets, folds, self.rng, self._weights(rows)).held_out

    def _weights(self, rows: Mask) -> Floats | None:
        return None if self.sample.weights is None else self.sample.weights[rows]
