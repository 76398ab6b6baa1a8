"""The evidence from one test."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Shape = Literal["trend", "curve", "spread", "interaction", "categories"]


@dataclass(frozen=True)
class CIResult:
    """One test's result. A test that could not be run has a `reason`, and NaN for its p-value."""

    pvalue: float  # against exact independence
    statistic: float
    n: int
    # On the scale of a partial correlation: signed for a trend, otherwise between 0 and 1.
    effect: float | None = None
    effect_interval: tuple[float, float] | None = None  # 95%
    shape: Shape | None = None
    df: float | None = None
    standard_error: float | None = None  # of the effect under independence; it sets the detectable effect
    pvalue_beyond: float | None = None  # against an effect no larger than the tolerance, if one was given
    log_pvalue: float | None = None  # natural log, finite where `pvalue` underflows to zero
    provisional: bool = False  # the p-value is a lower bound, and must be confirmed before it accuses
    reason: str | None = None
    determined: tuple[str, ...] = ()  # the variables that the conditioning set fixes, if that is the reason
    notes: tuple[str, ...] = field(default=(), compare=False)  # of a single test: how the table was read
    # Particular to the engine: how well its regressions fit, its null distribution, and so on.
    details: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def skipped(self) -> bool:
        return self.reason is not None


class Untestable(Exception):
    """Raised by an engine when the data cannot say anything about a statement."""

    def __init__(self, reason: str, determined: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.determined = determined

    def result(self, n: int) -> CIResult:
        return CIResult(math.nan, math.nan, n, reason=str(self), determined=self.determined)
