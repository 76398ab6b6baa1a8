"""What each repair means for the choice of covariates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from dagcheck.diagnose.results import AdjustmentSets, Finding, Repair, RootViolations
from dagcheck.graph.adjustment import is_adjustment_set, minimal_adjustment_sets
from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import unrolled
from dagcheck.graph.scaffold import with_unspecified
from dagcheck.run.outcome import Outcome

# A graph can have exponentially many minimal sets.
MAX_SETS = 20
MAX_SETS_OF_REPAIR = 5


def adjustment_of(graph: Graph) -> AdjustmentSets | None:
    """None without both an exposure and an outcome. Raises `GraphError` where sets are not defined."""
    if not graph.exposure or not graph.outcome:
        return None
    sets = _sets(unrolled(graph), MAX_SETS + 1)
    return AdjustmentSets(graph.exposure, graph.outcome, sets[:MAX_SETS], truncated=len(sets) > MAX_SETS)


def with_consequences(finding: Finding, adjustment: AdjustmentSets) -> Finding:
    return replace(finding, repairs=tuple(_judged(repair, adjustment) for repair in finding.repairs))


def _judged(repair: Repair, adjustment: AdjustmentSets) -> Repair:
    graph = unrolled(repair.graph)
    question = (graph, adjustment.exposure, adjustment.outcome)
    return replace(
        repair,
        adjustment_valid=tuple(is_adjustment_set(*question, names) for names in adjustment.sets),
        adjustment_sets=_sets(graph, MAX_SETS_OF_REPAIR),
    )


def _sets(graph: Graph, limit: int) -> tuple[tuple[str, ...], ...]:
    """Smallest first."""
    found = islice(minimal_adjustment_sets(graph, graph.exposure, graph.outcome), limit)
    return tuple(sorted(found, key=lambda names: (len(names), names)))


def among_roots(
    graph: Graph, outcomes: Sequence[Outcome], adjustment: AdjustmentSets | None
) -> RootViolations | None:
    """The violations between baseline variables, if no relation among those would spoil an adjustment set."""
    roots = {node for node in graph.observed if not graph.parents[node] and graph.children[node]} - set(
        graph.exposure
    )
    violated = (at for at, each in enumerate(outcomes) if each.implied and each.status == "violated")
    tests = tuple(at for at in violated if roots.issuperset(outcomes[at].x + outcomes[at].y))
    if not tests or graph.type != "dag":
        return None
    involved = sorted({name for at in tests for name in outcomes[at].x + outcomes[at].y})
    if adjustment:
        # Baseline variables that happened to pass are as little claimed to be unrelated as the others.
        for group in (sorted(roots), involved):
            wider = unrolled(with_unspecified(graph, [group]))
            if all(is_adjustment_set(wider, graph.exposure, graph.outcome, each) for each in adjustment.sets):
                return RootViolations(tests, tuple(group))
        return None
    return RootViolations(tests, tuple(involved))
