"""Joining the evidence for each shape into one result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from dagcheck.engines.gcm import tuning
from dagcheck.stats import effects
from dagcheck.stats.result import SIZEABLE_EFFECT, STRONG_EVIDENCE, CIResult, Doubt, Shape, doubted
from dagcheck.stats.tails import sidak_log

# Under this p-value a shape other than the main one is worth naming. Above it the winner is noise.
NAMEABLE = 0.02
# The null error overstates a strong correlation's by up to the square root of 2.
ERROR_FLOOR = 0.7
_LOG_STARTS, _LOG_FULL = math.log(tuning.MARGIN_STARTS), math.log(tuning.MARGIN_FULL)


@dataclass
class ShapeEvidence:
    """A chi-square statistic for one shape."""

    shape: Shape
    weight: float  # its share of the level
    statistic: float
    df: int
    effect: float  # signed for a trend
    null_error: float  # the effect's standard error under independence
    error: float  # the same at the estimate, where that is known
    about: dict[str, str]  # which variable is curved or spread, or modifies the effect
    provisional: bool
    main: bool  # whether it is the plain trend or difference between categories
    kept: float = 1.0  # the share of the covariances that fitting error cannot explain
    unshared: float = 1.0  # the share that like rows were not seen to have in common, which is no smaller

    @cached_property
    def log_shared(self) -> float:
        """The log p-value, after sharing the level."""
        return self._shared(effects.chi_square_log_tail(self.statistic * self.kept**2, self.df))

    def log_beyond(self, tolerance: float) -> float:
        """The same against an effect within the tolerance."""
        if not (tolerance and self.statistic > 0 and self.effect):
            return self.log_shared
        error = abs(self.effect) / math.sqrt(self.statistic)
        pvalue = effects.pvalue_beyond(self.effect * self.kept, error, tolerance, self.df)
        return max(self._shared(math.log(min(max(pvalue, 1e-300), 1.0))), self.log_shared)

    def interval(self, share: float) -> tuple[float, float]:
        """Return the 95% interval for this share of the effect."""
        effect, error, signed = share * self.effect, self.error, self.shape == "trend"
        if signed:  # A rare event makes the estimated error too small, as it does the statistic's variance.
            error = max(error, self.null_error * (1 - effect**2) * ERROR_FLOOR)
        return effects.effect_interval(effect, error, self.df, signed=signed)

    def _shared(self, log_pvalue: float) -> float:
        shared = sidak_log(log_pvalue, 1 / self.weight)
        if self.main:
            return shared
        depth = (shared - _LOG_STARTS) / (_LOG_FULL - _LOG_STARTS)
        return shared + math.log(tuning.MARGIN) * min(max(depth, 0.0), 1.0)


def join(shapes: Sequence[ShapeEvidence], n: int, tolerance: float, details: dict[str, object]) -> CIResult:
    """Join the shapes, of which the first is the main one.

    The bound on fitting error is a guess at what near rows cannot show. If it alone takes strong evidence
    away, the result is in doubt.
    """
    result = _joined(shapes, n, tolerance, details)
    if all(shape.kept == shape.unshared for shape in shapes):
        return result
    unbounded = _joined([replace(shape, kept=shape.unshared) for shape in shapes], n, tolerance, details)
    return doubted(result, unbounded, Doubt("fit")) if unbounded.pvalue <= STRONG_EVIDENCE else result


def _joined(
    shapes: Sequence[ShapeEvidence], n: int, tolerance: float, details: dict[str, object]
) -> CIResult:
    log_pvalue, at = min((shape.log_shared, at) for at, shape in enumerate(shapes))
    pvalue, provisional = math.exp(log_pvalue), shapes[at].provisional
    beyond = None
    if tolerance > 0:
        log_beyond, exceeding = min((shape.log_beyond(tolerance), at) for at, shape in enumerate(shapes))
        beyond = math.exp(log_beyond)
        if beyond < NAMEABLE:
            at, provisional = exceeding, provisional or shapes[exceeding].provisional
    shown = shapes[at if pvalue < NAMEABLE else 0]
    # Of a small effect that does not stand, only what like rows do not share is shown.
    share = 1.0 if pvalue < NAMEABLE or abs(shown.effect) >= SIZEABLE_EFFECT else shown.unshared
    effect, ends = share * shown.effect, [end for each in {share, shown.kept} for end in shown.interval(each)]
    return CIResult(
        pvalue=pvalue,
        statistic=shown.statistic,
        n=n,
        effect=effect if shown.shape == "trend" else effects.debiased(effect, shown.error, shown.df),
        effect_interval=(min(ends), max(ends)),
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
