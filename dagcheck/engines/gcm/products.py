"""Sums of products of residuals, and how far each is from zero. A pure function of the residuals."""

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.sampling import Jackknife
from dagcheck.regress.row_blocks import RowBlock
from dagcheck.stats.effects import t_widening

# Products are formed this many numbers at a time, to stay in the processor's cache.
CHUNK = 65_536


class ProductSums:
    """Accumulates `left * right * modifier` for each cell, where each of the three is a row's index."""

    def __init__(self, jackknife: Jackknife, left: Ints, right: Ints, modifier: Ints) -> None:
        self.jackknife, self.left, self.right, self.modifier = jackknife, left, right, modifier
        self.totals, self._by_share, self._squares = np.zeros((3, len(left)))
        self._shares = jackknife.scale * jackknife.design.unit_shares

    def add(self, block: RowBlock, residuals: Floats, modifiers: Floats) -> None:
        step = max(CHUNK // residuals.shape[1], 1)
        scale, shares = (
            part[block.units].astype(np.float32) for part in (self.jackknife.scale, self._shares)
        )
        ones = np.ones_like(shares)
        for modified in (False, True):
            cells = np.flatnonzero((self.modifier > 0) == modified)
            for start in range(0, len(cells), step):
                chunk = cells[start : start + step]
                products = residuals[self.left[chunk]]
                products *= residuals[self.right[chunk]]
                if modified:
                    products *= modifiers[self.modifier[chunk]]
                products = block.unit_totals(products)
                self.totals[chunk] += np.vecdot(products, ones)
                if self.jackknife.guarded:
                    products *= scale
                self._by_share[chunk] += np.vecdot(products, shares)
                self._squares[chunk] += np.vecdot(products, products)

    @property
    def variances(self) -> Floats:
        """Of each total: the jackknife's squared deviations, multiplied out so that one pass will do."""
        return (
            self._squares - 2 * self.totals * self._by_share + self.totals**2 * (self._shares @ self._shares)
        )


def z_scores(totals: Floats, variances: Floats, floor: Floats, jackknife: Jackknife) -> Floats:
    """Standard normal scores. The floor, the variance under full independence, guards rare events."""
    bound = np.abs(totals) / np.sqrt(floor)
    size = np.abs(totals) / np.sqrt(np.maximum(variances, 1e-12 * floor))
    if jackknife.guarded:
        size = -special.ndtri(special.stdtr(jackknife.residual_df, -size))
    return np.sign(totals) * np.minimum(size, bound)


def sharpened(totals: Floats, variances: Floats, floor: Floats, df: Floats) -> Floats:
    """The scores of plain products on independent rows, on the scale of the likelihood ratio.

    A correlation r makes its own products vary 1 + r^2 times more, and its score cannot pass the root of
    `df`. With few rows both cost power. Undoing them gives the linear test's score when the data are normal.
    """
    squares = totals**2 / np.maximum(variances, floor) / df
    squares = np.minimum(totals**2 / floor / df, squares * (1 + squares))
    return np.sign(totals) * np.sqrt(-df * np.log1p(-squares.clip(max=0.99)))


class Correlations:
    """Accumulates correlations of residuals, with standard errors that assume no distribution."""

    def __init__(self, jackknife: Jackknife, left: Ints, right: Ints) -> None:
        self.jackknife, self.left, self.right = jackknife, left, right
        self._totals = np.zeros((len(left), 3))
        self._squares = np.zeros((len(left), 3, 3))

    def add(self, block: RowBlock, residuals: Floats, gaps: bool) -> None:
        step = max(CHUNK // (2 * residuals.shape[1]), 1)
        for start in range(0, len(self.left), step):
            chunk = slice(start, start + step)
            x, y = residuals[self.left[chunk]], residuals[self.right[chunk]]
            terms = np.empty((len(x), 3, x.shape[1]), dtype=x.dtype)
            for at, (a, b) in enumerate([(x, y), (x, x), (y, y)]):
                np.multiply(a, b, out=terms[:, at])
            if gaps:
                terms[:, 1:] *= terms[:, :1] != 0
            terms = block.unit_totals(terms)
            self._totals[chunk] += np.vecdot(terms, np.ones_like(terms[0, 0]))
            if self.jackknife.guarded:
                terms *= self.jackknife.scale[block.units].astype(terms.dtype)
            self._squares[chunk] += np.vecdot(terms[:, :, None], terms[:, None])

    def estimates(self) -> tuple[Floats, Floats]:
        xy, xx, yy = self._totals.T
        xx, yy = np.maximum(xx, 1e-30), np.maximum(yy, 1e-30)
        correlation = np.clip(xy / np.sqrt(xx * yy), -1, 1)
        influence = np.column_stack([1 / np.sqrt(xx * yy), -correlation / (2 * xx), -correlation / (2 * yy)])
        variance = np.einsum("pi,pij,pj->p", influence, self._squares, influence)
        return correlation, np.sqrt(np.maximum(variance, 0)) * t_widening(self.jackknife.residual_df)
