"""The directions in which a target bends, so that a kernel can ignore the others.

A kernel fit and its metric are improved in turn: the new metric is the average outer product of the fit's
gradients. This finds the few columns that matter among many, and sums of columns as well.
"""

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.regress.basis import evenly_spaced, gaussian_kernel, place_of
from dagcheck.regress.ridge import Ridge

ROUNDS = 5
LANDMARKS = 80
WIDTH = 0.8
PENALTY = 0.5


def learn_projection(points: Floats, target: Floats) -> Floats:
    """A matrix that maps `points` (axes by rows) to a space of total variance 1, the main direction first."""
    centred = points - points.mean(axis=1, keepdims=True, dtype=float)
    covariance = centred @ centred.T / len(target)
    # Lines are fitted elsewhere. Only what is left needs the kernel.
    lines = np.linalg.qr(np.vstack([np.ones_like(target), centred]).T)[0]
    chosen = evenly_spaced(np.argsort(place_of(points)), min(LANDMARKS, len(target) // 3))
    projection, tried = np.eye(len(points)), []
    for _ in range(ROUNDS):
        projection = projection / np.sqrt(max(np.trace(projection @ covariance @ projection.T), 1e-12))
        explained, gradients = _kernel_fit(projection @ centred, chosen, lines, target)
        tried.append((explained, projection))
        strength, axes = np.linalg.eigh(projection.T @ np.cov(gradients) @ projection)
        projection = (axes * np.sqrt(np.maximum(strength, 0))).T[::-1]
    # Later rounds can crush a direction that is weak but real, and then they fit worse.
    return max(tried[1:], key=lambda attempt: attempt[0])[1]


def _kernel_fit(mapped: Floats, chosen: np.ndarray, lines: Floats, target: Floats) -> tuple[float, Floats]:
    """The sum of squares that the kernel explains beyond the lines, and the fit's gradient at each row."""
    kernel = gaussian_kernel(mapped[:, chosen], mapped, WIDTH)
    curved = kernel - (kernel @ lines) @ lines.T
    moments = curved @ target
    coefficients = Ridge(curved @ curved.T, np.ones(len(chosen)), len(target)).solve(moments, PENALTY)
    gradients = (mapped[:, chosen] * coefficients) @ kernel - mapped * (coefficients @ kernel)
    return float(coefficients @ moments), gradients
