"""The evidence from one test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dagcheck.data.dependence import Dependence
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
        Of the effect, under independence. It sets the detectable effect. With an `effective_n`, it is that
        of a trend, on Fisher's scale.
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
    dependence : tuple of Dependence
        The relations between rows that this test had to allow for, each with a `kind` and its `columns`.
    effective_n : float or None
        How many independent rows the `n` are worth, if it allowed for any.
    within : Dependence or None
        If the evidence is from comparing related rows with each other, their relation.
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
    dependence: tuple[Dependence, ...] = ()
    effective_n: float | None = None
    within: Dependence | None = None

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


def no_smaller(second: CIResult, first: CIResult) -> CIResult:
    """`second` with the larger of the two p-values, which is valid if either is."""
    if second.log_pvalue is None or first.log_pvalue is None:
        return second
    beyond = None if first.pvalue_beyond is None else max(first.pvalue_beyond, second.pvalue_beyond or 0)
    log_pvalue = max(first.log_pvalue, second.log_pvalue)
    return replace(second, pvalue=math.exp(log_pvalue), log_pvalue=log_pvalue, pvalue_beyond=beyond)


def strongest(results: Sequence[CIResult]) -> tuple[int, CIResult]:
    """Which of several tests of one statement is the strongest, and its result with Bonferroni's correction.

    At least one must have been run.
    """
    tested = {at: result for at, result in enumerate(results) if not result.skipped}
    at = min(tested, key=lambda at: (tested[at].pvalue_beyond or 0, tested[at].log_pvalue))
    best, count = tested[at], len(tested)
    log_pvalue = min(min(result.log_pvalue or 0 for result in tested.values()) + math.log(count), 0)
    return at, replace(
        best,
        pvalue=math.exp(log_pvalue),
        log_pvalue=log_pvalue,
        pvalue_beyond=None if best.pvalue_beyond is None else min(best.pvalue_beyond * count, 1),
        level_share=best.level_share / count,
    )
