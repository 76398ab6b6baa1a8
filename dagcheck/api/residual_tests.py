"""The GCM and GHCM for users who have fitted their own regressions."""

import numpy as np
from numpy.typing import ArrayLike

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import fraction, one_of
from dagcheck.data.sampling import Jackknife, SamplingDesign
from dagcheck.errors import DataError, Untestable
from dagcheck.regress.curves import as_vectors
from dagcheck.stats.gcm import STATISTICS, Statistic, gcm, ghcm
from dagcheck.stats.result import CIResult


def gcm_test(
    rx: ArrayLike,
    ry: ArrayLike,
    *,
    statistic: Statistic = "quadratic",
    weights: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    tolerance: float = 0.0,
    guarded: bool = False,
    rng: int | np.random.Generator = 0,
) -> CIResult:
    """The generalised covariance measure, from the residuals of your own regressions.

    Parameters
    ----------
    rx, ry : array_like
        Vectors, or matrices with a row for each observation.
    statistic : {"quadratic", "max"}
        For matrices, whether to pool the products or take the largest.
    weights, cluster : array_like, optional
        A sampling weight, and a cluster's label, for each row.
    tolerance : float
        If above 0, `pvalue_beyond` is against an effect of this size.
    guarded : bool
        Whether to add the engines' protection for small samples. Weights and clusters imply it.
    rng : int or numpy.random.Generator
        For the tail of the maximum, which is simulated.

    Returns
    -------
    CIResult

    References
    ----------
    Shah and Peters (2020). The hardness of conditional independence testing and the generalised covariance
    measure. Annals of Statistics 48, 1514-1538.

    Examples
    --------
    >>> import dagcheck, numpy
    >>> rx, noise = numpy.random.default_rng(0).normal(size=(2, 500))
    >>> round(dagcheck.gcm_test(rx, 0.5 * rx + noise).effect, 1)
    0.5
    """
    one_of("statistic", statistic, STATISTICS)
    fraction("tolerance", tolerance, zero_allowed=True)
    x, y = _matrix("rx", rx), _matrix("ry", ry)
    try:
        return gcm(*_used(x, y, weights, cluster, guarded), tolerance, statistic, np.random.default_rng(rng))
    except Untestable as untestable:
        return CIResult.skip(untestable, len(x))


def ghcm_test(
    rx: ArrayLike,
    ry: ArrayLike,
    *,
    x_grid: ArrayLike | None = None,
    y_grid: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    tolerance: float = 0.0,
    guarded: bool = False,
) -> CIResult:
    """The generalised Hilbertian covariance measure, from residual curves.

    Parameters
    ----------
    rx, ry : array_like
        A curve in each row, or a vector.
    x_grid, y_grid : array_like, optional
        Where the curves were measured. A column then counts for the stretch that it covers, and NaN marks a
        point that a row lacks. Without a grid, every column counts equally.
    weights, cluster : array_like, optional
        A sampling weight, and a cluster's label, for each row.
    tolerance : float
        If above 0, `pvalue_beyond` is against an effect of this size.
    guarded : bool
        Whether to add the engines' protection for small samples. Weights and clusters imply it.

    Returns
    -------
    CIResult

    References
    ----------
    Lundborg, Shah and Peters (2022). Conditional independence testing in Hilbert spaces with applications to
    functional data analysis. Journal of the Royal Statistical Society B 84, 1821-1850.

    Examples
    --------
    >>> import dagcheck, numpy
    >>> curves = numpy.random.default_rng(0).normal(size=(200, 10)).cumsum(axis=1)
    >>> dagcheck.ghcm_test(curves, curves[:, 2], x_grid=range(10)).pvalue < 0.05
    True
    """
    fraction("tolerance", tolerance, zero_allowed=True)
    x, y = _curves("rx", rx, x_grid), _curves("ry", ry, y_grid)
    try:
        return ghcm(*_used(x, y, weights, cluster, guarded), tolerance)
    except Untestable as untestable:
        return CIResult.skip(untestable, len(x))


def _matrix(name: str, values: ArrayLike, *, gaps: bool = False) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers: {error}") from error
    if array.ndim not in (1, 2) or not array.size:
        raise DataError(f"{name} must be a vector or a matrix with some rows, not of shape {array.shape}.")
    matrix = array.reshape(len(array), -1)
    unusable = np.isinf(matrix).any(axis=1) | (np.all if gaps else np.any)(np.isnan(matrix), axis=1)
    if unusable.any():
        raise DataError(f"{name} has missing or infinite values, first at position {unusable.argmax()}.")
    return matrix


def _curves(name: str, values: ArrayLike, grid: ArrayLike | None) -> Floats:
    matrix = _matrix(name, values, gaps=grid is not None)
    if grid is None:
        return matrix
    points = _matrix(f"The grid of {name}", grid).ravel()
    if len(points) != matrix.shape[1] or (np.diff(points) <= 0).any():
        raise DataError(f"The grid of {name} needs {matrix.shape[1]} rising values, one for each column.")
    return as_vectors(matrix, points)


def _used(
    x: Floats, y: Floats, weights: ArrayLike | None, cluster: ArrayLike | None, guarded: bool
) -> tuple[Floats, Floats, Jackknife]:
    """Both residual matrices and their units, without the rows of weight zero."""
    import pandas as pd

    shares = None if weights is None else _matrix("weights", weights).ravel()
    codes = None if cluster is None else pd.factorize(np.asarray(cluster, dtype=object).ravel())[0]
    for name, values in (("ry", y), ("weights", shares), ("cluster", codes)):
        if values is not None and len(values) != len(x):
            raise DataError(f"rx has {len(x)} rows, but {name} has {len(values)}.")
    if codes is not None and (codes < 0).any():
        raise DataError("cluster has missing values.")
    if shares is not None:
        if (shares < 0).any() or not shares.any():
            raise DataError("weights must not be negative or all zero.")
        rows = shares > 0
        x, y, shares, codes = x[rows], y[rows], shares[rows], None if codes is None else codes[rows]
    return x, y, SamplingDesign(len(x), shares, codes).jackknife(guarded=guarded)
