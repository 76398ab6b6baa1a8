"""The stages that ask whether a fit can be trusted."""

import math
from dataclasses import replace

from dagcheck.run.engine_runs import Results
from dagcheck.run.testing import Testing
from dagcheck.stats.effects import chi_square_log_tail
from dagcheck.stats.result import (
    NO_EVIDENCE,
    SIZEABLE_EFFECT,
    STRONG_EVIDENCE,
    CIResult,
    Doubt,
    doubted,
    max_pvalue,
)


def confirm(testing: Testing, results: Results, level: float) -> Results:
    """Let the engine look for fitting error behind each result that would reject."""
    return _confirmed(testing, {key: r for key, r in results.items() if r.pvalue <= level}, level)


def confirm_doubted(testing: Testing, results: Results, level: float) -> Results:
    """Confirm what would reject on independent rows, since only then is the user asked about them."""
    asked = {key: r for key, r in results.items() if r.doubt == Doubt("rows") and r.pvalue > level}
    return _confirmed(testing, {key: r for key, r in asked.items() if _could_reject(r, level)}, level)


def reconcile(testing: Testing, results: Results, level: float) -> Results:
    """Doubt a large p-value beside a sizeable effect, as permutations can give, and widen its interval."""
    changed = {}
    for key, result in results.items():
        low, high = result.effect_interval or (0.0, 0.0)
        if not (result.pvalue > level > 0 and low * high > 0 and result.effect and result.standard_error):
            continue
        log_p = chi_square_log_tail((result.effect / result.standard_error) ** 2, result.df or 1)
        is_strong = math.exp(log_p) <= STRONG_EVIDENCE * result.level_share
        if is_strong and abs(result.effect) >= SIZEABLE_EFFECT and not result.doubt:
            result = doubted(result, replace(result, pvalue=math.exp(log_p), log_pvalue=log_p), Doubt("fit"))
        if result.pvalue > NO_EVIDENCE:
            result = replace(result, effect_interval=(min(low, 0.0), max(high, 0.0)))
        changed[key] = result
    return changed


def _could_reject(result: CIResult, level: float) -> bool:
    return (result.unadjusted or result).pvalue <= level


def _confirmed(testing: Testing, results: Results, level: float) -> Results:
    screened = testing.runs.screen(results)
    asked = [key for key, first in screened.items() if first.provisional and first.pvalue <= level]
    changed = {}
    for key, refitted in testing.runs.confirm(asked, level).items():
        # A better fit explains a dependence only if what it leaves is small.
        withdrawn = screened[key].pvalue <= STRONG_EVIDENCE and not _could_reject(refitted, level)
        if withdrawn and abs(refitted.effect or 0) >= SIZEABLE_EFFECT:
            refitted = doubted(refitted, replace(screened[key], provisional=False), Doubt("fit"))
        is_allowed = results[key].dependence or results[key].within
        changed[key] = _with_allowance(refitted, results[key], level) if is_allowed else refitted
    return changed


def _with_allowance(refitted: CIResult, allowed: CIResult, level: float) -> CIResult:
    """Join a confirmation that took the rows as independent with a result that allowed for their design."""
    if allowed.doubt and not _could_reject(refitted, level):
        return refitted  # The fit explains it, whatever the rows are.
    # A confirmation takes what related rows share for fitting error. A test among them is free of that.
    stands = allowed.pvalue <= level and any(each.name == "compare_related_rows" for each in allowed.stages)
    weaker = allowed if stands else max_pvalue(refitted, allowed)
    joined = replace(weaker, provisional=False, dependence=allowed.dependence, unadjusted=None, doubt=None)
    if allowed.doubt and allowed.unadjusted and refitted.pvalue <= level:
        return doubted(joined, max_pvalue(refitted, allowed.unadjusted), allowed.doubt)
    if refitted.doubt and refitted.unadjusted:
        return doubted(joined, max_pvalue(refitted.unadjusted, allowed.unadjusted or allowed), refitted.doubt)
    return joined
