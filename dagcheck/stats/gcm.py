"""Covariance measures as pure functions of residual matrices.

If X and Y are independent given Z, the products of their residuals have mean zero. The GCM (Shah and Peters
2020) divides the mean products by their standard errors. The GHCM (Lundborg, Shah and Peters 2022) adds up
their squares as they are, which still works when the residuals are whole curves.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.sampling import Jackknife
from dagcheck.errors import Untestable
from dagcheck.stats.effects import chi_square_log_tail
from dagcheck.stats.estimate import Estimate, evidence
from dagcheck.stats.linalg import COLLINEAR, orthonormal, principal_axes
from dagcheck.stats.result import CIResult
from dagcheck.stats.tails import (
    f_log_tail,
    max_normal_log_tail,
    normal_equivalent,
    weighted_chi_square_log_tail,
)

Statistic = Literal["quadratic", "max"]
STATISTICS = ("quadratic", "max")
MAX_PRODUCTS = 500  # the widest covariance matrix that is formed
MAX_CELLS = 10_000_000  # of a units-by-products matrix, which is held only when the units are few
UNITS_PER_PRODUCT = 4  # with fewer, a guarded quadratic statistic has less power than the maximum


@dataclass(frozen=True)
class _Products:
    """Products of the columns `left` of `rx` with the columns `right` of `ry`, in pairs."""

    rx: Floats
    ry: Floats
    left: Ints
    right: Ints
    units: Jackknife
    mean: Floats

    @classmethod
    def of(cls, rx: Floats, ry: Floats, units: Jackknife, kept: Ints | slice = slice(None)) -> "_Products":
        mean = units.moments(rx, ry)
        left, right = np.divmod(np.arange(mean.size)[kept], ry.shape[1])
        return cls(rx, ry, left, right, units, mean[left, right])

    def deviations(self) -> Iterator[Floats]:
        return self.units.deviations(
            lambda rows: self.rx[rows][:, self.left] * self.ry[rows][:, self.right], self.mean
        )

    def covariance(self) -> Floats:
        return np.asarray(sum(block.T @ block for block in self.deviations()))

    def variances(self) -> Floats:
        return np.asarray(sum((block**2).sum(axis=0) for block in self.deviations()))


def _axes(residuals: Floats, units: Jackknife) -> tuple[Floats, Floats]:
    """Uncorrelated columns that span the residuals, and their variances."""
    axes, variances = principal_axes(residuals * np.sqrt(units.shares)[:, None], COLLINEAR)
    if not len(variances):
        raise Untestable("the residuals are all zero")
    return residuals @ axes, variances


def _unit_columns(residuals: Floats, units: Jackknife) -> Floats:
    """The columns that are not zero, each with mean square 1."""
    peaks = np.abs(residuals).max(axis=0)
    if not peaks.any():
        raise Untestable("the residuals are all zero")
    scaled = residuals[:, peaks > 0] / peaks[peaks > 0]
    return scaled / np.sqrt(units.shares @ scaled**2)


def whitened(residuals: Floats, units: Jackknife) -> Floats:
    """Uncorrelated columns with mean square 1. A single column keeps its sign."""
    roots = np.sqrt(units.shares)[:, None]
    return orthonormal(_unit_columns(residuals, units) * roots) / roots


def _floor(units: Jackknife) -> float:
    """The least variance of a mean product: that of independent residuals with mean square 1.

    When two rare categories never meet, the sample sees only the small products and misses their variance.
    """
    return units.independent_variance if units.guarded else COLLINEAR * units.independent_variance


def correlation_estimate(x: Floats, y: Floats, units: Jackknife) -> Estimate:
    """The correlation of two whitened matrices' rows, as the mean inner product. Errors are robust."""
    products = (x * y).sum(axis=1)
    value = float(np.clip(units.shares @ products, -1, 1))
    influence = products - value * (x**2 + y**2).sum(axis=1) / 2
    error = math.sqrt(max(units.variance(influence), _floor(units) * (1 - value**2) ** 2 / x.shape[1]))
    null_error = math.sqrt(max(units.variance(products), _floor(units) / x.shape[1]))
    return Estimate(value, error, null_error, signed=True, residual_df=units.residual_df)


def gcm(
    rx: Floats, ry: Floats, units: Jackknife, tolerance: float, statistic: Statistic, rng: np.random.Generator
) -> CIResult:
    """The generalised covariance measure. Products too many for the quadratic statistic get the maximum."""
    products = _Products.of(whitened(rx, units), whitened(ry, units), units)
    df = len(products.mean)
    room = units.residual_df / UNITS_PER_PRODUCT if units.guarded else units.n_units - 2
    if df == 1 or (statistic == "quadratic" and df <= min(room, MAX_PRODUCTS)):
        value, log_pvalue, variances = _quadratic(products)
        if statistic == "max":
            value = math.sqrt(value)
    else:
        statistic, variances = "max", products.variances().clip(_floor(units))
        columns = _Products.of(_unit_columns(rx, units), _unit_columns(ry, units), units)
        value, log_pvalue = _maximum(columns, rng)
    if df == 1:
        estimate = correlation_estimate(products.rx, products.ry, units)
    else:
        # The root mean square of the canonical correlations, which is Cramer's V for two categories.
        rank = min(products.rx.shape[1], products.ry.shape[1])
        length, error = math.sqrt(products.mean @ products.mean / rank), math.sqrt(variances.mean() / rank)
        estimate = Estimate(length, error, error, df, residual_df=units.residual_df)
    return evidence(log_pvalue, value, units.n, estimate, tolerance, details={"statistic": statistic})


def _quadratic(products: _Products) -> tuple[float, float, Floats]:
    units, df = products.units, len(products.mean)
    variances, directions = np.linalg.eigh(products.covariance())
    variances = variances.clip(_floor(units))
    value = float(((products.mean @ directions) ** 2 / variances).sum())
    if not units.guarded:
        return value, chi_square_log_tail(value, df), variances
    spare = units.residual_df + 1 - df  # Hotelling's T squared
    return value, f_log_tail(value * spare / (df * units.residual_df), df, spare), variances


def _maximum(products: _Products, rng: np.random.Generator) -> tuple[float, float]:
    units, count = products.units, len(products.mean)
    variances, correlation = products.variances(), None
    largest = float(np.max(np.abs(products.mean) / np.sqrt(variances.clip(_floor(units)))))
    # A correlation matrix from few units has too low a rank, which would understate the maximum.
    if count <= min(MAX_PRODUCTS, units.n_units) and variances.all():
        correlation = products.covariance() / np.sqrt(np.outer(variances, variances))
    score = normal_equivalent(largest, units.residual_df)
    return largest, max_normal_log_tail(score, count, correlation, rng)


def ghcm(rx: Floats, ry: Floats, units: Jackknife, tolerance: float) -> CIResult:
    """The generalised Hilbertian covariance measure. A row's plain inner product must be the curve's own.

    When there are too many products to hold, statistic and null both use those of the leading principal axes.
    """
    rx, ry = rx - units.shares @ rx, ry - units.shares @ ry
    x_scale, y_scale = (float(np.abs(r).max()) or 1.0 for r in (rx, ry))
    (x, x_variances), (y, y_variances) = _axes(rx / x_scale, units), _axes(ry / y_scale, units)
    sizes = np.outer(x_variances, y_variances).ravel()
    few = units.n_units <= MAX_PRODUCTS
    kept = np.argsort(-sizes, kind="stable")[: MAX_CELLS // units.n + MAX_PRODUCTS if few else MAX_PRODUCTS]
    products = _Products.of(x, y, units, kept)
    squared_norm = float(products.mean @ products.mean)
    spectrum = _spectrum(products, float(sizes[kept].sum()))
    df = float(spectrum.sum() ** 2 / (spectrum @ spectrum))
    tested = squared_norm
    if units.guarded:
        # Bartlett's map from an F ratio to a chi-square allows for the spectrum's being estimated.
        ratio, residual_df = squared_norm / spectrum.sum(), units.residual_df
        tested = spectrum.sum() * (residual_df + 0.5 - 1 / df) * math.log1p(ratio / residual_df)
    if rx.shape[1] == ry.shape[1] == 1:
        estimate = correlation_estimate(whitened(rx, units), whitened(ry, units), units)
    else:
        # The root of Escoufier's RV coefficient, which is the correlation's size for two numbers.
        norm = float(np.linalg.norm(x_variances) * np.linalg.norm(y_variances))
        error = math.sqrt(spectrum.sum() / df / norm)
        estimate = Estimate(math.sqrt(squared_norm / norm), error, error, df, residual_df=units.residual_df)
    statistic = units.n * squared_norm * (x_scale * y_scale) * (x_scale * y_scale)
    return evidence(weighted_chi_square_log_tail(tested, spectrum), statistic, units.n, estimate, tolerance)


def _spectrum(products: _Products, independent_total: float) -> Floats:
    """The eigenvalues of the mean products' covariance, from the smaller of its two Gram matrices."""
    units = products.units
    if len(products.mean) <= MAX_PRODUCTS:
        spectrum = np.linalg.eigvalsh(products.covariance())
    else:
        deviations = np.vstack(list(products.deviations()))
        spectrum = np.linalg.eigvalsh(deviations @ deviations.T)
    least = _floor(units) * independent_total
    if spectrum[-1] <= 0:
        return np.array([least])
    spectrum = spectrum[spectrum > COLLINEAR * spectrum[-1]]
    if not units.guarded:
        return spectrum * units.n_units / (units.n_units - 1)
    return spectrum * max(least / spectrum.sum(), 1.0)
