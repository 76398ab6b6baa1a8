"""The results paragraph: what was found, in words that can be pasted beside the methods."""

import statistics
from collections.abc import Iterator

from dagcheck.common.wording import counted, listed
from dagcheck.report import advice, estimates, phrases
from dagcheck.report.formatting import decimal
from dagcheck.report.result import CheckResult
from dagcheck.report.story import missable_effects

_NAMES = 12
_FINDINGS = 3


def results_paragraph(report: CheckResult) -> str:
    return " ".join([*_verdict(report), *_edits(report), *_effect(report), *advice.holdout(report, _NAMES)])


def _verdict(report: CheckResult) -> Iterator[str]:
    tested = counted(len(report.tested), "statement")
    if report.verdict == "contradicted":
        count = len(report.violations)
        verb = "was" if count == 1 else "were"
        yield f"The data contradicted the graph: {count:,} of the {tested} tested {verb} violated."
    elif report.verdict == "not_contradicted":
        yield f"The data did not contradict the graph: no violation was found in the {tested} tested."
    else:
        why = (
            f"the tests of {tested} could see too little"
            if report.tested
            else "nothing that it implies was tested"
        )
        yield f"The check was inconclusive, and does not support the graph: {why}."
    for at, finding in enumerate(report.findings[:_FINDINGS]):
        outcome = report.tests[finding.tests[0]]
        opening = "Another was" if at else "The leading violation was"
        yield f"{opening} between {phrases.sides(outcome, _NAMES)} ({', '.join(phrases.figures(outcome))})."
    if not report.violations and (sizes := missable_effects(report)):
        yield f"The median test had 80% power for an effect of {decimal(statistics.median(sizes))}."


def _edits(report: CheckResult) -> Iterator[str]:
    if not report.plan:
        return
    edits = listed((step.edit for step in report.plan), _NAMES, "; ")
    share = advice.percent(sum(step.misfit_removed for step in report.plan))
    yield f"{counted(len(report.plan), 'edit')} chosen on these data ({edits}) removed {share} of the misfit."
    if any(each.rank == 1 for finding in report.findings for each in finding.repairs[1:]):
        yield "Other edits fitted as well."
    plan = report.diagnosis.plan
    if plan and plan.adjustment_valid:
        some = "an" if any(plan.adjustment_valid) else "no"
        yield f"After the repair, {some} adjustment set of the graph as drawn remained valid."


def _effect(report: CheckResult) -> Iterator[str]:
    found, when = (
        report.diagnosis.estimates,
        {"yours": "under the graph as drawn", "plan": "after the repair"},
    )
    figures = [
        f"{estimates.figure(each)} {words}"
        for label, words in when.items()
        if found and (each := found.first(label))
    ]
    if figures:
        effect = f"{listed(report.graph.exposure)} on {listed(report.graph.outcome)}"
        yield f"The total effect of {effect}, with its 95% interval, was {' and '.join(figures)}."
