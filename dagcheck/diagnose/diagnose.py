"""Everything that a check says beyond its tests."""

from collections.abc import Sequence
from dataclasses import replace

from dagcheck.diagnose.consequences import adjustment_of, with_consequences
from dagcheck.diagnose.power import detectable_effects
from dagcheck.diagnose.results import Diagnosis, Repair
from dagcheck.diagnose.strength import largest_first
from dagcheck.diagnose.summaries import fisher_c, relabelling
from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import untestable_pairs
from dagcheck.graph.lags import PAST, without_past
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings

MAX_PROFILES = 4


def diagnose(graph: Graph, outcomes: Sequence[Outcome], runner: Runner, settings: Settings) -> Diagnosis:
    """`outcomes` and `runner` are those of the engine that gives the verdict."""
    adjustment, comparison, notes = None, None, []
    # The tests have run by now, so what cannot be added to them is a note and not an error.
    try:
        adjustment = adjustment_of(graph)
    except GraphError as unsupported:
        notes.append(str(unsupported))
    try:
        comparison = relabelling(graph, runner, settings) if settings.relabel else None
    except LimitError as too_large:
        notes.append(str(too_large))
    past = graph.neighbours.get(PAST, frozenset())
    diagnosis = Diagnosis(
        adjustment=adjustment,
        detectable=detectable_effects(outcomes, settings),
        untestable=tuple(pair for pair in untestable_pairs(graph) if not past.issuperset(pair)),
        fisher_c=fisher_c(outcomes, runner) if settings.statements == "shipley" else None,
        relabelling=comparison,
        notes=tuple(notes),
    )
    if any(outcome.status == "violated" for outcome in outcomes):
        return _with_violations(diagnosis, graph, outcomes, runner, settings)
    return diagnosis


def _with_violations(
    diagnosis: Diagnosis, graph: Graph, outcomes: Sequence[Outcome], runner: Runner, settings: Settings
) -> Diagnosis:
    # A check that passes does not pay for loading these.
    from dagcheck.diagnose.missingness import explained_by_gaps
    from dagcheck.diagnose.profiles import profile
    from dagcheck.diagnose.repair.findings import findings

    violated = [position for position, outcome in enumerate(outcomes) if outcome.status == "violated"]
    violated.sort(key=lambda position: largest_first(outcomes[position]))
    against_graph = [position for position in violated if outcomes[position].implied]
    found = findings(graph, outcomes, runner, settings) if against_graph else ()
    if diagnosis.adjustment:
        found = tuple(with_consequences(finding, diagnosis.adjustment) for finding in found)
    found = tuple(replace(each, repairs=tuple(map(_as_drawn, each.repairs))) for each in found)
    grouped = {position for finding in found for position in finding.tests}
    leading = list(dict.fromkeys([*(finding.tests[0] for finding in found), *violated]))
    profiles = {at: profile(outcomes[at], runner.data, runner.plan) for at in leading[:MAX_PROFILES]}
    return replace(
        diagnosis,
        findings=found,
        ungrouped=tuple(position for position in against_graph if position not in grouped),
        missingness=explained_by_gaps(graph, outcomes, leading, runner),
        profiles={position: shown for position, shown in profiles.items() if shown},
    )


def _as_drawn(repair: Repair) -> Repair:
    return replace(repair, graph=without_past(repair.graph))
