"""Cross-fitted XGBoost, for surfaces with many edges."""

import numpy as np
import xgboost

from dagcheck.common.arrays import Floats
from dagcheck.data.sampling import SamplingDesign
from dagcheck.regress.row_blocks import Layout

FOLDS = 4
ROUNDS = 16
SETTINGS = {"max_depth": 4, "eta": 0.3, "min_child_weight": 2, "nthread": 1, "verbosity": 0}


def cross_fit_trees(layout: Layout, features: Floats, targets: Floats, rng: np.random.Generator) -> Floats:
    """Out-of-fold predictions. The native interface bins a fold's features once for both targets."""
    folds = SamplingDesign(layout.n, None, layout.clusters).folds(FOLDS, rng)
    table = np.ascontiguousarray(features.T, dtype=np.float32)
    fitted = np.empty_like(targets)
    for fold in np.unique(folds):
        train = folds != fold
        data = xgboost.DMatrix(table[train], weight=layout.weights[train], nthread=1)
        for side, target in enumerate(targets):
            data.set_label(target[train])
            fitted[side, ~train] = xgboost.train(SETTINGS, data, ROUNDS).inplace_predict(table[~train])
    return fitted
