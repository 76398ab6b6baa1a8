"""The independent units of a sample, rows or clusters, and the variance of a weighted mean over them."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.stats.result import Untestable

BLOCK_CELLS = 1_000_000
MIN_RESIDUAL_DF = 2


class Units:
    """With `guarded`, variances are the jackknife's and come with degrees of freedom, for t and F tails.

    Weights and clusters are always guarded: the plain sandwich is far too small when a few units dominate.
    """

    def __init__(
        self,
        n: int,
        weights: Floats | None = None,
        clusters: Ints | None = None,
        guarded: bool = True,
        spent: float = 1.0,
    ) -> None:
        """`spent` is how many units' worth of noise an in-sample regression took out of the residuals."""
        self.n = n
        self.shares = np.full(n, 1 / n) if weights is None else weights / weights.sum()
        self.guarded = guarded or weights is not None or clusters is not None
        self._codes = None if clusters is None else np.unique(clusters, return_inverse=True)[1]
        self._unit_shares = self.shares if self._codes is None else np.bincount(self._codes, self.shares)
        self.count = len(self._unit_shares)
        if self.count - spent < MIN_RESIDUAL_DF - 1e-9:
            raise Untestable(f"too few {'rows' if clusters is None else 'clusters'} ({self.count})")
        if self._unit_shares.max() > 1 - 1e-9:
            raise Untestable("one row or cluster has all the weight")
        self.residual_df = self.count - spent if self.guarded else math.inf
        self._inflation = (self.count - 1) / (self.count - spent)
        # The variance of a mean of independent rows that each have variance 1.
        self.independent_variance = float(self.shares @ self.shares) * self._inflation

    def deviations(self, values: Callable[[Ints], Floats], mean: Floats) -> Iterator[Floats]:
        """Blocks with a row for each unit, whose cross-products add up to the covariance of `mean`.

        `values` gives the columns that `mean` averages, for some rows, so they are never held whole.
        """
        order = np.arange(self.n) if self._codes is None else np.argsort(self._codes, kind="stable")
        codes = order if self._codes is None else self._codes[order]
        scale = np.ones(self.count)
        if self.guarded:
            scale = math.sqrt(self._inflation * (1 - 1 / self.count)) / (1 - self._unit_shares)
        step = max(BLOCK_CELLS // len(mean), 1)
        unfinished: Floats | float = 0.0  # of a cluster that runs on into the next block
        for start in range(0, self.n, step):
            rows, units = order[start : start + step], codes[start : start + step]
            block = (values(rows) - mean) * (self.shares[rows] * scale[units])[:, None]
            if self._codes is not None:
                block = np.add.reduceat(block, np.flatnonzero(np.diff(units, prepend=-1)))
                block[0] += unfinished
                runs_on = start + step < self.n and codes[start + step] == units[-1]
                block, unfinished = (block[:-1], block[-1]) if runs_on else (block, 0.0)
            yield block

    def variance(self, column: Floats) -> float:
        """Of the mean of one column."""
        blocks = self.deviations(lambda rows: column[rows, None], np.array([self.shares @ column]))
        return float(sum((block**2).sum() for block in blocks))

    def moments(self, left: Floats, right: Floats) -> Floats:
        """The mean product of each column of `left` with each of `right`."""
        return (left * self.shares[:, None]).T @ right
