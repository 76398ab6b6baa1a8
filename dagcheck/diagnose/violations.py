"""What is said about a check's violations: findings, their explanations, a plan and plots."""

from collections.abc import Sequence
from dataclasses import replace

from dagcheck.diagnose.consequences import Validity, among_roots, with_consequences
from dagcheck.diagnose.explanations import Explainer
from dagcheck.diagnose.linear_model import LinearModels
from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.missingness import explained_by_gaps
from dagcheck.diagnose.profiles import profile
from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.factors import FactorRepair
from dagcheck.diagnose.repair.findings import findings
from dagcheck.diagnose.repair.plan import Planner, planned_first
from dagcheck.diagnose.results import Diagnosis, Finding, Profile
from dagcheck.diagnose.strength import against_graph, largest_first
from dagcheck.graph.graph import Graph
from dagcheck.graph.scaffold import as_drawn
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings

FEWEST_PROFILES = 4
MAX_EXPLAINED = 3


def with_violations(
    diagnosis: Diagnosis,
    graph: Graph,
    outcomes: Sequence[Outcome],
    runner: Runner,
    settings: Settings,
    misfit: Misfit,
    explainer: Explainer,
    models: LinearModels | None,
) -> Diagnosis:
    violated = [position for position, outcome in enumerate(outcomes) if outcome.status == "violated"]
    violated.sort(key=lambda position: largest_first(outcomes[position]))
    against = against_graph(outcomes)
    constraints, plan = Constraints(graph, settings.order, settings.forbid), None
    # Tetrads come last, so the statements keep their positions.
    statements = [each for each in outcomes if each.statement.kind == "independence"]
    found: tuple[Finding, ...] = ()
    if models and any(at >= len(statements) for at in violated):
        found, plan = FactorRepair(graph, outcomes, models, constraints).run()
    elif against:
        found, base = findings(graph, statements, runner, settings, misfit)
        found = tuple(
            replace(each, explanations=explainer.of(outcomes[each.tests[0]])) if at < MAX_EXPLAINED else each
            for at, each in enumerate(found)
        )
    leading = [
        at for at in dict.fromkeys([*(each.tests[0] for each in found), *violated]) if at < len(statements)
    ]
    gaps = explained_by_gaps(graph, outcomes, leading, runner)
    if found and not plan:
        planner = Planner(graph, base, outcomes, constraints, misfit)
        plan = planner.plan(found, [at for at, each in enumerate(found) if each.tests[0] in gaps])
        found = planned_first(found, plan)
    if adjustment := diagnosis.adjustment:
        validity = Validity(runner.data)
        found = tuple(
            replace(each, repairs=tuple(with_consequences(one, adjustment, validity) for one in each.repairs))
            for each in found
        )
        plan = plan and with_consequences(plan, adjustment, validity)
    grouped = {position for finding in found for position in finding.tests}
    plotted = [] if settings.covariance else leading[: max(len(found), FEWEST_PROFILES)]  # a matrix has none
    profiles = {at: _profile(outcomes[at], runner) for at in plotted}
    return replace(
        diagnosis,
        findings=tuple(_as_shown(each, outcomes) for each in found),
        ungrouped=tuple(position for position in against if position not in grouped),
        plan=plan,
        among_roots=among_roots(graph, statements, diagnosis.adjustment),
        missingness=gaps,
        profiles={position: shown for position, shown in profiles.items() if shown},
    )


def _profile(outcome: Outcome, runner: Runner) -> Profile | None:
    key = "profile", outcome.statement, outcome.result
    return runner.remembered(key, lambda: profile(outcome, runner.data, runner.plan))


def _as_shown(finding: Finding, outcomes: Sequence[Outcome]) -> Finding:
    repairs = tuple(replace(each, graph=as_drawn(each.graph)) for each in finding.repairs)
    return replace(finding, repairs=repairs, statement=outcomes[finding.tests[0]].statement)
