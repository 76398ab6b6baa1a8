"""The stages that take every engine's evidence from its screen to what `status.judge` decides on.

The screen tests every statement as if its fit were right and its rows independent. Each stage returns the
results that it changes. One that takes evidence away on a guess keeps the stronger result as `unadjusted`.
"""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial

from dagcheck.graph.statement import Statement
from dagcheck.run.engine_runs import Results
from dagcheck.run.related.design import WORTH_A_SECOND_TEST, allowed_for
from dagcheck.run.related.innovations import innovations_test
from dagcheck.run.related.within import halves_of, less_nickell_bias, within_groups
from dagcheck.run.testing import Testing
from dagcheck.stats.effects import chi_square_log_tail
from dagcheck.stats.result import (
    DECISIVE,
    SIZEABLE_EFFECT,
    STRONG_EVIDENCE,
    CIResult,
    Doubt,
    deciding_pvalue,
    doubted,
    log_pvalue,
    max_pvalue,
    strongest,
)

# A p-value above this shows nothing.
NO_EVIDENCE = 0.05


def allow_for_design(testing: Testing, results: Results, level: float) -> Results:
    """Restate each result that could reject for the number of independent rows that it is worth.

    Under a design that was declared, a pass is restated too, since it could have missed more than it says.
    """
    design, tolerance = testing.design, testing.plan.tolerance
    asked = [
        key for key, r in results.items() if level and r.pvalue <= (1 if design.may_matter(key) else level)
    ]
    effects = testing.design_effects(asked)
    return {key: allowed_for(results[key], effect, tolerance) for key, effect in effects.items()}


def compare_related_rows(testing: Testing, results: Results, level: float) -> Results:
    """Where few independent rows are left, also test within the groups, and a series in its innovations."""
    design, reference, second = testing.design, testing.reference, defaultdict(list)
    few_clusters = design.few_clusters if reference is testing.runs else ()
    grouped = {key: few_clusters for key, result in results.items() if few_clusters and _is_open(result)}
    effects = testing.design_effects(
        key for key, r in results.items() if r.dependence and not design.is_lagged(key)
    )
    for key, effect in effects.items():
        if effect.given_drift or (effect.residual >= WORTH_A_SECOND_TEST and _is_open(results[key])):
            if groups := next(
                (each for each in effect.relations if each.about.kind in ("cluster", "space")), None
            ):
                grouped.setdefault(key, tuple(dict.fromkeys([groups, *effect.relations])))
            if series := next((each for each in effect.relations if each.is_series), None):
                test = partial(
                    innovations_test, reference.data, reference.tested_as(key), series, testing.plan
                )
                second[key].append(testing.once((innovations_test, key), test))
    for key, found in within_groups(testing, grouped, _WITHIN_GROUPS, level).items():
        second[key].append(found)
    tested = {key: [each for each in found if not each.skipped] for key, found in second.items()}
    return {
        key: _joined(
            testing,
            key,
            results[key],
            min(found, key=log_pvalue),
            key in effects and effects[key].given_drift,
        )
        for key, found in tested.items()
        if found
    }


def confirm(testing: Testing, results: Results, level: float) -> Results:
    """Let the engine look for fitting error behind each result that would reject."""
    return _confirmed(testing, {key: r for key, r in results.items() if r.pvalue <= level}, level)


def confirm_doubted(testing: Testing, results: Results, level: float) -> Results:
    """Do the same for what would reject on independent rows, since a question is only worth asking then."""
    asked = {key: r for key, r in results.items() if r.unadjusted and r.unadjusted.provisional}
    return _confirmed(testing, {key: r for key, r in asked.items() if _could_reject(r, level)}, level)


def remove_series_levels(testing: Testing, results: Results, level: float) -> Results:
    """Require a lagged dependence in a panel to show within the series, whose levels tie past to present."""
    design, stages = testing.data.design, _WITHIN_GROUPS
    lagged = [key for key, r in results.items() if r.pvalue <= level and testing.design.has_own_levels(key)]
    if not (
        lagged and design.timeline and (halves := testing.once(halves_of, partial(halves_of, testing.data)))
    ):
        return {}
    found = within_groups(
        testing, dict.fromkeys(lagged, (design.relations[0], design.timeline)), stages, level
    )
    for key, half in within_groups(testing, dict.fromkeys(found, (halves,)), (), 0.0).items():
        found[key] = less_nickell_bias(found[key], half, testing.plan.tolerance)
    weaker = {key: _in_place_of(results[key], max_pvalue(results[key], found[key])) for key in found}
    # A doubt about either fit no longer matters, since the design was declared and this test is what it asks for.
    return {
        key: r if r.doubt == Doubt("rows") else replace(r, unadjusted=None, doubt=None)
        for key, r in weaker.items()
    }


def reconcile(testing: Testing, results: Results, level: float) -> Results:
    """Doubt a large p-value beside a sizeable effect, as permutations can give. A small effect may be none."""
    changed = {}
    for key, result in results.items():
        low, high = result.effect_interval or (0.0, 0.0)
        if not (result.pvalue > level > 0 and low * high > 0 and result.effect and result.standard_error):
            continue
        log_p = chi_square_log_tail((result.effect / result.standard_error) ** 2, result.df or 1)
        is_plain = (
            abs(result.effect) >= SIZEABLE_EFFECT and math.exp(log_p) <= STRONG_EVIDENCE * result.level_share
        )
        if is_plain and not result.doubt:
            result = doubted(result, replace(result, pvalue=math.exp(log_p), log_pvalue=log_p), Doubt("fit"))
        if result.pvalue > NO_EVIDENCE:
            result = replace(result, effect_interval=(min(low, 0.0), max(high, 0.0)))
        changed[key] = result
    return changed


STAGES = (allow_for_design, compare_related_rows, confirm, remove_series_levels, reconcile, confirm_doubted)
_WITHIN_GROUPS = (allow_for_design, confirm)


def _could_reject(result: CIResult, level: float) -> bool:
    return (result.unadjusted or result).pvalue <= level


def _confirmed(testing: Testing, results: Results, level: float) -> Results:
    screened = {
        key: first
        for key, first in testing.runs.screen(results).items()
        if first.provisional and first.pvalue <= level
    }
    changed = {}
    for key, refitted in testing.runs.confirm(screened, level).items():
        result, first = results[key], screened[key]
        # A better fit explains a dependence only if what it leaves is small.
        withdrawn = first.pvalue <= STRONG_EVIDENCE and not _could_reject(refitted, level)
        if withdrawn and abs(refitted.effect or 0) >= SIZEABLE_EFFECT:
            refitted = doubted(refitted, replace(first, provisional=False), Doubt("fit"))
        if not (result.dependence or result.within) or (result.doubt and not _could_reject(refitted, level)):
            changed[key] = refitted
            continue
        # A confirmation takes what related rows share for fitting error, and a test among them is free of that.
        stands = (
            result.within and result.pvalue <= level and (_could_reject(refitted, level) or not result.doubt)
        )
        new = replace(
            result if stands else max_pvalue(refitted, result),
            provisional=False,
            dependence=result.dependence,
        )
        if result.doubt and result.unadjusted and refitted.pvalue <= level:
            new = doubted(
                new, replace(max_pvalue(refitted, result.unadjusted), provisional=False), result.doubt
            )
        elif refitted.doubt and refitted.unadjusted and (result.doubt or result.pvalue <= level):
            new = doubted(new, max_pvalue(refitted.unadjusted, result.unadjusted or result), refitted.doubt)
        changed[key] = new
    return changed


def _is_open(result: CIResult) -> bool:
    return not result.determined and (result.provisional or not deciding_pvalue(result) <= DECISIVE)


def _joined(testing: Testing, key: Statement, overall: CIResult, second: CIResult, alone: bool) -> CIResult:
    """Let two tests share the level, unless the second must stand `alone`."""
    joined = strongest([second if alone else overall, second])[1]
    if alone and second.within and second.within.kind != "space":  # On a smooth map it needs that margin.
        joined = second
    if joined.pvalue > NO_EVIDENCE and not alone:  # Neither shows anything, so the more precise is reported.
        precise = min(overall, second, key=lambda result: result.standard_error or math.inf)
        pvalues = {name: getattr(joined, name) for name in ("pvalue", "log_pvalue", "pvalue_beyond")}
        joined = replace(precise, **pvalues, level_share=precise.level_share / 2)
    # A test that nobody asked for brings no stronger accusation than the engine's own.
    if testing.reference is not testing.runs or not all(each.declared for each in overall.dependence):
        joined = replace(max_pvalue(testing.runs.screen([key])[key], joined), within=joined.within)
    return _in_place_of(overall, joined)


def _in_place_of(old: CIResult, new: CIResult) -> CIResult:
    """Return another analysis of a statement, with what is known and guessed about its rows."""
    guess, dependence = old if old.doubt else new, tuple(dict.fromkeys(old.dependence + new.dependence))
    return replace(new, n=old.n, dependence=dependence, unadjusted=guess.unadjusted, doubt=guess.doubt)
