"""What the learner names stand for.

Trees approximate a slope by steps. Both sides of a statement would keep the same error, which looks like
dependence, so as regressions the tree learners start from a smooth fit and learn only what it leaves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats

Predictor = Callable[[Floats], Floats]

HELD_OUT = 0.2
MIN_TREE_ROWS = 40
# The trees of "auto" must remove this share of the error. Smaller gains are usually luck.
WORTHWHILE = 0.02
FOREST_ROWS = 10_000  # that each tree sees, at most


def named_estimator(name: str, classify: bool) -> Any:
    """The plain scikit-learn estimator of a name's family."""
    if name == "linear":
        from sklearn.linear_model import LinearRegression, LogisticRegression

        return LogisticRegression(max_iter=1000) if classify else LinearRegression()
    if name == "forest":
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        return (RandomForestClassifier if classify else RandomForestRegressor)(min_samples_leaf=5)
    from xgboost import XGBClassifier, XGBRegressor

    return (XGBClassifier if classify else XGBRegressor)(n_estimators=120, learning_rate=0.1, max_depth=3)


def fit_named(
    name: str, features: Floats, targets: Floats, rng: np.random.Generator, weights: Floats | None
) -> Predictor:
    """Regress the columns of `targets`. Besides the public names, "ridge" is "auto" without the trees."""
    weights = np.ones(len(features)) if weights is None else weights / weights.mean()
    if name == "linear":
        return _least_squares(features, targets, weights)
    from dagcheck.regress.smooth import Ridge

    start = Ridge(features, targets, rng, weights)
    if name == "ridge" or len(features) < MIN_TREE_ROWS:
        return start
    if name == "forest":
        return _forest(start, features, targets, rng, weights)
    from dagcheck.regress.boosting import Boosting

    held = rng.permutation(len(features)) < HELD_OUT * len(features)
    smooth = Boosting(start, features, targets, weights, held)
    if name == "auto" and min(smooth.errors) >= (1 - WORTHWHILE) * smooth.errors[0]:
        return start
    # A smooth fit ripples around a jump, and then trees do better from a plain line.
    plain = Boosting(_least_squares(features, targets, weights), features, targets, weights, held)
    return min(smooth, plain, key=lambda boosting: min(boosting.errors)).fitted()


def _least_squares(features: Floats, targets: Floats, weights: Floats) -> Predictor:
    centre, mean = (np.average(part, axis=0, weights=weights) for part in (features, targets))
    roots = np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq((features - centre) * roots, (targets - mean) * roots, rcond=1e-10)[0]
    return lambda rows: (rows - centre) @ slopes + mean


def _forest(
    start: Predictor, features: Floats, targets: Floats, rng: np.random.Generator, weights: Floats
) -> Predictor:
    forest = named_estimator("forest", classify=False).set_params(
        max_features=0.7, max_samples=min(len(features), FOREST_ROWS), random_state=int(rng.integers(2**31))
    )
    left = targets - start(features)
    forest.fit(features, left if left.shape[1] > 1 else left[:, 0], sample_weight=weights)
    return lambda rows: start(rows) + forest.predict(rows).reshape(len(rows), -1)
