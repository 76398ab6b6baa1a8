"""Ridge regression with exact leave-one-out predictions, for bases that fit in memory."""

from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.regress.encoding import principal_axes

PENALTIES = np.logspace(-2.5, 4, 14)
MAX_LEVERAGE = 0.999


@dataclass(frozen=True)
class RidgeFit:
    fitted: Floats  # from all rows
    held_out: Floats  # for each row, from the others
    dof: float  # the rows' worth of noise that the fit removes from the first target


class LeaveOneOut:
    """One factorisation of `features` serves every target and penalty. The intercept is not penalised."""

    def __init__(self, features: Floats) -> None:
        centred = features - features.mean(axis=0)
        axes, squares = principal_axes(centred, 1e-13)
        self._basis = centred @ (axes / np.sqrt(squares))
        self._shrinkage = squares / (squares + PENALTIES[:, None])
        self._leverage = np.minimum(self._shrinkage @ self._basis.T**2 + 1 / len(features), MAX_LEVERAGE)

    def fit(self, targets: Floats, *, undersmoothing: int = 0) -> RidgeFit:
        """Each column gets the penalty with the least held-out error, less `undersmoothing` steps."""
        means = targets.mean(axis=0)
        centred = targets - means
        scores = self._basis.T @ centred
        errors = [
            (((centred - self._basis @ (shrinkage[:, None] * scores)) / (1 - leverage[:, None])) ** 2).sum(
                axis=0
            )
            for shrinkage, leverage in zip(self._shrinkage, self._leverage, strict=True)
        ]
        chosen = np.maximum(np.argmin(errors, axis=0) - undersmoothing, 0)
        shrinkage = self._shrinkage[chosen].T
        residuals = centred - self._basis @ (shrinkage * scores)
        dof = 1 + float(((shrinkage[:, 0] * (2 - shrinkage[:, 0])) ** 2).sum())
        return RidgeFit(targets - residuals, targets - residuals / (1 - self._leverage[chosen].T), dof)
