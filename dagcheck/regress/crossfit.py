"""Cross-fitting: each row is predicted by a learner that has not seen its fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Variable
from dagcheck.data.sampling import Jackknife, SamplingDesign
from dagcheck.regress.encoding import response
from dagcheck.regress.learners import Learner, fit_predict
from dagcheck.stats.linalg import COLLINEAR, principal_axes
from dagcheck.stats.transforms import group_sums

# A learner that memorises has a leverage near 1, but ties rows together no more than this does.
MAX_TIE = 0.4


class CrossFit(NamedTuple):
    held_out: Floats
    in_sample: Floats  # each row's prediction by one of the fits that did see it


def cross_fit(
    learner: Learner,
    features: Floats,
    targets: Floats,
    folds: Ints,
    rng: np.random.Generator,
    weights: Floats | None = None,
    among: Mask | None = None,
) -> CrossFit:
    """Predict each fold's `targets` (a matrix) from the other folds' rows, or those `among` some.

    One fold gives in-sample fits.
    """
    fits, count = CrossFit(*np.empty((2, *targets.shape))), folds.max() + 1
    for fold in range(count):
        held, following = folds == fold, folds == (fold + 1) % count
        train = (~held | (count == 1)) & (True if among is None else among)
        kept = None if weights is None else weights[train]
        fitted = fit_predict(learner, features, targets[train], train, rng, kept)
        fits.held_out[held], fits.in_sample[following] = fitted[held], fitted[following]
    return fits


def fit_quality(targets: Floats, residuals: Floats, weights: Floats | None = None) -> float:
    """R squared over all columns: 1 is a perfect fit, and below 0 is worse than the mean."""
    centred = targets - np.average(targets, axis=0, weights=weights)
    total, left = (np.average(part**2, axis=0, weights=weights).sum() for part in (centred, residuals))
    return float(1 - left / total) if total > 0 else 0.0


class CrossFitter:
    """Regresses several variables on the same features and folds. `r_squared` has each one's fit so far."""

    def __init__(
        self, learner: Learner, design: SamplingDesign, features: Floats, folds: int, rng: np.random.Generator
    ) -> None:
        self.learner, self.design, self.features, self.rng = learner, design, features, rng
        # A plain mean needs no cross-fitting.
        self.folds = design.folds(max(folds, 1) if features.shape[1] else 1, rng)
        self.r_squared: dict[str, float] = {}
        self._leverage: dict[str, float] = {}

    def fitted(self, name: str, targets: Floats, learner: Learner | None = None) -> Floats:
        learner = self.learner if learner is None else learner
        fits = cross_fit(learner, self.features, targets, self.folds, self.rng, self.design.weights)
        self.r_squared[name] = fit_quality(targets, targets - fits.held_out, self.design.weights)
        # A smoother of leverage h has errors on its own rows that are 1 - h times those on new rows.
        outside, inside = (self._length(targets - fitted) for fitted in fits)
        self._leverage[name] = float(np.clip(1 - inside / outside, 0, MAX_TIE)) if outside else 0.0
        return fits.held_out

    def _length(self, errors: Floats) -> float:
        """Of the units' total errors."""
        return float(np.linalg.norm(group_sums(errors * self.design.shares[:, None], self.design.units)))

    def residuals(self, variables: Sequence[Variable]) -> Floats:
        """Side by side, for variables that are not curves."""
        parts = {variable.name: response(variable) for variable in variables}
        targets = np.hstack(list(parts.values()))
        residuals = targets - np.hstack([self.fitted(name, part) for name, part in parts.items()])
        # Where the targets cannot vary (indicators add up to 1), a residual would be fitting error alone.
        axes, _ = principal_axes(targets - targets.mean(axis=0), COLLINEAR)
        return residuals if axes.shape[1] == len(axes) else residuals @ axes @ axes.T

    def jackknife(self, x: Sequence[Variable], y: Sequence[Variable], guarded: bool = True) -> Jackknife:
        """Each unit's noise enters the other folds' residuals, so their products are not quite independent.

        Their mean varies 1 / (1 - h) times more than it seems to, which matters when the units are few.
        """
        leverages = [max(self._leverage[variable.name] for variable in side) for side in (x, y)]
        fitted_df = max(self.design.n_units * sum(leverages) / 2, 1.0) if guarded else 1.0
        return self.design.jackknife(fitted_df, guarded=guarded)
