"""The evidence from one test."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dagcheck.errors import Untestable

Shape = Literal["trend", "curve", "spread", "interaction", "categories"]


@dataclass(frozen=True, repr=False)
class CIResult:
    """The result of one conditional independence test.

    Attributes
    ----------
    pvalue : float
        Against exact independence. NaN if the test could not be run.
    statistic : float
        The engine's own statistic.
    n : int
        The rows that were tested.
    effect : float or None
        On the scale of a partial correlation: signed for a trend, and otherwise between 0 and 1.
    effect_interval : (float, float) or None
        A 95% interval for the effect.
    shape : {"trend", "curve", "spread", "interaction", "categories"} or None
        How the two sides are related.
    df : float or None
        The statistic's degrees of freedom.
    standard_error : float or None
        Of the effect, under independence. It sets the detectable effect.
    pvalue_beyond : float or None
        Against an effect no larger than the tolerance, if one was given.
    log_pvalue : float or None
        The natural log, which stays finite where `pvalue` underflows to zero.
    provisional : bool
        Whether the p-value is a lower bound, which must be confirmed before it accuses.
    reason : str or None
        Why the test could not be run.
    determined : tuple of str
        The variables that the conditioning set fixes, if that is the reason.
    details : mapping
        Whatever else the engine has to say, such as how well its regressions fit. dagcheck only passes it on.
    pair : (str, str) or None
        The most dependent pair, if a side has several variables.
    side : str or None
        The variable that is curved, spread or split into levels, for those shapes.
    modifier : str or None
        The conditioning variable that changes the relation, for an interaction.
    level_share : float
        The share of the level that this shape gets, in an engine that looks for several.
    notes : tuple of str
        For a single test, what was assumed in reading the table.

    Examples
    --------
    >>> from dagcheck import CIResult
    >>> CIResult(pvalue=0.03, statistic=2.2, n=150, effect=0.18)
    CIResult(pvalue=0.03, effect=0.18, n=150)
    """

    pvalue: float
    statistic: float
    n: int
    effect: float | None = None
    effect_interval: tuple[float, float] | None = None
    shape: Shape | None = None
    df: float | None = None
    standard_error: float | None = None
    pvalue_beyond: float | None = None
    log_pvalue: float | None = None
    provisional: bool = False
    reason: str | None = None
    determined: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict, compare=False)
    pair: tuple[str, str] | None = None
    side: str | None = None
    modifier: str | None = None
    level_share: float = 1.0
    notes: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def skip(cls, why: Untestable, n: int) -> "CIResult":
        """The result of a test that could not be run."""
        return cls(math.nan, math.nan, n, reason=str(why), determined=why.determined)

    @property
    def skipped(self) -> bool:
        return self.reason is not None

    def __repr__(self) -> str:
        shown = [f"reason={self.reason!r}" if self.skipped else f"pvalue={self.pvalue:.3g}"]
        if self.effect is not None:
            shown.append(f"effect={self.effect:.3g}")
        if self.effect_interval:
            shown.append("effect_interval=({:.3g}, {:.3g})".format(*self.effect_interval))
        if self.shape:
            shown.append(f"shape={self.shape!r}")
        return f"CIResult({', '.join(shown)}, n={self.n})"
