"""Everything that a check says beyond its tests."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dagcheck.data.spare import SpareColumn
from dagcheck.diagnose.consequences import with_data
from dagcheck.diagnose.edges import edge_effects
from dagcheck.diagnose.linear_model import LinearModels, has_violated_tetrads
from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.power import detectable_effects
from dagcheck.diagnose.results import Diagnosis
from dagcheck.diagnose.summaries import fisher_c, relabelling
from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.graph import Graph
from dagcheck.graph.identification import adjustment_of
from dagcheck.graph.implications import untestable_pairs
from dagcheck.regress.additive import Additive
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings


def bare_diagnosis(
    graph: Graph,
    outcomes: Sequence[Outcome],
    runner: Runner,
    settings: Settings,
    fit: Misfit | LinearModels,
) -> Diagnosis:
    """The figures that every checked graph gets, be it a rival or a repaired one on held-out rows."""
    return Diagnosis(
        misfit=fit.of(graph) if isinstance(fit, Misfit) else fit.misfit(graph),
        detectable=detectable_effects(outcomes, settings),
        fisher_c=fisher_c(outcomes, runner) if settings.statements == "shipley" else None,
    )


def diagnose(
    graph: Graph,
    outcomes: Sequence[Outcome],
    runner: Runner,
    settings: Settings,
    spare: Callable[[], Sequence[SpareColumn]] = tuple,
) -> Diagnosis:
    """`outcomes` and `runner` are those of the engine that gives the verdict.

    `spare` reads the table's other columns. The plan's graph keeps any scaffolding that `graph` has.
    """
    additive = Additive(runner.data, runner.plan.rng("additive"))
    misfit = Misfit.of_check(outcomes, additive)
    models = LinearModels(runner.data, outcomes) if has_violated_tetrads(outcomes) else None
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
    diagnosis = replace(
        bare_diagnosis(graph, outcomes, runner, settings, models or misfit),
        edges=edge_effects(graph, additive, runner, outcomes),
        adjustment=adjustment and with_data(adjustment, graph, additive),
        untestable=()
        if any(each.statement.kind == "tetrads" for each in outcomes)
        else tuple(untestable_pairs(graph)),
        relabelling=comparison,
        notes=tuple(notes),
    )
    if not any(outcome.status == "violated" for outcome in outcomes):
        return diagnosis
    # A check that passes does not pay for loading these.
    from dagcheck.diagnose.explanations import Explainer
    from dagcheck.diagnose.violations import with_violations

    explainer = Explainer(outcomes, additive, spare, runner)
    return with_violations(diagnosis, graph, outcomes, runner, settings, misfit, explainer, models)
