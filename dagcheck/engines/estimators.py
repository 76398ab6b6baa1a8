"""What the learner names stand for.

Trees approximate a slope by steps. Both sides of a statement would keep the same error, which looks like
dependence, so as regressions the tree learners start from a smooth fit and learn only what it leaves.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from dagcheck.data.dataset import Floats

Predictor = Callable[[Floats], Floats]

BOOSTING = {"eta": 0.2, "max_depth": 4, "min_child_weight": 5, "base_score": 0.0, "nthread": 1}
MAX_ROUNDS, PATIENCE = 300, 6
LEAST_PROGRESS = 0.002  # of the first error, within PATIENCE rounds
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
    from dagcheck.engines.ridge import Ridge

    start = Ridge(features, targets, rng, weights)
    if name == "ridge" or len(features) < MIN_TREE_ROWS:
        return start
    left = targets - start(features)
    # XGBoost ignores gains below a fixed size, so what is left gets a scale of 1.
    scale = float(left.std()) or 1.0
    if name == "forest":
        trees = _forest(features, left / scale, rng, weights)
    else:
        trees = _boosted(features, left / scale, rng, weights, WORTHWHILE if name == "auto" else 0.0)
    return lambda rows: start(rows) + scale * trees(rows).reshape(len(rows), -1)


def _least_squares(features: Floats, targets: Floats, weights: Floats) -> Predictor:
    centre, mean = (np.average(part, axis=0, weights=weights) for part in (features, targets))
    roots = np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq((features - centre) * roots, (targets - mean) * roots, rcond=1e-10)[0]
    return lambda rows: (rows - centre) @ slopes + mean


def _forest(features: Floats, targets: Floats, rng: np.random.Generator, weights: Floats) -> Predictor:
    forest = named_estimator("forest", classify=False).set_params(
        max_features=0.7, max_samples=min(len(features), FOREST_ROWS), random_state=int(rng.integers(2**31))
    )
    forest.fit(features, targets if targets.shape[1] > 1 else targets[:, 0], sample_weight=weights)
    return lambda rows: forest.predict(rows)


def _boosted(
    features: Floats, targets: Floats, rng: np.random.Generator, weights: Floats, worthwhile: float
) -> Predictor:
    """Count the rounds that help on held-out rows, then run that many on all rows."""
    import xgboost

    def matrix(rows: np.ndarray | slice) -> Any:
        return xgboost.DMatrix(features[rows], targets[rows], weight=weights[rows], nthread=1)

    held = rng.permutation(len(features)) < HELD_OUT * len(features)
    train, check = matrix(~held), matrix(held)
    trial = xgboost.Booster(BOOSTING, [train, check])
    errors = [float(weights[held] @ (targets[held] ** 2).sum(axis=1))]
    for step in range(MAX_ROUNDS):
        if step >= PATIENCE and min(errors) >= min(errors[:-PATIENCE]) - LEAST_PROGRESS * errors[0]:
            break
        trial.update(train, step)
        misses = targets[held] - trial.predict(check).reshape(-1, targets.shape[1])
        errors.append(float(weights[held] @ (misses**2).sum(axis=1)))
    if min(errors) >= (1 - worthwhile) * errors[0]:
        return lambda rows: np.zeros((len(rows), targets.shape[1]))
    booster = xgboost.train(BOOSTING, matrix(slice(None)), int(np.argmin(errors)))
    return lambda rows: booster.inplace_predict(rows)
