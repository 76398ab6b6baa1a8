"""Logs of tail probabilities that keep their relative accuracy far out, where corrections look."""

import math

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats

# Between 45 and 90 degrees, no factor of the moment generating function grows along the contour.
RAY = np.exp(3j * np.pi / 8)
LOG_STEP = 0.1
MAX_DRAWS = 2000


def f_log_tail(statistic: float, df: float, residual_df: float) -> float:
    """Of an F distribution. With `df` 1 it is the two-sided tail of a t statistic, squared."""
    tail = special.fdtrc(df, residual_df, statistic)
    if tail > 1e-290:
        return math.log(tail)
    # The first term of the continued fraction for the incomplete beta function.
    a, b = residual_df / 2, df / 2
    x = max(residual_df / (residual_df + df * statistic), 1e-300)
    leading = a * math.log(x) + b * math.log1p(-x) - math.log(a) - special.betaln(a, b)
    return float(leading - math.log1p(-(a + b) * x / (a + 1)))


def normal_equivalent(t: float, residual_df: float) -> float:
    """The normal score with the same tail as a t statistic."""
    if math.isinf(residual_df):
        return t
    return math.copysign(special.ndtri_exp(f_log_tail(t * t, 1, residual_df) - math.log(2)), t)


def weighted_chi_square_log_tail(statistic: float, weights: Floats) -> float:
    """Of a sum of independent squared normals times positive `weights`.

    Inverts the moment generating function along a ray from its saddle point. The integrand is largest
    there and about the size of the answer, so nothing cancels however small the answer is.
    """
    x, weights = statistic / weights.max(), weights / weights.max()
    if x < 1e-30:
        return 0.0
    upper = x >= weights.sum()
    low, high = (0.0, 0.5) if upper else (-(len(weights) + 2) / x, 0.0)
    for _ in range(50):
        saddle = (low + high) / 2
        slope = (weights / (1 - 2 * saddle * weights)).sum() - x - 1 / saddle
        low, high = (low, saddle) if slope > 0 else (saddle, high)
    tilted = 2 * weights / (1 - 2 * saddle * weights)
    width = (tilted @ tilted / 2 + saddle**-2) ** -0.5
    steps = RAY * width * np.exp(np.arange(-25, 7, LOG_STEP))
    exponent = -np.log(1 - np.outer(steps, tilted)).sum(axis=1) / 2 - steps * x
    integral = (np.exp(exponent) * steps / (saddle + steps)).sum().imag * LOG_STEP / math.pi
    log_scale = float(-np.log1p(-2 * saddle * weights).sum() / 2 - saddle * x)
    # A contour left of the pole at zero gives minus the lower tail.
    return log_scale + math.log(integral) if upper else math.log1p(math.exp(log_scale) * integral)


def sidak_log(log_pvalue: float, count: float) -> float:
    """Šidák's correction for `count` tests, which holds for jointly normal scores however they correlate."""
    if log_pvalue > -1e-12:
        return 0.0
    if log_pvalue < -30:
        return log_pvalue + math.log(count)
    return math.log(-math.expm1(count * math.log1p(-math.exp(log_pvalue))))


def max_normal_log_tail(
    largest: float, count: int, correlation: Floats | None, rng: np.random.Generator
) -> float:
    """Of the largest absolute value among `count` normals. Without their `correlation`, an upper bound."""
    single = math.log(2) + float(special.log_ndtr(-largest))
    union = single + math.log(count)
    if correlation is None:
        return sidak_log(single, count)
    # Force one coordinate past the threshold, and discount each draw by how many are then past it.
    values, vectors = np.linalg.eigh(correlation)
    draws = rng.standard_normal((MAX_DRAWS, count)) @ (vectors * np.sqrt(values.clip(0))).T
    rows = np.arange(MAX_DRAWS)
    forced = rng.permutation(count)[rows % count]
    beyond = -special.ndtri_exp(single - math.log(2) - rng.exponential(size=MAX_DRAWS))
    draws += (beyond - draws[rows, forced])[:, None] * correlation[forced]
    exceeding = np.maximum((np.abs(draws) >= largest).sum(axis=1), 1)
    return min(union + math.log(np.mean(1 / exceeding)), 0.0)
