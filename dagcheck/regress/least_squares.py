"""Weighted least squares on a conditioning set, at any number of levels."""

from collections.abc import Sequence

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.regress.encoding import design_matrix, require_room, response
from dagcheck.stats.linalg import COLLINEAR
from dagcheck.stats.transforms import cell_codes, group_sums


class LeastSquares:
    """The nominal variable with the most levels needs no indicators: its group means are subtracted."""

    def __init__(self, given: Sequence[Variable], design: SamplingDesign) -> None:
        absorbed = max((v for v in given if v.kind == "nominal"), key=lambda v: v.n_distinct, default=None)
        others = [variable for variable in given if variable is not absorbed]
        require_room(design.n, others)
        self._design, self.shares = design, design.shares
        self.roots = np.sqrt(self.shares)[:, None]
        self._groups = np.zeros(design.n, dtype=int) if absorbed is None else cell_codes([absorbed.values])
        self._group_shares = np.bincount(self._groups, self.shares)
        centred = self._centred(design_matrix(others, design.n)) * self.roots
        vectors, lengths, _ = np.linalg.svd(centred, full_matrices=False)
        self._basis = vectors[:, lengths**2 > COLLINEAR**1.5]
        self.rank = len(self._group_shares) + self._basis.shape[1]  # with the constant

    def _centred(self, columns: Floats) -> Floats:
        return columns - (self._sums(self._groups, columns) / self._group_shares[:, None])[self._groups]

    def _sums(self, codes: Ints, columns: Floats) -> Floats:
        return group_sums(self.shares[:, None] * columns, codes)

    def residuals(self, variable: Variable) -> Floats:
        """Of a variable's standardised columns, times the root of each row's share of the weight."""
        centred = self._centred(response(variable)) * self.roots
        return np.asarray(centred - self._basis @ (self._basis.T @ centred))

    @property
    def fitted_df(self) -> float:
        """How many rows' or clusters' worth of noise the fit removes."""
        if self._design.clusters is None:
            return self.rank
        codes, shares = self._design.units, self._design.unit_shares
        # Each cluster's leverage on its own mean, through the basis and through the group means.
        through_basis = (self._sums(codes, self._basis / self.roots) ** 2).sum(axis=1) / shares
        cells = cell_codes([codes, self._groups])
        overlap = np.bincount(cells, self.shares)[cells] * self.shares
        df = through_basis.sum() + (overlap / shares[codes] / self._group_shares[self._groups]).sum()
        # If the fit takes every cluster's mean, what is left varies within clusters, and loses little.
        return float(df) if df < len(shares) - 0.5 else max(len(shares) * self.rank / len(codes), 1.0)
