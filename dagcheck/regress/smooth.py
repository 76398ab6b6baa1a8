"""The shared basis and ridge as a learner, which predicts rows that it was not fitted to."""

from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.dataset import Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.regress.ard import ARD
from dagcheck.regress.basis import FREE, Basis, Term, features_of
from dagcheck.regress.encoding import Encoding, encode
from dagcheck.regress.ridge import Ridge
from dagcheck.regress.row_blocks import BLOCK_ROWS, RowBlocks

# Columns arrive standardised, but for rare levels and a curve's minor components. Those enter only linearly.
MINOR_SPREAD = 0.2
LINEAR_SCALE = 5.0


def smooth_fit(features: Floats, targets: Floats, train: Mask, weights: Floats) -> Floats:
    """Predictions for all rows of `features`. `targets` and `weights` are those of the `train` rows."""
    n, all_weights = len(features), np.zeros(len(features))
    all_weights[train] = weights
    layout = RowBlocks(SamplingDesign(n, all_weights), train)
    shaped = features[train].std(axis=0) > MINOR_SPREAD
    constant, *terms = Basis([_encoded(column) for column in features.T[shaped]], layout).terms(fine=True)
    terms = [constant, *(replace(term, scale=LINEAR_SCALE) if term.scale == FREE else term for term in terms)]
    if not shaped.all():
        minor = features.T[~shaped]
        terms.append(Term(lambda rows: minor[:, rows], len(minor), LINEAR_SCALE, separate=True))
    mean = np.average(targets, axis=0, weights=weights)
    ard = ARD(layout, terms, (targets - mean).T * np.sqrt(layout.weights), pooled=True)
    ridge = Ridge(ard.gram, np.sqrt(ard.priors[0]), layout.design.effective_units)
    coefficients = ridge.fit(ard.moments, ard.squares).coefficients
    blocks = np.array_split(np.arange(n), -(-n // BLOCK_ROWS))
    return np.vstack([(coefficients @ features_of(terms, rows, len(rows))).T + mean for rows in blocks])


def _encoded(values: Floats) -> Encoding:
    two_valued = np.isin(values, [values.min(), values.max()]).all()
    return encode(Variable("", "binary" if two_valued else "continuous", values))
