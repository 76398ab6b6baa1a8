"""Choosing a learner's parameters on rows that the test does not use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.sampling import SamplingDesign
from dagcheck.errors import UsageError
from dagcheck.regress.crossfit import cross_fit, fit_quality
from dagcheck.regress.learners import Learner, make_learner

Grid = Mapping[str, Sequence[Any]]

BOOSTING_GRID = {"max_depth": (2, 4, 6), "n_estimators": (40, 120), "min_child_weight": (1, 5)}
GRIDS: dict[str, Grid] = {
    "auto": BOOSTING_GRID,
    "xgboost": BOOSTING_GRID,
    "forest": {"min_samples_leaf": (1, 5, 20), "max_features": (0.5, 1.0)},
}
FOLDS = 3


def check_grid(learner: Learner, tune: bool | Grid) -> None:
    if tune is False:
        return
    if tune is True:
        if not (isinstance(learner, str) and learner in GRIDS):
            raise UsageError("This learner has no built-in search. Pass tune={'parameter': [values]}.")
        return
    if not isinstance(tune, Mapping):
        raise UsageError(f"tune must be True, False or {{'parameter': [values]}}, not {tune!r}.")
    from sklearn.model_selection import ParameterGrid

    try:
        first = ParameterGrid(dict(tune))[0]
    except (TypeError, ValueError) as error:
        raise UsageError(f"tune is no grid of parameters: {error}") from error
    with_parameters(learner, first)


def with_parameters(learner: Learner, parameters: Mapping[str, Any]) -> Learner:
    """A copy of the learner with these parameters."""
    if not parameters:
        return learner
    model = make_learner(learner, np.random.default_rng(0))
    if unknown := set(parameters) - set(model.get_params()):
        raise UsageError(f"tune names {', '.join(sorted(unknown))}, which {type(model).__name__} lacks.")
    return model.set_params(**parameters)


def grid_of(learner: Learner, tune: bool | Grid) -> Grid:
    return tune if isinstance(tune, Mapping) else GRIDS[str(learner)]


def search(
    learner: Learner, grid: Grid, features: Floats, targets: Floats, rng: np.random.Generator
) -> dict[str, Any]:
    """The parameters with the least cross-validated squared error, which for classes is the Brier score."""
    from sklearn.model_selection import ParameterGrid

    folds = SamplingDesign(len(features)).folds(FOLDS, rng)

    def quality(parameters: dict[str, Any]) -> float:
        model = with_parameters(learner, parameters)
        return fit_quality(targets, targets - cross_fit(model, features, targets, folds, rng).held_out)

    return dict(max(ParameterGrid(dict(grid)), key=quality))
