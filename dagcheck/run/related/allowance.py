"""The stages that allow for rows which are not independent."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial

from dagcheck.graph.statement import Statement
from dagcheck.run.confirmation import confirm
from dagcheck.run.engine_runs import Results
from dagcheck.run.related.design_effect import WORTH_A_SECOND_TEST, allowed_for
from dagcheck.run.related.innovations import innovations_test
from dagcheck.run.related.within import halves_of, less_nickell_bias, within_groups
from dagcheck.run.testing import Testing
from dagcheck.stats.result import (
    DECISIVE,
    NO_EVIDENCE,
    CIResult,
    Doubt,
    deciding_pvalue,
    log_pvalue,
    max_pvalue,
    strongest,
)


def allow_for_design(testing: Testing, results: Results, level: float) -> Results:
    """Restate each result that could reject for the number of independent rows that it is worth.

    Under a design that was declared, a pass is restated too, since it could have missed more than it says.
    """
    limits = {key: 1 if testing.design.may_matter(key) else level for key in results} if level else {}
    effects = testing.design_effects(key for key, limit in limits.items() if results[key].pvalue <= limit)
    return {key: allowed_for(results[key], effect, testing.plan.tolerance) for key, effect in effects.items()}


def compare_related_rows(testing: Testing, results: Results, level: float) -> Results:
    """Where few independent rows are left, also test within the groups, and a series in its innovations."""
    design, reference, second = testing.design, testing.reference, defaultdict(list)
    few_clusters = design.few_clusters if reference is testing.runs else ()
    grouped = {key: few_clusters for key, result in results.items() if few_clusters and _is_open(result)}
    allowed = [key for key, result in results.items() if result.dependence and not design.is_lagged(key)]
    effects = testing.design_effects(allowed)
    for key, effect in effects.items():
        if not (effect.given_drift or (effect.residual >= WORTH_A_SECOND_TEST and _is_open(results[key]))):
            continue
        if groups := [each for each in effect.relations if each.about.kind in ("cluster", "space")]:
            grouped.setdefault(key, tuple(dict.fromkeys([groups[0], *effect.relations])))
        if series := [each for each in effect.relations if each.is_series]:
            test = partial(
                innovations_test, reference.data, reference.tested_as(key), series[0], testing.plan
            )
            if not (found := testing.once((innovations_test, key), test)).skipped:
                second[key].append(found)
    for key, found in within_groups(testing, grouped, (allow_for_design, confirm), level).items():
        second[key].append(found)
    alone = {key for key, effect in effects.items() if effect.given_drift}
    best = {key: min(found, key=log_pvalue) for key, found in second.items()}
    return {key: _joined(testing, key, results[key], best[key], key in alone) for key in best}


def remove_series_levels(testing: Testing, results: Results, level: float) -> Results:
    """Require a lagged dependence in a panel to show within the series, whose levels tie past to present."""
    lagged = [key for key, r in results.items() if r.pvalue <= level and testing.design.has_own_levels(key)]
    design = testing.data.design
    halves = testing.once(halves_of, partial(halves_of, testing.data)) if lagged else None
    if not (halves and design.timeline):
        return {}
    whole = dict.fromkeys(lagged, (design.relations[0], design.timeline))
    found = within_groups(testing, whole, (allow_for_design, confirm), level)
    for key, half in within_groups(testing, dict.fromkeys(found, (halves,)), (), 0.0).items():
        found[key] = less_nickell_bias(found[key], half, testing.plan.tolerance)
    weaker = {key: _in_place_of(results[key], max_pvalue(results[key], found[key])) for key in found}
    # What is taken away here follows from the declared design, and from no doubt about a fit.
    settled = [key for key, result in weaker.items() if result.doubt != Doubt("rows")]
    return weaker | {key: replace(weaker[key], unadjusted=None, doubt=None) for key in settled}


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
        joined = max_pvalue(testing.runs.screen([key])[key], joined)
    return _in_place_of(overall, joined)


def _in_place_of(old: CIResult, new: CIResult) -> CIResult:
    """Return another analysis of a statement, with what is known and guessed about its rows."""
    guess, dependence = old if old.doubt else new, tuple(dict.fromkeys(old.dependence + new.dependence))
    return replace(new, n=old.n, dependence=dependence, unadjusted=guess.unadjusted, doubt=guess.doubt)
