"""Ridge regression of many targets on one basis, from one eigendecomposition."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints

PENALTIES = np.logspace(-2, 4.5, 14)
# Steps below the best penalty. Shrinkage errs the same way on both sides of a statement, and so looks like
# dependence. Noise does not.
UNDERSMOOTHING = 2
# Cross-validation is erratic once a fit nearly interpolates, so each degree of freedom counts this much.
GCV_FACTOR = 1.2
# The smallest share that sums of squares resolve.
SINGLE_PRECISION, DOUBLE_PRECISION = 1e-6, 1e-12
MAX_LEVERAGE = 0.999


@dataclass(frozen=True)
class RidgeFit:
    """Each array has an entry, or a row, for each target."""

    coefficients: Floats
    shrinkage: Floats  # what the fit keeps of each principal direction
    penalty: Floats  # the best one, before undersmoothing
    rss: Floats
    error: Floats  # the estimated sum of squared prediction errors

    @cached_property
    def fitted_df(self) -> Floats:
        """The rows' worth of noise that the fit has taken out of a product of residuals."""
        return np.asarray(((self.shrinkage * (2 - self.shrinkage)) ** 2).sum(axis=1))


class Ridge:
    """From cross-products alone. A feature's penalty is the common one over the square of its scale."""

    def __init__(
        self, gram: Floats, scales: Floats, rows: float, resolution: float = DOUBLE_PRECISION
    ) -> None:
        self._rows, self._resolution = rows, resolution
        eigenvalues, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
        # Directions that are rounding noise, such as the difference of two equal columns, are dropped.
        directions = scales[:, None] * vectors
        keep = eigenvalues > resolution * (np.diag(gram) @ directions**2) + 1e-12
        self.eigenvalues, self.directions = eigenvalues[keep], directions[:, keep]
        self._shrinkage = self.eigenvalues / (self.eigenvalues + PENALTIES[:, None])

    def solve(self, moments: Floats, penalty: Floats | float) -> Floats:
        """The coefficients. `moments` holds the cross-products of the targets (down) with the features."""
        return np.asarray((moments @ self.directions / (self.eigenvalues + penalty)) @ self.directions.T)

    def fit(
        self,
        moments: Floats,
        squares: Floats,
        starts: Ints | None = None,
        undersmoothing: int = UNDERSMOOTHING,
    ) -> RidgeFit:
        """Choose penalties by generalised cross-validation. Targets from each of `starts` on share one."""
        targets = np.arange(len(squares))
        starts = targets if starts is None else starts
        removed = self._shrinkage * (2 - self._shrinkage)
        explained = ((moments @ self.directions) ** 2 / self.eigenvalues) @ removed.T
        rss = np.maximum(squares[:, None] - explained, self._resolution * squares[:, None])
        df = self._shrinkage.sum(axis=1)
        error = rss / np.maximum(1 - GCV_FACTOR * df / self._rows, 1e-6) ** 2
        best = np.add.reduceat(error, starts).argmin(axis=1).repeat(np.diff(starts, append=len(squares)))
        # Undersmoothing may not use up more than a quarter of the rows.
        affordable = min(int((df > self._rows / 4).sum()), len(PENALTIES) - 1)
        chosen = np.maximum(best - undersmoothing, np.minimum(best, affordable))
        coefficients = self.solve(moments, PENALTIES[chosen, None])
        return RidgeFit(
            coefficients, self._shrinkage[chosen], PENALTIES[best], rss[targets, chosen], error[targets, best]
        )


@dataclass(frozen=True)
class Smoothed:
    fitted: Floats  # from all rows
    held_out: Floats  # for each row, from the others
    fitted_df: float  # of the first target


class Smoother:
    """A `Ridge` with a free intercept, on features that fit in memory (rows down), and leave-one-out fits."""

    def __init__(self, features: Floats) -> None:
        self._features = features - features.mean(axis=0)
        self._ridge = Ridge(self._features.T @ self._features, np.ones(features.shape[1]), len(features) - 1)
        self._leverages = (self._features @ self._ridge.directions) ** 2 / self._ridge.eigenvalues

    def fit(self, targets: Floats, undersmoothing: int = 0) -> Smoothed:
        centred = targets - targets.mean(axis=0)
        fit = self._ridge.fit(centred.T @ self._features, (centred**2).sum(axis=0), None, undersmoothing)
        residuals = centred - self._features @ fit.coefficients.T
        leverage = np.minimum(self._leverages @ fit.shrinkage.T + 1 / len(targets), MAX_LEVERAGE)
        held_out = targets - residuals / (1 - leverage)
        return Smoothed(targets - residuals, held_out, 1 + float(fit.fitted_df[0]))
