"""What each repair means for the choice of covariates."""

from dataclasses import replace
from itertools import islice

from dagcheck.diagnose.results import AdjustmentSets, Finding, Repair
from dagcheck.graph.adjustment import is_adjustment_set, minimal_adjustment_sets
from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import unrolled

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
