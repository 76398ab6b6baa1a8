"""The plan, and the explanations that need no edit, in words."""

import shlex
from collections.abc import Iterator

from dagcheck.common.quoting import quote
from dagcheck.common.wording import counted, listed
from dagcheck.diagnose.results import Explanation
from dagcheck.report import phrases
from dagcheck.report.formatting import decimal
from dagcheck.report.identification import BRIEF
from dagcheck.report.result import CheckResult
from dagcheck.run.outcome import Outcome

_PLAIN_SCORE = 5


def percent(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"


def shows_plan(report: CheckResult) -> bool:
    """One finding that its edit explains in full needs no plan beside it."""
    plan = report.diagnosis.plan
    return bool(plan and plan.steps and (len(report.findings) > 1 or plan.left))


def removed(report: CheckResult) -> str:
    edits = "One edit removes" if len(report.plan) == 1 else f"{len(report.plan):,} edits remove"
    return f"{edits} {percent(sum(step.misfit_removed for step in report.plan))} of the misfit."


def baseline(report: CheckResult) -> Iterator[str]:
    """What comes first if violations are only about how the baseline variables relate to each other."""
    among = report.diagnosis.among_roots
    if among is None or (not report.diagnosis.adjustment and len(among.tests) < 2):
        return
    count, total = len(among.tests), len(report.violations)
    if 2 * count < total and not any(each.tests[0] in among.tests for each in report.findings[:1]):
        return
    which = (
        f"{count:,} of the {total:,} violations"
        if count < total
        else "The violation"
        if count == 1
        else f"All {count:,} violations"
    )
    harmless = (
        ""
        if not report.diagnosis.adjustment
        else f", and {'changes' if count == 1 else 'change'} no adjustment set"
    )
    names = ",".join(quote(name) if "," in name else name for name in among.roots)
    yield (
        f"{which} {'is' if count == 1 else 'are'} between variables that you drew with no cause{harmless}. "
        f"If you make no claim about how those relate, pass --unspecified {shlex.quote(names)}"
    )


def plan_rows(report: CheckResult, names: int | None) -> list[list[str]]:
    """A header, and for each step its edit, its share, and the violation that calls for it."""
    rows = [["Plan", "removes", "because these are related"]]
    for number, step in enumerate(report.plan, 1):
        outcome = report.tests[report.findings[step.finding].tests[0]]
        rows.append([f"{number}. {step.edit}", percent(step.misfit_removed), _because(outcome, names)])
    return rows


def _because(outcome: Outcome, names: int | None) -> str:
    return ": ".join(filter(None, [phrases.sides(outcome, names), phrases.effect(outcome)]))


def after_plan(report: CheckResult) -> str:
    plan = report.diagnosis.plan
    assert plan is not None
    left = "No violation is left."
    if plan.left:
        effect, count = report.tests[plan.left[0]].effect, len(plan.left)
        size = "" if effect is None else f", {'none above' if count > 1 else 'of'} {decimal(abs(effect))}"
        left = f"What is left is {counted(count, 'violation')}{size}."
    lost = (
        counted(plan.statements_lost, "testable statement")
        if plan.statements_lost > 0
        else "no testable statement"
    )
    return f"{left} The {'edit costs' if len(plan.steps) == 1 else 'edits cost'} {lost}."


def explained(explanation: Explanation) -> str:
    name, *sources = explanation.variables
    if explanation.kind == "derived_column":
        return f"{name} is computed from {' and '.join(sources)}, so draw it as an effect, or leave it out."
    if explanation.kind == "several_factors":
        return f"The items of {name} are not one factor. These go apart from the rest: {listed(sources, 12)}."
    if explanation.kind == "omitted_column":
        return f"The column {name}, not in your graph, accounts for this as a common cause or a mediator."
    return (
        f"This would also go if {name} were a noisy or banded measure, "
        f"with a reliability of {explanation.reliability:.2f}."
    )


def holdout(report: CheckResult, limit: int | None) -> Iterator[str]:
    if (held := report.diagnosis.holdout) is None:
        return
    result = {
        "contradicted": f"is contradicted by {held.violated:,} of {counted(held.tested, 'statement')}"
        + ("" if held.largest_effect is None else f", none above {decimal(abs(held.largest_effect))}"),
        "not_contradicted": f"passes {counted(held.tested, 'statement')}",
        "inconclusive": "could hardly be tested" if held.tested else "has nothing left to test",
    }[held.verdict]
    graph = "the repaired graph" if report.plan else "your graph"
    yield f"On {counted(held.n, 'further row')}, which had no part in the above, {graph} {result}."


def unseen_edges(report: CheckResult, limit: int | None) -> Iterator[str]:
    sized = [each for each in report.diagnosis.edges if each.pvalue is not None]
    faint = [each for each in sized if (each.pvalue or 0) > report.settings.alpha]
    # An effect that would be plain on independent rows does show, whatever it proves.
    doubtful = [
        each
        for each in faint
        if report.dependence and abs(each.effect or 0) * report.n_rows**0.5 > _PLAIN_SCORE
    ]
    unseen = [each for each in faint if each not in doubtful]
    if unseen:
        edges = listed((" ".join(each.edge) for each in unseen), limit and max(limit // 3, 2))
        if len(unseen) < len(sized):
            which = f"{len(unseen):,} of {len(sized):,} edges {'does' if len(unseen) == 1 else 'do'} not show"
        else:
            which = {1: "Your edge does not show", 2: "Neither edge shows"}.get(len(sized), "No edge shows")
        yield f"{which} in the data: {edges}. A faint edge can still be real."
    if (limit is None or limit > BRIEF) and (seen := [each for each in sized if each not in faint]):
        effects = (f"{' '.join(each.edge)} ({decimal(each.effect or 0)})" for each in seen)
        yield f"These show, with their effects: {listed(effects, limit)}."
    if (limit is None or limit > BRIEF) and doubtful:
        edges = listed((" ".join(each.edge) for each in doubtful), limit)
        yield f"These show, but related rows could explain that: {edges}."
