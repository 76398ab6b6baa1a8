"""Joining the evidence for each shape into one result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from dagcheck.engines.base import Plan
from dagcheck.stats import effects
from dagcheck.stats.result import CIResult, Shape

# Under this p-value a shape other than the main one is worth naming. Above it the winner is noise.
NAMEABLE = 0.02
# No correction is strict enough to overturn a p-value this small.
DECISIVE = 1e-9
# A check reads its p-values far out in the tail, where approximations are weakest and one slip rejects a
# correct graph. So they are doubled there, a margin that fades in between these two p-values.
LOG_MARGIN = math.log(2)
MARGIN_STARTS, MARGIN_FULL = math.log(0.03), math.log(0.001)
# The null error overstates a strong correlation's by up to the square root of 2.
ERROR_FLOOR = 0.7


@dataclass(slots=True)
class ShapeEvidence:
    """A chi-square statistic for one shape."""

    shape: Shape
    weight: float  # its share of the level
    statistic: float
    df: int
    effect: float  # signed for a trend
    null_error: float  # the effect's standard error under independence
    error: float  # the same at the estimate, where that is known
    log_pvalue: float  # of the statistic alone
    about: dict[str, str]  # which variable is curved or spread, or modifies the effect
    provisional: bool

    @property
    def log_shared(self) -> float:
        return _log_shared(self.log_pvalue, self.weight)

    def beyond(self, tolerance: float) -> float:
        """The p-value against an effect within the tolerance, after sharing the level."""
        if self.statistic <= 0:
            return 1.0
        error = abs(self.effect) / math.sqrt(self.statistic)
        pvalue = effects.pvalue_beyond(self.effect, error, tolerance, self.df) if error else 1.0
        return math.exp(_log_shared(math.log(min(pvalue, 1.0)), self.weight)) if pvalue > 0 else 0.0


def _log_shared(log_pvalue: float, weight: float) -> float:
    """Šidák's correction, which holds for jointly normal scores however they correlate, and the margin."""
    if log_pvalue > -1e-12:
        return 0.0
    if log_pvalue < -30:
        shared = log_pvalue - math.log(weight)
    else:
        shared = math.log(-math.expm1(math.log1p(-math.exp(log_pvalue)) / weight))
    return shared + log_margin(shared)


def log_margin(log_pvalue: float) -> float:
    depth = (log_pvalue - MARGIN_STARTS) / (MARGIN_FULL - MARGIN_STARTS)
    return LOG_MARGIN * min(max(depth, 0.0), 1.0)


def join(shapes: Sequence[ShapeEvidence], n: int, plan: Plan, details: dict[str, object]) -> CIResult:
    """`shapes` starts with the main one."""
    log_pvalue, at = min((shape.log_shared, at) for at, shape in enumerate(shapes))
    pvalue, provisional = math.exp(log_pvalue), shapes[at].provisional
    beyond = None
    if plan.tolerance > 0:
        beyond, exceeding = min((shape.beyond(plan.tolerance), at) for at, shape in enumerate(shapes))
        beyond = max(beyond, pvalue)
        if beyond < NAMEABLE:
            at, provisional = exceeding, provisional or shapes[exceeding].provisional
    shown = shapes[at if pvalue < NAMEABLE else 0]
    signed = shown.shape == "trend"
    # A rare event makes the estimated error too small, just as it does the statistic's variance.
    error = (
        max(shown.error, shown.null_error * (1 - shown.effect**2) * ERROR_FLOOR) if signed else shown.error
    )
    return CIResult(
        pvalue=pvalue,
        statistic=shown.statistic,
        n=n,
        effect=shown.effect if signed else effects.debiased(shown.effect, shown.error, shown.df),
        effect_interval=effects.effect_interval(shown.effect, error, shown.df, signed=signed),
        shape=shown.shape,
        df=shown.df,
        standard_error=shown.null_error,
        pvalue_beyond=beyond,
        log_pvalue=log_pvalue,
        provisional=provisional,
        details=details,
        side=shown.about.get("side"),
        modifier=shown.about.get("modifier"),
        level_share=shown.weight,
    )
