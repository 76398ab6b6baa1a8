"""Two guards against fitting error that no refit removed, both from rows with like conditioning values."""

import numpy as np
from scipy.spatial import KDTree

from dagcheck.common.arrays import Floats, Ints

NEIGHBOURS = 8
CLOSEST = 2
# A row counts for half where the sharp terms moved the fit this much, in squared residual units at 800 rows.
HALF_TRUST = 0.05
# However rough the surface, this share of the rows keeps at least half its weight.
TRUSTED_SHARE = 0.4
# Neighbours share only part of a row's fitting error, so what they show is scaled up by this much.
EXTRAPOLATION = 3.0
# What neighbours show is ignored up to the first of these scores, and counted in full from the second.
EVIDENT = (2.0, 3.5)


class Neighbours:
    def __init__(self, place: Floats, clusters: Ints | None, rng: np.random.Generator) -> None:
        self.clusters = clusters
        # A little jitter keeps the search fast where many rows are at one place.
        points = place.T + 1e-4 * rng.normal(size=place.T.shape)
        # Each row comes first in its own list.
        self.nearest = KDTree(points).query(points, min(NEIGHBOURS + 1, len(points)), eps=1.0)[1]

    def trust(self, moved: Floats) -> Floats:
        """Weights that follow where a row is, and hardly its own values, leave a true statement true."""
        nearby = moved[self.nearest].mean(axis=1)
        half = max(HALF_TRUST * (800 / len(moved)) ** 0.25, float(np.quantile(nearby, TRUSTED_SHARE)))
        return 1 / (1 + (nearby / half) ** 2)

    def shared_error(self, residuals: Floats, factor: Floats) -> float:
        """How much of the sum of products is fitting error.

        Real dependence ties a row's X to its own Y. Fitting error also ties it to its neighbour's Y.
        """
        closest = self.nearest[:, 1 : CLOSEST + 1]
        x, y = residuals
        crossed = (x[:, None] * y[closest] + y[:, None] * x[closest]) / 2
        if self.clusters is not None:
            crossed *= self.clusters[closest] != self.clusters[:, None]
        products = crossed.mean(axis=1) * factor
        # Mutual neighbours appear twice, which doubles the variance.
        score = products.sum() / (np.sqrt(2 * products @ products) + 1e-300)
        return EXTRAPOLATION * float(products.sum() * np.interp(score, EVIDENT, [0, 1]))
