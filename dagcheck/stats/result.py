"""The evidence from one test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dagcheck.data.dependence import Dependence
from dagcheck.errors import Untestable

Shape = Literal["trend", "curve", "spread", "interaction", "categories"]

# A p-value above this shows nothing.
NO_EVIDENCE = 0.05
# A doubt about a fit can always be raised, so it leaves a statement open only against a p-value this small.
STRONG_EVIDENCE = 1e-3
# An effect of this size is too large to pass on the word of a p-value that was once small.
SIZEABLE_EFFECT = 0.2
# No correction is strict enough to overturn a p-value this small, so work stops once it is confirmed.
DECISIVE = 1e-7
LOG_DECISIVE = math.log(DECISIVE)


@dataclass(frozen=True)
class Doubt:
    """The question on which an unresolved statement hangs.

    Attributes
    ----------
    kind : {"rows", "labels", "fit"}
        Whether the rows are related, as the result's `dependence` says; whether some numbers are labels; or
        whether the regressions follow the given variables closely enough.
    columns : tuple of str
        The numbers that may be labels.
    """

    kind: Literal["rows", "labels", "fit"]
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stage:
    """The evidence as one stage of a test left it.

    Attributes
    ----------
    name : str
        The stage, such as "screen" or "confirm".
    p_value : float
        Against exact independence.
    effect : float or None
        On the scale of a partial correlation.
    """

    name: str
    p_value: float
    effect: float | None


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
        Why the test could not be run, or why it is unresolved.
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
    unadjusted : CIResult or None
        The stronger result that stands if the `doubt` is unfounded. If the statement is `unresolved`, that
        result would reject it and this one does not.
    doubt : Doubt or None
        What separates the two results.
    stages : tuple of Stage
        Each stage that changed the evidence, with the p-value and the effect that it left.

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
    unadjusted: "CIResult | None" = None
    doubt: Doubt | None = None
    stages: tuple[Stage, ...] = field(default=(), compare=False)

    @classmethod
    def skip(cls, why: Untestable, n: int) -> "CIResult":
        """The result of a test that could not be run."""
        return cls(math.nan, math.nan, n, reason=str(why), determined=why.determined)

    @property
    def skipped(self) -> bool:
        """Whether the test could not be run."""
        return self.reason is not None and self.doubt is None

    @property
    def unresolved(self) -> bool:
        """Whether the answer hangs on the question in `reason`. The p-value is then the larger of two."""
        return self.reason is not None and self.doubt is not None

    def __repr__(self) -> str:
        shown = [f"reason={self.reason!r}" if self.skipped else f"pvalue={self.pvalue:.3g}"]
        if self.unresolved and self.unadjusted:
            shown.append(f"unresolved=True, unadjusted.pvalue={self.unadjusted.pvalue:.3g}")
        if self.effect is not None:
            shown.append(f"effect={self.effect:.3g}")
        if self.effect_interval:
            shown.append("effect_interval=({:.3g}, {:.3g})".format(*self.effect_interval))
        if self.shape:
            shown.append(f"shape={self.shape!r}")
        return f"CIResult({', '.join(shown)}, n={self.n})"


def log_pvalue(result: CIResult) -> float:
    """Return the natural log of the p-value, which is finite even if the p-value is zero."""
    return math.log(max(result.pvalue, math.ulp(0.0))) if result.log_pvalue is None else result.log_pvalue


def deciding_pvalue(result: CIResult) -> float:
    """Return the p-value against the tolerance if there is one, and otherwise against independence."""
    # Independence is one way to be within the tolerance, so evidence must also tell against that.
    return math.nan if result.skipped else float(max(result.pvalue, result.pvalue_beyond or 0))


def max_pvalue(first: CIResult, second: CIResult) -> CIResult:
    """Return the weaker of two tests of one statement, whole. It is valid if either test is."""
    if first.skipped or second.skipped:
        return second if second.skipped else first
    return max(second, first, key=lambda result: (deciding_pvalue(result), log_pvalue(result)))


def doubted(cautious: CIResult, unadjusted: CIResult, doubt: Doubt) -> CIResult:
    """Return the cautious result, with the one that stands if the doubt is unfounded beside it."""
    return replace(cautious, unadjusted=replace(unadjusted, unadjusted=None, doubt=None), doubt=doubt)


def strongest(results: Sequence[CIResult]) -> tuple[int, CIResult]:
    """Which of several tests of one statement is the strongest, and its result with Bonferroni's correction.

    At least one must have been run.
    """
    tested = {at: result for at, result in enumerate(results) if not result.skipped}
    at = min(tested, key=lambda at: (tested[at].pvalue_beyond or 0, log_pvalue(tested[at])))
    best, count = tested[at], len(tested)
    log_p = min(min(map(log_pvalue, tested.values())) + math.log(count), 0)
    # One test that is in doubt leaves the statement in doubt, though another one is stronger.
    if doubts := [result.doubt for result in tested.values() if result.doubt]:
        unadjusted = strongest([result.unadjusted or result for result in results])[1]
        dependence = tuple(dict.fromkeys(each for result in tested.values() for each in result.dependence))
        best = doubted(replace(best, dependence=dependence), unadjusted, best.doubt or doubts[0])
    return at, replace(
        best,
        pvalue=math.exp(log_p),
        log_pvalue=log_p,
        pvalue_beyond=None if best.pvalue_beyond is None else min(best.pvalue_beyond * count, 1),
        level_share=best.level_share / count,
    )
