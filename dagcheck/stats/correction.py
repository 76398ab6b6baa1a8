"""Corrections for running many tests.

Every method compares the p-value of rank k (1 for the smallest) with alpha divided by a factor for that
rank. Bonferroni and Holm bound the chance of any false alarm. Benjamini-Hochberg ("bh") and
Benjamini-Yekutieli ("by") bound the expected share of false alarms among the violations.
"""

import numpy as np
from numpy.typing import ArrayLike

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import CORRECTIONS, one_of


def adjust(pvalues: ArrayLike, method: str) -> Floats:
    """Adjusted p-values, in the given order. A NaN stays NaN and is no member of the family."""
    raw = np.asarray(pvalues, dtype=float)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]  # NaN sorts last
    scaled = raw[order] * _factors(len(order), method)
    step_up = method in ("bh", "by")
    monotone = np.minimum.accumulate(scaled[::-1])[::-1] if step_up else np.maximum.accumulate(scaled)
    adjusted = np.full(raw.shape, np.nan)
    adjusted[order] = np.minimum(monotone, 1.0)
    return adjusted


def critical_value(pvalues: ArrayLike, method: str, alpha: float) -> float:
    """The level that the rejected p-values had to meet, or 0 if none is rejected.

    If some of the p-values rise, none above this level is rejected afterwards.
    """
    adjusted = adjust(pvalues, method)
    rejected = np.count_nonzero(adjusted <= alpha)
    if not rejected:
        return 0.0
    level = alpha / _factors(int(np.count_nonzero(~np.isnan(adjusted))), method)[rejected - 1]
    # Rounding must not leave a rejected p-value just above the level.
    return float(max(level, np.asarray(pvalues)[adjusted <= alpha].max()))


def strictest_level(n_tests: int, method: str, alpha: float) -> float:
    """The level that a lone violation must meet."""
    return float(alpha / _factors(max(n_tests, 1), method)[0])


def _factors(n_tests: int, method: str) -> Floats:
    ranks = np.arange(1.0, n_tests + 1)
    match one_of("correction", method, CORRECTIONS):
        case "holm":
            return ranks[::-1]
        case "bonferroni":
            return np.full(n_tests, float(n_tests))
        case "bh":
            return n_tests / ranks
        case "by":
            return n_tests / ranks * np.sum(1 / ranks)
        case _:
            return np.ones(n_tests)
