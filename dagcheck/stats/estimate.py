"""Build a result from a tail probability and an estimated effect."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dagcheck.stats.effects import debiased, effect_interval, pvalue_beyond, t_widening
from dagcheck.stats.result import CIResult, Shape
from dagcheck.stats.tails import normal_equivalent


@dataclass(frozen=True)
class Estimate:
    """A correlation, or the raw length of a vector of `df` of them."""

    value: float
    error: float  # the standard error of each component
    null_error: float  # the same under independence
    df: float = 1
    signed: bool = False
    residual_df: float = math.inf  # behind the standard errors

    def interval(self) -> tuple[float, float]:
        return effect_interval(
            self.value, self.error * t_widening(self.residual_df), self.df, signed=self.signed
        )

    def beyond(self, tolerance: float) -> float:
        error = self.error
        if error > 0 and (t := (abs(self.value) - tolerance) / error) > 0.01:
            error *= t / normal_equivalent(t, self.residual_df)
        return pvalue_beyond(self.value, error, tolerance, self.df)


def evidence(
    log_pvalue: float,
    statistic: float,
    n: int,
    estimate: Estimate,
    tolerance: float = 0.0,
    shape: Shape | None = None,
    details: Mapping[str, Any] | None = None,
) -> CIResult:
    pvalue = math.exp(log_pvalue)
    effect = estimate.value if estimate.signed else debiased(estimate.value, estimate.error, estimate.df)
    low, high = estimate.interval()
    return CIResult(
        pvalue,
        float(statistic),
        n,
        effect=effect,
        effect_interval=(min(low, effect), max(high, effect)),
        shape=shape or ("trend" if estimate.signed else None),
        df=estimate.df,
        standard_error=estimate.null_error,
        pvalue_beyond=max(estimate.beyond(tolerance), pvalue) if tolerance > 0 else None,
        log_pvalue=log_pvalue,
        details=details or {},
    )
