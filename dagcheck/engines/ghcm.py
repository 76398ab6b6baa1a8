"""The generalised Hilbertian covariance measure (Lundborg, Shah and Peters): the GCM for curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import whole_number
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines import refusals
from dagcheck.engines.base import Engine, Plan, Sample, described
from dagcheck.graph.statement import Statement
from dagcheck.regress import curves
from dagcheck.regress.crossfit import CrossFitter, fit_quality
from dagcheck.regress.encoding import design_matrix, require_room
from dagcheck.regress.learners import Learner, check_learner, require_regressor
from dagcheck.stats.gcm import ghcm
from dagcheck.stats.result import CIResult

GAP_PASSES = 3


@dataclass(frozen=True)
class GHCM(Engine):
    """The generalised Hilbertian covariance measure, for curves on either side or in the conditioning set.

    A curve is regressed, and regressed on, through its principal component scores.

    Parameters
    ----------
    learner : {"auto", "xgboost", "forest", "linear"} or scikit-learn estimator
        The regression. An estimator is cloned, seeded and given one thread.
    folds : int
        Cross-fitting folds. 1 fits and tests on the same rows.

    References
    ----------
    Lundborg, Shah and Peters (2022). Conditional independence testing in Hilbert spaces with applications to
    functional data analysis. Journal of the Royal Statistical Society B 84, 1821-1850.

    Examples
    --------
    >>> import dagcheck, numpy, pandas
    >>> walks = numpy.random.default_rng(0).normal(size=(100, 12)).cumsum(axis=1)
    >>> frame = pandas.DataFrame(walks).add_prefix("temp_").assign(crop=walks[:, 3] + walks[::-1, 0])
    >>> dagcheck.ci_test(frame, "temp", "crop", engine=dagcheck.GHCM()).pvalue < 0.05
    True
    """

    learner: Learner = "auto"
    folds: int = 5

    name: ClassVar[str] = "ghcm"
    min_rows: ClassVar[int] = 10
    thread_safe: ClassVar[bool] = True
    randomized: ClassVar[bool] = True
    supports: ClassVar[frozenset[str]] = frozenset({"weights", "cluster", "tolerance", "curves"})

    def __post_init__(self) -> None:
        require_regressor(self.name, self.learner)
        whole_number("folds", self.folds)

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        check_learner(self.learner, weighted=data.design.weights is not None)
        refusals.refuse_many_levels(self.name, data, statements)

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        regressions = CrossFitter(self.learner, sample.design, _predictors(sample), self.folds, rng)
        rx, ry = (
            np.hstack([_residuals(regressions, each) for each in side]) for side in (sample.x, sample.y)
        )
        sample.require_left_over(regressions.r_squared)
        result = ghcm(rx, ry, regressions.jackknife(sample.x, sample.y), sample.plan.tolerance)
        return described(result, sample, r_squared=regressions.r_squared)


def _predictors(sample: Sample) -> Floats:
    scalars = [variable for variable in sample.given if variable.kind != "curve"]
    scores = [curves.scores(variable) for variable in sample.given if variable.kind == "curve"]
    require_room(sample.n, scalars, sum(part.shape[1] for part in scores))
    return np.hstack([design_matrix(scalars, sample.n), *scores])


def _residuals(regressions: CrossFitter, variable: Variable) -> Floats:
    """With mean square 1, so that no variable's units give it more say than another."""
    left = (
        _curve_residuals(regressions, variable)
        if variable.kind == "curve"
        else regressions.residuals([variable])
    )
    return left / (math.sqrt((left**2).sum(axis=1).mean()) or 1.0)


def _curve_residuals(regressions: CrossFitter, curve: Variable) -> Floats:
    values, grid = curves.rescaled(curve.values), curves.grid_of(curve)
    roots = np.sqrt(curves.spans(grid))
    vectors = curves.as_vectors(values, grid)
    # A straight line across a gap misses the curve's shape there, and two curves measured at the same times
    # would share that error. So each pass fills the gaps from the fit before it.
    for _ in range(GAP_PASSES if np.isnan(values).any() else 1):
        fitted = _fitted(regressions, curve.name, vectors)
        left = curves.as_vectors(values - fitted / roots, grid)
        vectors = fitted + left
    regressions.r_squared[curve.name] = fit_quality(vectors, left, regressions.design.weights)
    return left


def _fitted(regressions: CrossFitter, name: str, vectors: Floats) -> Floats:
    mean = np.average(vectors, axis=0, weights=regressions.design.weights)
    axes = curves.leading_axes(vectors - mean)
    scores = (vectors - mean) @ axes
    scale = float(scores[:, 0].std())
    # Trees for each of dozens of scores would take most of the time.
    automatic = isinstance(regressions.learner, str) and regressions.learner == "auto"
    fitted = regressions.fitted(name, scores / scale, "ridge" if automatic else None)
    return np.asarray(mean + scale * fitted @ axes.T)
