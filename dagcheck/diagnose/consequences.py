"""What the data, and each repair, mean for the choice of covariates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from dagcheck.data.dataset import Dataset
from dagcheck.diagnose.results import Repair, RepairPlan, RootViolations
from dagcheck.engines.determinism import determined_by
from dagcheck.errors import Untestable
from dagcheck.graph.adjustment import is_adjustment_set
from dagcheck.graph.graph import Graph
from dagcheck.graph.identification import MAX_SETS, AdjustmentSets, Instrument, OwnSet, smallest_sets
from dagcheck.graph.lags import unrolled
from dagcheck.graph.scaffold import with_unspecified
from dagcheck.graph.separation import Nodes
from dagcheck.regress.additive import Additive
from dagcheck.run.outcome import Outcome

MAX_SETS_OF_REPAIR = 5

Edited = TypeVar("Edited", Repair, RepairPlan)


class Validity:
    """Judges adjustment sets. One that fixes a variable exactly counts as holding it."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._fixed: dict[Nodes, set[str]] = {}

    def holds(self, graph: Graph, names: Nodes) -> bool:
        fixed = self._fixed_by(names).intersection(graph.observed) - {*graph.exposure, *graph.outcome}
        return is_adjustment_set(graph, graph.exposure, graph.outcome, [*names, *fixed])

    def _fixed_by(self, names: Nodes) -> set[str]:
        if names not in self._fixed:
            plain = {name: each for name, each in self._data.variables.items() if each.kind != "survival"}
            given = [plain.pop(name) for name in names if name in plain]
            rows = self._data.complete(each.name for each in given)
            self._fixed[names] = determined_by(list(plain.values()), given, rows)
        return self._fixed[names]


def with_data(adjustment: AdjustmentSets, graph: Graph, additive: Additive) -> AdjustmentSets:
    own = adjustment.adjusted
    if own and not own.valid and Validity(additive.source).holds(unrolled(graph), own.names):
        adjustment = replace(adjustment, adjusted=OwnSet(own.names), sets=(own.names,), truncated=False)
    sized = (
        replace(each, first_stage_f=_first_stage(each, graph.exposure[0], additive))
        if at < MAX_SETS
        else each
        for at, each in enumerate(adjustment.instruments)
    )
    return replace(adjustment, instruments=tuple(sized))


def _first_stage(instrument: Instrument, exposure: str, additive: Additive) -> float | None:
    """Wald's F for the instrument in a regression of the exposure, with the design's robust variance."""
    names = (exposure, instrument.instrument, *instrument.given)
    if exposure not in additive.source.variables or not additive.usable(names):
        return None
    if not additive.source.complete(names)[additive.rows].any():
        return None
    moments = additive.fit(names)
    x, z = (moments.features([name], curved=False) for name in names[:2])
    given = moments.features(instrument.given)
    if len(x) != 1 or not z:
        return None
    try:
        jackknife = moments.design.jackknife(1 + len(z) + len(given) * moments.design.simple)
    except Untestable:
        return None
    rz = moments.residuals(z, given)
    score = jackknife.moments(rz, moments.residuals(x, given))[:, 0]
    errors = rz * moments.residuals(x, given + z)
    blocks = jackknife.deviations(lambda rows: errors[rows], np.zeros(len(z)))
    return float(score @ np.linalg.pinv(np.sum([each.T @ each for each in blocks], axis=0)) @ score / len(z))


def with_consequences(edited: Edited, adjustment: AdjustmentSets, validity: Validity) -> Edited:
    graph = unrolled(edited.graph)
    return replace(
        edited,
        adjustment_valid=tuple(validity.holds(graph, names) for names in adjustment.sets),
        adjustment_sets=sets_after_edit(graph),
    )


def sets_after_edit(graph: Graph) -> tuple[Nodes, ...]:
    """With the user's own covariates, unless the edit leaves no set that holds them."""
    return smallest_sets(graph, MAX_SETS_OF_REPAIR) or smallest_sets(
        replace(graph, adjusted=()), MAX_SETS_OF_REPAIR
    )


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
