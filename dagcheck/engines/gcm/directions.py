"""The directions in which a target bends, so that a kernel can ignore the others.

A kernel fit and its metric are improved in turn: the new metric is the average outer product of the fit's
gradients. This finds the few columns that matter among many, and sums of columns as well.
"""

import numpy as np

from dagcheck.data.dataset import Floats

ROUNDS = 4
LANDMARKS = 80
WIDTH = 0.8
PENALTY = 0.5


def learn_projection(points: Floats, target: Floats, rng: np.random.Generator) -> Floats:
    """A matrix that maps `points` (axes by rows) to a space of total variance 1."""
    centred = points - points.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T / len(target)
    # Lines are fitted elsewhere. Only what is left needs the kernel.
    lines = np.linalg.qr(np.vstack([np.ones_like(target), centred]).T)[0]
    chosen = rng.choice(len(target), min(LANDMARKS, len(target) // 3), replace=False)
    projection = _normalised(np.eye(len(points)), covariance)
    for _ in range(ROUNDS):
        mapped = projection @ centred
        squares = (mapped**2).sum(axis=0)
        kernel = np.exp(
            np.maximum(2 * mapped[:, chosen].T @ mapped - squares - squares[chosen, None], -40)
            / (2 * WIDTH**2)
        )
        curved = kernel - (kernel @ lines) @ lines.T
        gram = curved @ curved.T
        gram[np.diag_indices_from(gram)] += PENALTY
        pull = np.linalg.solve(gram, curved @ target)[:, None] * kernel
        gradients = projection.T @ (mapped[:, chosen] @ pull - mapped * pull.sum(axis=0))
        gradients -= gradients.mean(axis=1, keepdims=True)
        strength, axes = np.linalg.eigh(gradients @ gradients.T)
        if not strength[-1] > 0:
            break
        projection = _normalised((axes * (np.maximum(strength, 0) / strength[-1]) ** 0.5).T[::-1], covariance)
    return projection


def _normalised(projection: Floats, covariance: Floats) -> Floats:
    return projection / np.sqrt(max(np.trace(projection @ covariance @ projection.T), 1e-12))
