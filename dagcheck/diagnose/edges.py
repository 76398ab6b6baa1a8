"""Which of the drawn edges show in the data. One that does not may still exist, so this is never advice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from dagcheck.diagnose.results import EdgeEffect
from dagcheck.errors import Untestable
from dagcheck.graph.graph import Graph
from dagcheck.graph.separation import Nodes, Separation
from dagcheck.graph.statement import Statement
from dagcheck.regress.additive import Additive, Moments
from dagcheck.run.outcome import Outcome
from dagcheck.run.related.design_effect import allowed_for
from dagcheck.run.runner import Runner
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.gcm import gcm
from dagcheck.stats.partial_correlation import canonical_test
from dagcheck.stats.result import CIResult, strongest

# An edge with a trend of this size and p-value is not searched for a curve.
CLEAR_EFFECT, CLEAR_PVALUE = 0.2, 1e-3
# Related rows are allowed for if they have multiplied the variance of some test by this much.
NOTABLE_EXCESS = 1.5


def edge_effects(
    graph: Graph, additive: Additive, runner: Runner, outcomes: Sequence[Outcome]
) -> tuple[EdgeEffect, ...]:
    """For each edge between observed nodes, their relation given what would separate them without it."""
    effects, related = [], runner.design.matters_in((each.result for each in outcomes), NOTABLE_EXCESS)
    fit = lru_cache(maxsize=1)(additive.fit)  # the edges into one node share their fit
    known: dict[Statement, CIResult | None] = runner.for_these_nodes(("edges", related), dict)
    for edge, given in sorted(_separators(graph), key=lambda item: item[0][2]):
        result = None
        if given is not None and additive.usable(names := tuple(sorted((edge[0], edge[2], *given)))):
            if (statement := Statement((edge[0],), (edge[2],), given)) not in known:
                known[statement] = _test(statement, fit(names), runner, related)
            result = known[statement]
        figures = (result.effect, result.effect_interval, result.pvalue, result.shape) if result else ()
        effects.append(EdgeEffect(edge, *figures))
    return tuple(sorted(effects, key=lambda each: each.edge))


def _separators(graph: Graph) -> Iterator[tuple[tuple[str, str, str], Nodes | None]]:
    separation, observed = Separation(graph), set(graph.observed)
    dag = separation.graph
    for a, mark, b in graph.edges():
        if a not in observed or b not in observed:
            continue
        tail, head = (b, a) if b in dag.parents[a] else (a, b)
        if mark != "<->" and separation.screened_by_parents(head):
            yield (a, mark, b), tuple(sorted(dag.parents[head] & observed - {tail}))
        else:
            own = [(a, mark, b)] if mark == "<->" else [(tail, "->", head), (tail, "--", head)]
            yield (a, mark, b), Separation(dag.with_edges(removed=own)).separator(a, b)


def _test(statement: Statement, moments: Moments, runner: Runner, related: bool) -> CIResult | None:
    """A trend, and if that is not plain, a curve."""
    line, curve = (moments.features(statement.x, curved=each) for each in (False, True))
    y, given = moments.features(statement.y, curved=False), moments.features(statement.given)

    def test(x: list[int]) -> CIResult:
        if moments.design.simple and not related:
            return canonical_test(moments.correlations(x, y, given), moments.n, len(given), 0.0)
        rx, ry = moments.residuals(x, given), moments.residuals(y, given)
        result = gcm(rx, ry, moments.design.jackknife(), 0.0, "quadratic", runner.plan.rng("edge"))
        if not related:
            return result
        effect = runner.design.effect(statement, ResidualPair.on(runner.data.n_rows, moments.rows, rx, ry))
        return allowed_for(result, effect, 0.0)

    if not (line and y) or moments.n <= len(curve + y + given) + 3:
        return None
    try:
        trend = test(line)
        trend = trend if trend.shape else replace(trend, shape="categories")
        if curve == line or (abs(trend.effect or 0) >= CLEAR_EFFECT and trend.pvalue <= CLEAR_PVALUE):
            return trend
        return strongest([trend, replace(test(curve), shape="curve")])[1]
    except Untestable:
        return None
