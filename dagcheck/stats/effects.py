"""Tail probabilities and effect intervals for a statistic that is chi-square under independence.

An effect is on the scale of a correlation. With one degree of freedom it is signed and close to normal. With
more it is the length of a vector, and noise alone makes that length positive.
"""

import math

from scipy import special

Z_95 = 1.959963984540054
# Past this noncentrality the length of a vector is normal to many digits, and the exact series is slow.
LARGE_NONCENTRALITY = 1e4


def chi_square_log_tail(statistic: float, df: float) -> float:
    """The natural log of the p-value, finite even where the p-value underflows."""
    tail = special.chdtrc(df, statistic)
    if tail > 1e-290:
        return math.log(tail)
    # The first term of the continued fraction for the upper incomplete gamma function.
    a, x = df / 2, statistic / 2
    return a * math.log(x) - x - math.lgamma(a) - math.log(x + 1 - a)


def chi_square_quantile(log_pvalue: float, df: float) -> float:
    """The statistic that has this log p-value."""
    statistic = float(special.chdtri(df, math.exp(max(log_pvalue, -600))))
    # Far out, the log tail falls by nearly one half for each unit, so a few such steps find the rest.
    for _ in range(6 if log_pvalue < -600 else 0):
        statistic += 2 * (chi_square_log_tail(statistic, df) - log_pvalue)
    return statistic


def effect_interval(
    effect: float, standard_error: float, df: float = 1, *, signed: bool = True
) -> tuple[float, float]:
    """A 95% interval. An unsigned effect is the raw length, with `standard_error` for each component."""
    if signed:
        if abs(effect) >= 1:
            return (effect, effect)
        # Fisher's scale keeps the interval inside (-1, 1).
        centre, half = math.atanh(effect), Z_95 * standard_error / max(1 - effect**2, 1e-3)
        return (math.tanh(centre - half), math.tanh(centre + half))
    if standard_error == 0:
        return (effect, effect)
    low, high = (_noncentrality(effect / standard_error, df, below) for below in (0.975, 0.025))
    return (min(low * standard_error, 1.0), min(high * standard_error, 1.0))


def t_widening(residual_df: float) -> float:
    """How much wider than the normal one a 95% interval is, given that its variance was estimated."""
    return 1.0 if math.isinf(residual_df) else critical_value(residual_df) / Z_95


def critical_value(residual_df: float, intervals: int = 1) -> float:
    """Student's t for so many intervals that hold together in 95% of samples, by Bonferroni's bound."""
    return float(special.stdtrit(residual_df, 1 - 0.025 / intervals))


def debiased(effect: float, standard_error: float, df: float) -> float:
    """An unsigned effect, less the length that noise adds in the other `df - 1` directions."""
    return min(math.sqrt(max(effect**2 - (df - 1) * standard_error**2, 0.0)), 1.0)


def pvalue_beyond(effect: float, standard_error: float, tolerance: float, df: float = 1) -> float:
    """The p-value against a true effect within the tolerance. An unsigned effect is the raw length."""
    if standard_error == 0:
        return float(abs(effect) <= tolerance)
    length, limit = abs(effect) / standard_error, tolerance / standard_error
    if df == 1:
        return float(special.ndtr(limit - length) + special.ndtr(-limit - length))
    if limit**2 < LARGE_NONCENTRALITY:
        tail = 1 - special.chndtr(length**2, df, limit**2)
        if tail > 1e-12:  # smaller tails are lost in the subtraction
            return float(tail)
    approximate = special.ndtr(math.sqrt(limit**2 + df - 1) - length)
    return float(approximate if limit**2 >= LARGE_NONCENTRALITY else min(approximate, 1e-12))


def _noncentrality(length: float, df: float, below: float) -> float:
    """The true length under which the observed one would be at the quantile `below`."""
    if length**2 > LARGE_NONCENTRALITY:
        return max(math.sqrt(max(length**2 - df + 1, 0.0)) - float(special.ndtri(below)), 0.0)
    if special.chdtr(df, length**2) <= below:
        return 0.0
    return math.sqrt(special.chndtrinc(length**2, df, below))
