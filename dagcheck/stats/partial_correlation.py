"""Tests of partial correlations under the normal linear model, from correlations or a covariance matrix."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import as_names, fraction, whole_number
from dagcheck.engines.eligibility import fixed_error
from dagcheck.errors import DataError, Untestable, UsageError
from dagcheck.regress.encoding import COLLINEAR, principal_axes
from dagcheck.stats.effects import effect_interval, pvalue_beyond
from dagcheck.stats.estimate import Estimate, evidence
from dagcheck.stats.result import CIResult
from dagcheck.stats.tails import f_log_tail

NEARLY_ONE = 1 - 1e-15
ROUNDING = 1e-8  # how far a correlation matrix may be from symmetric and positive semidefinite


def fisher_z(correlation: float, n: int, adjusted: int, tolerance: float) -> CIResult:
    """Fisher's z test of a correlation that was adjusted for `adjusted` columns."""
    if n - adjusted <= 3:
        raise Untestable(f"only {n} complete rows; this test needs {adjusted + 4}")
    error = (n - adjusted - 3) ** -0.5
    z = math.atanh(max(-NEARLY_ONE, min(correlation, NEARLY_ONE)))
    log_pvalue = math.log(2) + float(special.log_ndtr(-abs(z) / error))
    return CIResult(
        math.exp(log_pvalue),
        z / error,
        n,
        effect=correlation,
        effect_interval=effect_interval(correlation, error * (1 - correlation**2)),
        shape="trend",
        df=1,
        standard_error=error,
        pvalue_beyond=pvalue_beyond(z, error, math.atanh(tolerance)) if tolerance > 0 else None,
        log_pvalue=log_pvalue,
    )


def canonical_test(cross: Floats, n: int, adjusted: int, tolerance: float) -> CIResult:
    """Test the correlations between two whitened sets of columns, by Rao's F for Wilks' lambda."""
    if cross.size == 1:
        return fisher_z(float(cross.clip(-1, 1).item()), n, adjusted, tolerance)
    p, q = cross.shape
    spare = n - 1 - adjusted
    if spare <= p + q:
        raise Untestable(f"only {n} complete rows; this test needs {adjusted + p + q + 2}")
    squares = np.linalg.svd(cross, compute_uv=False).clip(max=NEARLY_ONE) ** 2
    power = math.sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if min(p, q) > 1 else 1.0
    residual_df = power * (spare - (p + q + 1) / 2) - p * q / 2 + 1
    statistic = math.expm1(-np.log1p(-squares).sum() / power) * residual_df / (p * q)
    null_error, share = (spare * min(p, q)) ** -0.5, float(squares.mean())
    # Noise in the other directions, which is what the effect's bias comes from, shrinks as the fit grows.
    estimate = Estimate(math.sqrt(share), null_error * math.sqrt(1 - share), null_error, p * q)
    return evidence(f_log_tail(statistic, p * q, residual_df), statistic, n, estimate, tolerance)


def partial_correlation_test(
    covariance: Any, n: int, x: Any, y: Any, given: Any = (), *, tolerance: float = 0.0
) -> CIResult:
    """The `linear` test from a covariance or correlation matrix of `n` rows, as papers publish them.

    `x`, `y` and `given` are column names if the matrix is a data frame, and positions otherwise.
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
                raise fixed_error(part, parts[2]) if side.any() else constant
        return canonical_test(bases[0].T @ bases[1], n, basis.shape[1], tolerance)
    except Untestable as untestable:
        return CIResult.skip(untestable, n)


def orthonormal(columns: Floats) -> Floats:
    """A basis for columns that had lengths near 1 before any adjustment. One column keeps its sign."""
    axes, squares = principal_axes(columns, COLLINEAR)
    kept = squares > COLLINEAR
    return (columns @ (np.abs(axes) if len(axes) == 1 else axes))[:, kept] / np.sqrt(squares[kept])


def _submatrix(covariance: Any, names: Sequence[str]) -> Floats:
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
