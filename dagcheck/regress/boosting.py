"""Boosted trees. XGBoost is slow to import, so it loads only when trees are grown."""

from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats, Mask

# Few and shallow, since every use here has a smooth fit beside the trees.
TREES = {"max_depth": 4, "learning_rate": 0.25, "min_child_weight": 4}
ROUNDS = 40
MAX_ROUNDS, PATIENCE = 300, 6
LEAST_PROGRESS = 0.002  # of the first error, within PATIENCE rounds
_NATIVE = TREES | {"base_score": 0.0, "nthread": 1}


def boosted_trees(*, classify: bool = False) -> Any:
    """As a scikit-learn estimator."""
    from xgboost import XGBClassifier, XGBRegressor

    return (XGBClassifier if classify else XGBRegressor)(n_estimators=ROUNDS, **TREES)


class StoppedBoosting:
    """Trees on what the fit `start` leaves of `targets`, for as many rounds as help on the `held` rows.

    `features` and `start` have all rows, and the rest only the `train` rows. `errors` has the held-out error
    after 0, 1, ... rounds.
    """

    def __init__(
        self, start: Floats, features: Floats, targets: Floats, train: Mask, weights: Floats, held: Mask
    ) -> None:
        import xgboost

        self._start, self._features, left = start, features, targets - start[train]
        # XGBoost ignores gains below a fixed size, so its targets get a scale of 1.
        self._scale = float(left.std()) or 1.0
        self._all, learn, check = (
            xgboost.DMatrix(features[train][rows], left[rows] / self._scale, weight=weights[rows], nthread=1)
            for rows in (np.ones_like(held), ~held, held)
        )
        trial = xgboost.Booster(_NATIVE, [learn, check])
        self.errors = errors = [float(weights[held] @ (left[held] ** 2).sum(axis=1))]
        for step in range(MAX_ROUNDS):
            if step >= PATIENCE and min(errors) >= min(errors[:-PATIENCE]) - LEAST_PROGRESS * errors[0]:
                break
            trial.update(learn, step)
            misses = left[held] - self._scale * trial.predict(check).reshape(-1, targets.shape[1])
            errors.append(float(weights[held] @ (misses**2).sum(axis=1)))

    def predictions(self) -> Floats:
        """For all rows, from the best number of rounds run on all the training rows."""
        import xgboost

        if not (rounds := int(np.argmin(self.errors))):
            return self._start
        trees = xgboost.train(_NATIVE, self._all, rounds).inplace_predict(self._features)
        return np.asarray(self._start + self._scale * trees.reshape(self._start.shape))
