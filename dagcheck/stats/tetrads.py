"""The joint test of a group of tetrads.

Two variables have covariances of rank 1 with some others exactly when one combination of the two is
uncorrelated with them all: when the second canonical correlation is zero. That is Anderson and Rubin's
test, and with a robust variance Kleibergen and Paap's (2006). With k others it has k - 1 degrees of
freedom, none of them redundant.
"""

from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.sampling import Jackknife
from dagcheck.errors import Untestable
from dagcheck.stats.gcm import gcm, whitened
from dagcheck.stats.partial_correlation import canonical_test
from dagcheck.stats.result import CIResult


def leftovers(pair: Floats, others: Floats, units: Jackknife) -> tuple[Floats, Floats]:
    """What the first canonical variates leave of the pair, as one column, and of each of the others."""
    pair, others = (each - units.shares @ each for each in (pair, others))
    x, z = whitened(pair, units), whitened(others, units)
    if min(x.shape[1], z.shape[1]) < 2:
        raise Untestable("a variable of these tetrads is constant, or repeats another")
    left, _, right = np.linalg.svd(units.moments(x, z), full_matrices=False)
    first = z @ right[:1].T
    return x @ left[:, 1:], others - first @ units.moments(first, others)


def tetrad_test(
    rx: Floats, ry: Floats, units: Jackknife, tolerance: float, rng: np.random.Generator | None
) -> CIResult:
    """From the `leftovers`. Without a generator it is the classical test, which needs only covariances."""
    if rng is None:
        result = canonical_test(units.moments(rx, whitened(ry, units)), units.n, 1, tolerance)
    else:
        result = gcm(rx, ry, units, tolerance, "quadratic", rng)
    if (result.effect or 0) < 0 and result.effect_interval:  # the sign is that of an arbitrary axis
        low, high = result.effect_interval
        result = replace(result, effect=-(result.effect or 0), effect_interval=(-high, -low))
    return replace(result, shape=None)
