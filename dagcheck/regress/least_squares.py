"""Weighted least squares on one sample's conditioning set, at any number of levels."""

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.engines import eligibility
from dagcheck.engines.base import Sample
from dagcheck.engines.determinism import cell_codes
from dagcheck.regress.encoding import COLLINEAR, design_matrix, response
from dagcheck.regress.learners import fit_quality


class LeastSquares:
    """The nominal variable with the most levels needs no indicators: its group means are subtracted."""

    def __init__(self, sample: Sample) -> None:
        nominal = [variable for variable in sample.given if variable.kind == "nominal"]
        absorbed = max(nominal, key=eligibility.distinct_count, default=None)
        others = [variable for variable in sample.given if variable is not absorbed]
        eligibility.require_room(sample.n, sum(map(eligibility.width, [*others, *sample.x, *sample.y])))
        self.shares = np.ones(sample.n) if sample.weights is None else sample.weights.copy()
        self.shares /= self.shares.sum()
        self.roots = np.sqrt(self.shares)[:, None]
        self._groups = np.zeros(sample.n, dtype=int) if absorbed is None else _codes(absorbed.values)
        self._group_shares = np.bincount(self._groups, self.shares)
        design = self._centred(design_matrix(others, sample.n)) * self.roots
        vectors, lengths, _ = np.linalg.svd(design, full_matrices=False)
        self._basis = vectors[:, lengths**2 > COLLINEAR**1.5]
        self.rank = len(self._group_shares) + self._basis.shape[1]  # with the constant

    def _centred(self, columns: Floats) -> Floats:
        return columns - (self._sums(self._groups, columns) / self._group_shares[:, None])[self._groups]

    def _sums(self, codes: Ints, columns: Floats) -> Floats:
        sums = [np.bincount(codes, self.shares * column) for column in columns.T]
        return np.column_stack([np.empty((codes.max() + 1, 0)), *sums])

    def residuals(self, variable: Variable) -> tuple[Floats, float]:
        """The residuals of a variable's columns, and the share of their variance that is explained."""
        targets = response(variable)
        centred = self._centred(targets)
        left = centred - self._basis @ (self._basis.T @ (centred * self.roots)) / self.roots
        return left, fit_quality(targets, left, self.shares)

    def spent(self, clusters: Ints | None) -> float:
        """How many rows' or clusters' worth of noise the fit removes."""
        if clusters is None:
            return self.rank
        codes = _codes(clusters)
        shares = np.bincount(codes, self.shares)
        # Each cluster's leverage on its own mean, through the basis and through the group means.
        through_basis = (self._sums(codes, self._basis / self.roots) ** 2).sum(axis=1) / shares
        cells = cell_codes([codes, self._groups])
        overlap = np.bincount(cells, self.shares)[cells] * self.shares
        spent = through_basis.sum() + (overlap / shares[codes] / self._group_shares[self._groups]).sum()
        # If the fit takes every cluster's mean, what is left varies within clusters, and loses little.
        return float(spent) if spent < len(shares) - 0.5 else max(len(shares) * self.rank / len(codes), 1.0)


def _codes(values: Floats | Ints) -> Ints:
    return np.unique(values, return_inverse=True)[1]
