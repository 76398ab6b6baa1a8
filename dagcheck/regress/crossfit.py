"""Both sides of a sample regressed on its conditioning set, with what a statistic must know of the fits."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Variable
from dagcheck.data.sampling import Jackknife
from dagcheck.engines import eligibility
from dagcheck.engines.base import Sample
from dagcheck.regress.encoding import COLLINEAR, principal_axes, response
from dagcheck.regress.learners import Learner, fit_quality, fold_models

# A learner that memorises has a leverage near 1, but ties rows together no more than this does.
MAX_LEVERAGE = 0.4


class Regressions:
    """Cross-fits with one set of folds. `r_squared` has the fit of each variable so far."""

    def __init__(
        self, learner: Learner, sample: Sample, features: Floats, folds: int, rng: np.random.Generator
    ) -> None:
        self.learner, self.sample, self.features, self.rng = learner, sample, features, rng
        # A plain mean needs no cross-fitting.
        self.folds = sample.design.folds(max(folds, 1) if sample.given else 1, rng)
        self.r_squared: dict[str, float] = {}
        self._leverage: dict[str, float] = {}

    def fitted(self, name: str, targets: Floats, learner: Learner = None) -> Floats:
        """Each row's prediction from the other folds."""
        learner = self.learner if learner is None else learner
        unseen, seen = np.empty((2, *targets.shape))
        count = self.folds.max() + 1
        for fold, model in fold_models(
            learner, self.features, targets, self.folds, self.rng, self.sample.weights
        ):
            held, trained = self.folds == fold, self.folds == (fold + 1) % count
            unseen[held], seen[trained] = model(self.features[held]), model(self.features[trained])
        self.r_squared[name] = fit_quality(targets, targets - unseen, self.sample.weights)
        # A smoother of leverage h has errors on its own rows that are 1 - h times those on new rows.
        inside, outside = self._size(targets - seen), self._size(targets - unseen)
        self._leverage[name] = float(np.clip(1 - inside / outside, 0, MAX_LEVERAGE)) if outside else 0.0
        return np.asarray(unseen)

    def _size(self, errors: Floats) -> float:
        """The length of the units' total errors."""
        if self.sample.weights is not None:
            errors = errors * (self.sample.weights / self.sample.weights.mean())[:, None]
        if self.sample.clusters is not None:
            errors = np.array([np.bincount(self.sample.clusters, column) for column in errors.T])
        return math.sqrt((errors**2).sum())

    def residuals(self, variables: Sequence[Variable]) -> Floats:
        """Side by side, for variables that are not curves."""
        parts = {variable.name: response(variable) for variable in variables}
        targets = np.hstack(list(parts.values()))
        residuals = targets - np.hstack([self.fitted(name, part) for name, part in parts.items()])
        # Where the targets cannot vary (indicators add up to 1), a residual would be fitting error alone.
        axes, _ = principal_axes(targets - targets.mean(axis=0), COLLINEAR)
        return residuals if axes.shape[1] == len(axes) else residuals @ axes @ axes.T

    def units(self, guarded: bool = True) -> Jackknife:
        """Each unit's noise enters the other folds' residuals, so their products are not quite independent.

        Their mean varies 1 / (1 - h) times more than it seems to, which matters when the units are few.
        """
        sample = self.sample
        count = sample.n if sample.clusters is None else len(np.unique(sample.clusters))
        sides = [max(self._leverage[variable.name] for variable in side) for side in (sample.x, sample.y)]
        spent = max(count * sum(sides) / 2, 1.0) if guarded else 1.0
        return sample.design.jackknife(spent, guarded=guarded)


def require_left_over(sample: Sample, r_squared: Mapping[str, float]) -> None:
    """Raise `Untestable` if the regressions leave nothing of one side but rounding error."""
    for side in (sample.x, sample.y):
        if all(r_squared[variable.name] > 1 - COLLINEAR for variable in side):
            raise eligibility.fixed_error([v.name for v in side], [v.name for v in sample.given])
