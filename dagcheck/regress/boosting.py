"""Boosted trees on top of another fit, for as many rounds as help on held-out rows."""

from typing import Any

import numpy as np
import xgboost

from dagcheck.common.arrays import Floats, Mask
from dagcheck.regress.named import Predictor

BOOSTING = {"eta": 0.2, "max_depth": 4, "min_child_weight": 5, "base_score": 0.0, "nthread": 1}
MAX_ROUNDS, PATIENCE = 300, 6
LEAST_PROGRESS = 0.002  # of the first error, within PATIENCE rounds


class Boosting:
    """Trees on what `start` leaves. `errors` has the error on the `held` rows after 0, 1, ... rounds."""

    def __init__(
        self, start: Predictor, features: Floats, targets: Floats, weights: Floats, held: Mask
    ) -> None:
        self.start, self.features, self.weights = start, features, weights
        self.left = targets - start(features)
        # XGBoost ignores gains below a fixed size, so its targets get a scale of 1.
        self.scale = float(self.left.std()) or 1.0
        train, check = self._matrix(~held), self._matrix(held)
        trial = xgboost.Booster(BOOSTING, [train, check])
        self.errors = errors = [float(weights[held] @ (self.left[held] ** 2).sum(axis=1))]
        for step in range(MAX_ROUNDS):
            if step >= PATIENCE and min(errors) >= min(errors[:-PATIENCE]) - LEAST_PROGRESS * errors[0]:
                break
            trial.update(train, step)
            misses = self.left[held] - self.scale * trial.predict(check).reshape(-1, targets.shape[1])
            errors.append(float(weights[held] @ (misses**2).sum(axis=1)))

    def _matrix(self, rows: Mask | slice) -> Any:
        return xgboost.DMatrix(
            self.features[rows], self.left[rows] / self.scale, weight=self.weights[rows], nthread=1
        )

    def fitted(self) -> Predictor:
        """The best number of rounds, run on all rows."""
        if not (rounds := int(np.argmin(self.errors))):
            return self.start
        booster = xgboost.train(BOOSTING, self._matrix(slice(None)), rounds)
        return lambda rows: (
            self.start(rows) + self.scale * booster.inplace_predict(rows).reshape(len(rows), -1)
        )
