"""Ridge regression of many targets on one basis, from one factorisation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.regress.basis import Term
from dagcheck.regress.row_blocks import Block, Layout

PENALTIES = np.logspace(-2, 4.5, 14)
# Shrinkage errs the same way on both sides of a statement and so looks like dependence. Noise does not.
UNDERSMOOTHING = 2
# Sums of squares in single precision cannot resolve a smaller share.
RESOLUTION = 1e-6


class Design:
    """A basis on a layout. Features are made block by block, so memory does not grow with the rows."""

    def __init__(self, layout: Layout, terms: Sequence[Term], dtype: type = np.float32) -> None:
        self.layout, self.terms, self.dtype = layout, terms, dtype
        self.scales = np.repeat([term.scale for term in terms], [term.size for term in terms])
        self._latest: tuple[Block, Floats] | None = None

    def plain_features(self, block: Block) -> Floats:
        features: Floats = np.empty((len(self.scales), len(block.weights)), dtype=self.dtype)
        start = 0
        for term in self.terms:
            features[start : start + term.size] = term.make(block.rows)
            start += term.size
        return features

    def features(self, block: Block) -> Floats:
        if self._latest is None or self._latest[0] is not block:
            self._latest = block, block.prepare(self.plain_features(block))
        return self._latest[1]


@dataclass(frozen=True)
class Fit:
    coefficients: Floats  # targets by features
    dof: Floats  # for each target, the rows' worth of noise that the fit has removed
    rss: Floats
    error: Floats  # for each target, the estimated sum of squared prediction errors


class Smoother:
    """Chooses each target's penalty by generalised cross-validation, from cross-products alone."""

    def __init__(self, gram: Floats, scales: Floats, rows: int) -> None:
        self.rows = rows
        eigenvalues, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
        # Directions that are rounding noise, such as the difference of two equal columns, are dropped.
        self.rotation = scales[:, None] * vectors
        size = (self.rotation**2 * np.diag(gram)[:, None]).sum(axis=0)
        keep = eigenvalues > RESOLUTION * size + 1e-12
        self.eigenvalues, self.rotation = eigenvalues[keep], self.rotation[:, keep]

    @cached_property
    def _shrinkage(self) -> Floats:
        return self.eigenvalues / (self.eigenvalues + PENALTIES[:, None])

    def fit(self, moments: Floats, squares: Floats, starts: Ints) -> Fit:
        """`moments` is targets by features. The targets from each of `starts` to the next share a penalty."""
        scores = moments @ self.rotation
        removed = self._shrinkage * (2 - self._shrinkage)
        rss = squares[:, None] - (scores**2 / self.eigenvalues) @ removed.T
        rss = np.maximum(rss, RESOLUTION * squares[:, None])
        used = self._shrinkage.sum(axis=1) / self.rows
        # Cross-validation is erratic once a fit nearly interpolates.
        error = rss / np.maximum(1 - 1.2 * used, 1e-6) ** 2
        best = np.add.reduceat(error, starts).argmin(axis=1).repeat(np.diff(starts, append=len(squares)))
        affordable = min(int((self._shrinkage.sum(axis=1) > self.rows / 4).sum()), len(PENALTIES) - 1)
        chosen = np.maximum(best - UNDERSMOOTHING, np.minimum(best, affordable))
        coefficients = (scores / (self.eigenvalues + PENALTIES[chosen, None])) @ self.rotation.T
        targets = np.arange(len(best))
        return Fit(coefficients, (removed**2).sum(axis=1)[chosen], rss[targets, chosen], error[targets, best])
