"""The second stage's statistic, for one pair of residuals."""

import math
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.sampling import variance_inflation
from dagcheck.engines.gcm.products import Correlations, ProductSums, z_scores
from dagcheck.engines.gcm.refit import Refit


@dataclass(frozen=True)
class ConfirmedScore:
    """What a refit leaves of a positive covariance. The score and the covariance stop at zero."""

    score: float
    covariance: float
    correlation: float
    error: float  # of the correlation


def measure(refit: Refit, residuals: Floats, factor: Floats) -> ConfirmedScore:
    """`factor` multiplies each row's product: it is 1, or the modifier of an interaction."""
    layout = refit.conditioning.layout
    trusted = residuals * np.sqrt(refit.trust)
    jackknife, (zero, one) = refit.conditioning.jackknife, np.arange(2)[:, None]
    sums, correlations = ProductSums(jackknife, zero, one, one), Correlations(jackknife, zero, one)
    for block in layout.blocks:
        sums.add(block, trusted[:, block.span], np.tile(factor[block.span], (2, 1)))
        correlations.add(block, trusted[:, block.span], gaps=False)
    total = np.maximum(sums.totals - refit.neighbours.shared_error(trusted, factor), 0)

    inflation = float(variance_inflation(layout.n, refit.fitted_df))
    # Where the trusted rows have nearly no residual, this floor keeps leftover crumbs from counting.
    floor = ((layout.weights * refit.trust * factor) ** 2).sum() * (residuals**2).mean(axis=1).prod()
    score = z_scores(total, inflation * sums.variances, np.array([inflation * floor + 1e-200]), jackknife)
    correlation, error = correlations.estimates()
    return ConfirmedScore(
        score=float(score[0]),
        covariance=float(total[0] / (layout.weights @ refit.trust)),
        correlation=float(correlation[0]),
        error=float(error[0]) * math.sqrt(inflation),
    )
