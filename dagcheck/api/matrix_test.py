"""The linear test from a covariance matrix, for readers who do not have the rows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import Names, as_names, fraction, whole_number
from dagcheck.errors import DataError, Untestable, UsageError
from dagcheck.stats.linalg import orthonormal
from dagcheck.stats.partial_correlation import canonical_test
from dagcheck.stats.result import CIResult

ROUNDING = 1e-8  # how far a correlation matrix may be from symmetric and positive semidefinite


def partial_correlation_test(
    covariance: ArrayLike, n: int, x: Names, y: Names, given: Names = (), *, tolerance: float = 0.0
) -> CIResult:
    """The `linear` test from a covariance or correlation matrix, as papers publish them.

    Parameters
    ----------
    covariance : array_like or DataFrame
        Both triangles of the matrix.
    n : int
        The rows that it was computed from.
    x, y, given : name or list of names
        Column names if the matrix is a data frame, and positions otherwise.
    tolerance : float
        If above 0, `pvalue_beyond` is against an effect of this size.

    Returns
    -------
    CIResult

    Examples
    --------
    >>> import dagcheck
    >>> correlations = [[1, 0.5, 0.5], [0.5, 1, 0.5], [0.5, 0.5, 1]]
    >>> round(dagcheck.partial_correlation_test(correlations, 90, 0, 1, given=2).effect, 3)
    0.333
    """
    whole_number("n", n)
    fraction("tolerance", tolerance, zero_allowed=True)
    parts = [as_names(part) for part in (x, y, given)]
    names = [name for part in parts for name in part]
    if not (parts[0] and parts[1]) or len(set(names)) < len(names):
        raise UsageError("x and y each need a name, and no name may be in two of x, y and given.")
    # Any matrix whose columns have these cross-products gives the same regressions as the data did.
    columns = _square_root(_submatrix(covariance, names))
    *sides, z = np.split(columns, np.cumsum([len(parts[0]), len(parts[1])]), axis=1)
    basis = orthonormal(z)
    try:
        bases = [orthonormal(side - basis @ (basis.T @ side)) for side in sides]
        for part, side, left in zip(parts, sides, bases, strict=False):
            if not left.size:
                constant = Untestable(f"{', '.join(part)} has no variance")
                raise Untestable.fixed(part, parts[2]) if side.any() else constant
        return canonical_test(bases[0].T @ bases[1], n, basis.shape[1], tolerance)
    except Untestable as untestable:
        return CIResult.skip(untestable, n)


def _submatrix(covariance: ArrayLike, names: Sequence[str]) -> Floats:
    try:
        matrix = np.asarray(covariance, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"The covariance matrix must hold numbers only: {error}") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise DataError(f"The covariance matrix must be square, not of shape {matrix.shape}.")
    labels = [str(label) for label in getattr(covariance, "columns", range(len(matrix)))]
    if unknown := [name for name in names if labels.count(name) != 1]:
        raise DataError(f"The covariance matrix needs exactly one column for each of {', '.join(unknown)}.")
    positions = [labels.index(name) for name in names]
    return matrix[np.ix_(positions, positions)]


def _square_root(covariance: Floats) -> Floats:
    if not np.isfinite(covariance).all() or (np.diag(covariance) < 0).any():
        raise DataError("The covariance matrix has missing or infinite values, or a negative variance.")
    spread = np.sqrt(np.diag(covariance))
    divisor = np.where(spread > 0, spread, 1.0)
    correlation = covariance / divisor / divisor[:, None]
    if np.abs(correlation - correlation.T).max() > ROUNDING:
        raise DataError("The covariance matrix is not symmetric. Fill in both triangles.")
    values, vectors = np.linalg.eigh(correlation)
    if values[0] < -ROUNDING:
        raise DataError("No data have this covariance matrix: it is not positive semidefinite.")
    return np.asarray((vectors * np.sqrt(values.clip(0))).T * (spread > 0))
