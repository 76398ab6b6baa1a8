"""What the learner names stand for.

Trees approximate a slope by steps. Both sides of a statement would keep the same error, which looks like
dependence, so as regressions the tree learners start from a smooth fit and learn only what it leaves.
"""

from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.regress.boosting import StoppedBoosting, boosted_trees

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
    return boosted_trees(classify=classify)


def fit_named(
    name: str,
    features: Floats,
    targets: Floats,
    train: Mask,
    rng: np.random.Generator,
    weights: Floats | None,
) -> Floats:
    """Predictions for all rows. Besides the public names, "ridge" is "auto" without the trees."""
    n = len(targets)
    weights = np.ones(n) if weights is None else weights / weights.mean()
    if name == "linear":
        return _least_squares(features, targets, train, weights)
    from dagcheck.regress.smooth import smooth_fit  # it loads scipy.linalg, which a passing check is spared

    start = smooth_fit(features, targets, train, weights)
    if name == "ridge" or n < MIN_TREE_ROWS:
        return start
    if name == "forest":
        forest = named_estimator(name, classify=False).set_params(
            max_features=0.7, max_samples=min(n, FOREST_ROWS), random_state=int(rng.integers(2**31))
        )
        left = targets - start[train]
        forest.fit(features[train], left if left.shape[1] > 1 else left[:, 0], sample_weight=weights)
        return np.asarray(start + forest.predict(features).reshape(start.shape))
    held = rng.permutation(n) < HELD_OUT * n
    smooth = StoppedBoosting(start, features, targets, train, weights, held)
    if name == "auto" and min(smooth.errors) >= (1 - WORTHWHILE) * smooth.errors[0]:
        return start
    # A smooth fit ripples around a jump, and then trees do better from a plain line.
    line = _least_squares(features, targets, train, weights)
    plain = StoppedBoosting(line, features, targets, train, weights, held)
    return min(smooth, plain, key=lambda boosting: min(boosting.errors)).predictions()


def _least_squares(features: Floats, targets: Floats, train: Mask, weights: Floats) -> Floats:
    centre, mean = (np.average(part, axis=0, weights=weights) for part in (features[train], targets))
    roots = np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq((features[train] - centre) * roots, (targets - mean) * roots, rcond=1e-10)[0]
    return np.asarray((features - centre) @ slopes + mean)
