"""The estimates of the effect, in words."""

import math
from collections.abc import Iterator

from dagcheck.common.wording import counted, listed
from dagcheck.diagnose.results import Estimate, Estimates
from dagcheck.report import formatting
from dagcheck.report.formatting import few
from dagcheck.report.result import CheckResult

# A move of under this share of the interval's width is about one standard error.
BARELY = 0.25
POOR_OVERLAP = 0.05  # of the rows
_WHEN = {"yours": "As drawn", "plan": "After the plan"}


def lead(report: CheckResult) -> Iterator[str]:
    """One sentence on how far the estimate moves."""
    if not (estimates := report.diagnosis.estimates):
        return
    yours, plan = map(estimates.first, _WHEN)
    if yours is None:
        after = f" After the plan it is {figure(plan)}." if plan else ""
        yield f"Your graph gives no estimate: {estimates.lacking[0][1]}.{after}"
    elif not report.plan:
        yield f"Your estimate is {figure(yours)}.{_other_edits(estimates, yours)}"
    elif plan is None:
        reason = dict(estimates.lacking)["plan"]
        yield f"Your estimate is {figure(yours)} as drawn. The plan leaves none: {reason}."
    elif plan.adjust == yours.adjust:
        yield f"The plan leaves your estimate as it is: {figure(yours)}.{_other_edits(estimates, yours)}"
    else:
        moves = "barely moves" if _is_near(plan, yours) else "moves"
        figures = f"{figure(yours)} as drawn, {figure(plan)} after the plan"
        yield f"Your estimate {moves}: {figures}.{_other_edits(estimates, plan)}"


def _is_near(other: Estimate, estimate: Estimate) -> bool:
    return abs(other.estimate - estimate.estimate) < BARELY * (estimate.interval[1] - estimate.interval[0])


def _other_edits(estimates: Estimates, told: Estimate) -> str:
    if any(label not in _WHEN for label, _ in estimates.lacking):
        return " Another edit that fits would leave no estimate."
    far = [each for each in estimates.found if each.graph not in _WHEN and not _is_near(each, told)]
    furthest = max(far, key=lambda each: abs(each.estimate - told.estimate), default=None)
    return f" Another edit that fits would make it {figure(furthest)}." if furthest else ""


def details(report: CheckResult, limit: int | None) -> Iterator[str]:
    estimates = report.diagnosis.estimates
    if not (estimates and estimates.found):
        return
    yield _meaning(report, estimates)
    alike: dict[tuple[str, ...], list[Estimate]] = {}
    for each in estimates.found:
        alike.setdefault(each.adjust, []).append(each)
    shown = list(alike.items())[: few(limit, 2)]
    for names, same in shown:
        labels = listed([_WHEN.get(e.graph, f"With {e.graph}") for e in same], few(limit), "; ")
        adjusted = formatting.adjusted_for(names, limit)
        yield f"{figure(same[0])} adjusting for {adjusted}, n = {same[0].n:,}. {labels}."
    if len(shown) < len(alike):
        yield f"{counted(len(alike) - len(shown), 'more set')}: see --verbose."
    if (poor := max(each.poor_overlap or 0 for each in estimates.found)) >= POOR_OVERLAP:
        yield f"Overlap is poor: the exposure is all but certain in up to {poor:.0%} of the rows."
    if difference := estimates.difference:
        agree = difference.interval[0] <= 0 <= difference.interval[1]
        a, b = (formatting.braces(names, limit) for names in difference.sets)
        verdict = "agree within chance" if agree else "should agree, and do not"
        size = _in_units(difference.difference, difference.interval)
        yield f"Your sets {verdict}: the largest difference is {size}, between {a} and {b}."
    for label, reason in estimates.lacking[: few(limit)]:
        yield f"{_WHEN.get(label, f'With {label}')}, an estimate is lacking: {reason}."


def _meaning(report: CheckResult, estimates: Estimates) -> str:
    (x,), (y,) = report.graph.exposure, report.graph.outcome
    levels = estimates.exposure_levels
    change = f"{x} = {levels[1]} against {levels[0]}" if levels else f"one more unit of {x}"
    scale = (
        f"the risk that {y} = {estimates.outcome_levels[1]}"
        if estimates.outcome_levels
        else f"the mean of {y}"
    )
    return f"The change in {scale} for {change}, with a 95% interval."


def figure(estimate: Estimate) -> str:
    return _in_units(estimate.estimate, estimate.interval)


def _in_units(value: float, interval: tuple[float, float]) -> str:
    """With two digits of the interval's half-width, whatever the outcome's units."""
    half = (interval[1] - interval[0]) / 2 or abs(value) or 1.0
    return formatting.estimate(value, interval, max(1 - math.floor(math.log10(half)), 0))
