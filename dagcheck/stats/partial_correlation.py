"""Tests of partial correlations under the normal linear model."""

import math

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats
from dagcheck.errors import Untestable
from dagcheck.stats.effects import effect_interval, pvalue_beyond
from dagcheck.stats.estimate import Estimate, evidence
from dagcheck.stats.result import CIResult
from dagcheck.stats.tails import f_log_tail

NEARLY_ONE = 1 - 1e-15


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
