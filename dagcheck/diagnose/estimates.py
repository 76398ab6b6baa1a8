"""How far the estimate of the effect moves between adjustment sets, and after the edits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset
from dagcheck.diagnose.consequences import Validity, sets_after_edit
from dagcheck.diagnose.doubly_robust import total_effect
from dagcheck.diagnose.results import Diagnosis, Difference, Estimate, Estimates
from dagcheck.errors import Untestable, UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.identification import adjustment_of
from dagcheck.graph.lags import unrolled
from dagcheck.graph.separation import Nodes
from dagcheck.graph.statement import Statement
from dagcheck.run.runner import Runner
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.effects import critical_value

MOST_ROWS = 50_000
MOST_EDITS = 8


def require_estimable(graph: Graph, data: Dataset) -> None:
    if len(graph.exposure) != 1 or len(graph.outcome) != 1:
        raise UsageError("--estimate needs one exposure and one outcome. Pass --exposure and --outcome.")
    adjustment_of(graph)  # raises where adjustment is not defined
    for role, name in (("exposure", graph.exposure[0]), ("outcome", graph.outcome[0])):
        if name not in graph.observed:
            raise UsageError(f"--estimate needs a column for the {role} {name}, which is not measured.")
        variable = data.variables[name]
        if variable.kind != "binary" and (variable.levels or not variable.plain):
            raise UsageError(
                f"--estimate needs a binary or numeric {role}, and {name} is of type {variable.kind}. "
                "DoWhy and DoubleML estimate more kinds of effect."
            )


@dataclass(frozen=True)
class _Fit:
    value: float
    influence: Floats  # for all rows that have the exposure and the outcome
    excess: float  # of its variance, from related rows
    n: int
    poor_overlap: float | None


class _Estimator:
    def __init__(self, graph: Graph, runner: Runner) -> None:
        self._ends, self._runner, data = (graph.exposure, graph.outcome), runner, runner.data
        usable = data.complete(graph.exposure + graph.outcome)
        self._rows = data.design.subsample(MOST_ROWS, runner.plan.rng("estimate"), usable)
        self._design = data.design.take(self._rows)
        self._fits: dict[Nodes, _Fit] = {}

    def estimate(self, label: str, names: Nodes) -> Estimate:
        fit = self._fit(names)
        interval = self._interval(fit.value, fit.influence, fit.excess)
        return Estimate(label, names, fit.value, interval, fit.n, fit.poor_overlap)

    def difference(self, first: Nodes, second: Nodes, among: int) -> Difference:
        """The two share their rows, so it is far more precise than either (Lu and White, 2014)."""
        a, b = self._fit(first), self._fit(second)
        value, excess = a.value - b.value, max(a.excess, b.excess)
        return Difference(
            (first, second), value, self._interval(value, a.influence - b.influence, excess, among)
        )

    def _interval(
        self, value: float, influence: Floats, excess: float, among: int = 1
    ) -> tuple[float, float]:
        jackknife = self._design.jackknife()
        half = critical_value(jackknife.residual_df, among) * math.sqrt(
            excess * jackknife.variance(influence)
        )
        return value - half, value + half

    def _fit(self, names: Nodes) -> _Fit:
        if names not in self._fits:
            data, question = self._runner.data, Statement(*self._ends, names)
            kept = data.complete(names)[self._rows]
            rows = self._rows[kept]
            effect = self._runner.remembered(
                ("effect", question),
                lambda: total_effect(
                    data.take(rows, question.names), question, self._runner.plan.rng("folds")
                ),
            )
            influence = np.zeros(len(kept))
            influence[kept] = effect.influence / (self._design.shares @ kept)
            residuals = ResidualPair.on(data.n_rows, rows, *effect.residuals)
            excess = self._runner.design.effect(question, residuals).residual
            self._fits[names] = _Fit(effect.value, influence, excess, len(rows), effect.poor_overlap)
        return self._fits[names]


def estimates(graph: Graph, diagnosis: Diagnosis, runner: Runner) -> Estimates | None:
    if diagnosis.adjustment is None:
        return None
    estimator, found, lacking = _Estimator(graph, runner), [], []
    for label, names in _questions(diagnosis, diagnosis.adjustment.sets, Validity(runner.data)):
        try:
            if names is None:
                raise Untestable("no adjustment set identifies the effect")
            found.append(estimator.estimate(label, names))
        except Untestable as reason:
            lacking.append((label, str(reason)))
    pairs = list(combinations([each for each in found if each.graph == "yours"], 2))
    widest = max(pairs, key=lambda pair: abs(pair[0].estimate - pair[1].estimate), default=None)
    levels = (runner.data.variables[name].levels for name in graph.exposure + graph.outcome)
    difference = widest and estimator.difference(widest[0].adjust, widest[1].adjust, len(pairs))
    return Estimates(tuple(found), tuple(dict.fromkeys(lacking)), difference, next(levels), next(levels))


def _questions(
    diagnosis: Diagnosis, yours: tuple[Nodes, ...], validity: Validity
) -> Iterator[tuple[str, Nodes | None]]:
    """After an edit, the user's first set that is still valid serves, so that nothing moves by chance."""

    def set_for(edited: Graph) -> Nodes | None:
        graph = unrolled(edited)
        kept = next((names for names in yours if validity.holds(graph, names)), None)
        return next(iter(sets_after_edit(graph)), None) if kept is None else kept

    yield from (("yours", names) for names in yours or [None])
    if diagnosis.plan and diagnosis.plan.steps:
        yield "plan", set_for(diagnosis.plan.graph)
    leading = {
        each.edit: each for finding in diagnosis.findings for each in finding.repairs if each.rank == 1
    }
    changing = [
        each for each in leading.values() if (not each.adjustment_valid[0] if yours else each.adjustment_sets)
    ]
    yield from ((each.edit, set_for(each.graph)) for each in changing[:MOST_EDITS])
