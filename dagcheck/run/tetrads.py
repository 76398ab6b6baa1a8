"""Groups of tetrads on a table."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Variable
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Tetrads
from dagcheck.run.related.design_effect import allowed_for
from dagcheck.run.runner import SMALL_PVALUE, Runner
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.result import CIResult, max_pvalue
from dagcheck.stats.tetrads import leftovers, tetrad_test
from dagcheck.stats.transforms import normal_scores, standardised

SPARE_ROWS = 10


def is_linear(variable: Variable) -> bool:
    """Whether it is one number, which a linear model can hold."""
    return variable.kind in ("continuous", "count", "binary", "ordinal")


def tetrad_results(groups: Sequence[Tetrads], runner: Runner) -> list[CIResult]:
    results = []
    for group in groups:
        try:
            results.append(_result(group, runner))
        except Untestable as untestable:
            results.append(CIResult.skip(untestable, int(runner.data.complete(group.x).sum())))
    return results


def _result(group: Tetrads, runner: Runner) -> CIResult:
    data, plan = runner.data, runner.plan
    pair, others = ([data.variables[name] for name in side] for side in (group.x, group.y))
    usable = list(filter(is_linear, others))
    if unusable := [each for each in pair + others * (len(usable) < 2) if not is_linear(each)]:
        raise Untestable(
            f"tetrads need numbers or ordered levels, and {unusable[0].name} is {unusable[0].kind}"
        )
    rows = data.complete(group.x)
    usable = [each for each in usable if each.observed[rows].any()]
    if len(usable) < 2 or rows.sum() < len(usable) + SPARE_ROWS:
        raise Untestable(f"too few complete rows for tetrads of {len(group.names)} variables")
    units = data.design.take(rows).jackknife(2.0)
    classical = runner.engine.name == "linear" and data.design.simple

    def test(ordinal_scale: Callable[[Floats], Floats]) -> CIResult:
        columns = np.column_stack([_filled(each.take(rows), ordinal_scale) for each in pair + usable])
        rx, ry = leftovers(columns[:, :2], columns[:, 2:], units)
        result = tetrad_test(rx, ry, units, plan.tolerance, None if classical else plan.rng("tetrads"))
        worst = int(np.argmax(np.abs(units.moments(rx, ry)[0]) / np.sqrt(units.shares @ ry**2 + 1e-12)))
        if result.pvalue <= max(SMALL_PVALUE, plan.level):
            effect = runner.design.effect(group, ResidualPair.on(data.n_rows, rows, rx[:, 0], ry[:, worst]))
            result = allowed_for(result, effect, plan.tolerance)
        return replace(result, side=usable[worst].name)

    result = test(standardised)
    # Levels bend the relations a little, and are no fault of the graph if another spacing straightens them.
    if (
        result.pvalue <= SMALL_PVALUE
        and not classical
        and any(each.kind == "ordinal" for each in pair + usable)
    ):
        result = max_pvalue(result, test(normal_scores))
    return result


def _filled(variable: Variable, ordinal_scale: Callable[[Floats], Floats]) -> Floats:
    """A gap counts as the mean. That scales a variable's covariances with both of the pair alike."""
    column, scale = (
        np.zeros(len(variable.values)),
        ordinal_scale if variable.kind == "ordinal" else standardised,
    )
    column[variable.observed] = scale(variable.values[variable.observed])
    return column
