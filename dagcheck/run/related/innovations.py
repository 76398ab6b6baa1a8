"""A test of two series in their innovations: what the rows before each row do not predict of it.

Two drifts line up by chance, but the surprises in them do not (Haugh 1976). This is a regression with
autoregressive errors (Cochrane and Orcutt 1949). One filter, which makes the errors independent, is applied
to both sides and to the features of the given variables.
"""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dagcheck.common.arrays import ALL_ROWS, Floats
from dagcheck.data.dataset import Dataset
from dagcheck.data.relations import Relation
from dagcheck.engines.base import Plan
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.additive import transforms
from dagcheck.regress.basis import FREE, MOST_ROWS, Basis, features_of, scales_of
from dagcheck.regress.canonical import by_content
from dagcheck.regress.encoding import encode
from dagcheck.regress.hazard import column_to_test
from dagcheck.regress.ridge import Ridge
from dagcheck.regress.row_blocks import RowBlocks
from dagcheck.run.related.sorting import is_counter, is_sorted, restarts
from dagcheck.stats.effective_size import Correlogram, ResidualPair, adjust_for_effective_n
from dagcheck.stats.gcm import gcm
from dagcheck.stats.linalg import COLLINEAR
from dagcheck.stats.pair_classes import Lags
from dagcheck.stats.result import CIResult
from dagcheck.stats.transforms import standardised

# The filter reaches a year back in monthly data, if there are this many rows for each of its lags.
MAX_LAGS, ROWS_PER_LAG = 12, 10
# Innovations are capped at this many standard deviations, or the joins of stacked series would be the test.
CAP = 2.0
# If the other side is more persistent than this given a sorted one, both are series that grow.
PERSISTENT = 0.5
MOST_LEVELS = 300


def innovations_test(data: Dataset, statement: Statement, series: Relation, plan: Plan) -> CIResult:
    """Test for a trend, or a difference between categories, on the first `MOST_ROWS` rows of a series."""
    rows = series.order[data.complete(statement.names)[series.order]][:MOST_ROWS]
    try:
        result = _test(data.take(rows, statement.names), statement, series.about.declared, plan)
    except Untestable as untestable:
        return CIResult.skip(untestable, len(rows))
    return replace(result, shape=result.shape or "categories", within=series.about)


def _test(table: Dataset, statement: Statement, declared: bool, plan: Plan) -> CIResult:
    n, sides = table.n_rows, (statement.x, statement.y)
    if (lags := min(MAX_LAGS, n // ROWS_PER_LAG)) < 2:
        raise Untestable("the series is too short")
    x, y = (_centred(_columns(table, side, statement.given)) for side in sides)
    targets, (features, scales) = np.vstack([x, y]), _features(table, statement.given)
    spans, errors = [slice(len(x)), slice(len(x), None)], cache(partial(_errors, targets, features, scales))
    fixed = []
    for side, own, other in zip(sides, spans, spans[::-1], strict=True):
        for values in (table.variables[name].values for name in side):
            # A side that the order fixes has no innovations. Its pattern is the very thing to test.
            if (is_index := is_counter(values) or restarts(values)) or (is_sorted(values) and not declared):
                given_it = _without(errors()[own], errors()[other])
                if is_index or _persistence(given_it) < PERSISTENT:
                    fixed.append(given_it)
    if fixed:
        weights = _nearer_a_unit_root(_whitening(fixed[0], lags), n)
        _, innovations, fitted_df = _filtered_fit(targets, features, scales, weights)
    else:
        time = np.linspace(-1, 1, n)
        features, scales = np.vstack([features, np.ones(n), time, time**2]), np.append(scales, [FREE] * 3)
        weights = _whitening(_errors(targets, features, scales), lags)
        _, innovations, fitted_df = _filtered_fit(targets, features, scales, weights)
        innovations = _centred(_capped(_capped(innovations)))
    rx, ry = (innovations[span].T for span in spans)
    design = table.design.take(np.arange(lags, n))
    units = design.jackknife(fitted_df + lags if design.clusters is None else 1.0)
    result = gcm(rx, ry, units, plan.tolerance, "quadratic", plan.rng("innovations"))
    if design.clusters is not None or fixed:
        return result
    # One filter cannot make both sides white, and a season may outlast it.
    rows = np.arange(design.n)
    left = Correlogram(Lags(rows), ResidualPair.on(design.n, rows, rx, ry))
    if not left.is_evident:
        return result
    return adjust_for_effective_n(result, design.n / left.inflation, 1.0, plan.tolerance)


def _errors(targets: Floats, features: Floats, scales: Floats) -> Floats:
    """A fit to the levels would follow their drift by chance, so this one is made to the differences."""
    return targets - _filtered_fit(targets, features, scales, np.array([-1.0, 1.0]))[0] @ features


def _columns(table: Dataset, side: tuple[str, ...], given: tuple[str, ...]) -> Floats:
    rows = np.arange(table.n_rows)
    found = [transforms(column_to_test(table, name, given, smooth=True), rows) for name in side]
    return np.vstack([features[:count] for features, count in found], dtype=float)


def _features(table: Dataset, given: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Return the centred basis of the given variables, with the features down, and their scales."""
    n = table.n_rows
    columns = [encode(each) for each in by_content(table.variables[name] for name in given)]
    if any(column.levels > min(n / 4, MOST_LEVELS) for column in columns):
        raise Untestable("a given category has too many levels")
    terms = Basis(columns, RowBlocks(table.design, np.ones(n, dtype=bool))).terms()
    return _centred(features_of(terms, ALL_ROWS, n)), scales_of(terms)


def _filtered_fit(
    targets: Floats, features: Floats, scales: Floats, weights: Floats
) -> tuple[Floats, Floats, float]:
    """Return the coefficients, residuals and degrees of freedom of a ridge regression on filtered columns."""
    left, right = _filtered(targets, weights), _filtered(features, weights)
    fit = Ridge(right @ right.T, scales, left.shape[1]).fit(left @ right.T, np.vecdot(left, left))
    residuals = left - fit.coefficients @ right
    varies = np.vecdot(residuals, residuals) > COLLINEAR * left.shape[1]
    return fit.coefficients, residuals * varies[:, None], float(fit.fitted_df.max(initial=0))


def _filtered(series: Floats, weights: Floats) -> Floats:
    return np.array([np.correlate(each, weights) for each in series])


def _whitening(errors: Floats, lags: int) -> Floats:
    """Return the weights of the autoregression that leaves least of these series, oldest row first."""
    windows = sliding_window_view(standardised(errors.T).T, lags + 1, axis=1)
    moments = np.sum([each.T @ each for each in map(np.ascontiguousarray, windows)], axis=0)
    return np.append(-np.linalg.lstsq(moments[:-1, :-1], moments[:-1, -1])[0], 1.0)


def _nearer_a_unit_root(weights: Floats, n: int) -> Floats:
    """Make a filter as persistent as its estimate allows, as Roy, Falk and Fuller (2004) do to test a trend.

    A line through a drifting series takes much of the drift along, so its errors seem to fade too soon.
    """
    gain = max(float(weights.sum()), 0.0)
    moved = weights.copy()
    moved[-2] -= min(gain, math.sqrt(2 * gain / n) + 4 / n)
    return moved


def _without(predictors: Floats, series: Floats) -> Floats:
    return series - np.linalg.lstsq(predictors.T, series.T)[0].T @ predictors


def _persistence(errors: Floats) -> float:
    return float(np.sum(errors[:, 1:] * errors[:, :-1]) / (np.sum(errors**2) + 1e-300))


def _centred(series: Floats) -> Floats:
    return series - series.mean(axis=1, keepdims=True)


def _capped(series: Floats) -> Floats:
    return standardised(series.T).T.clip(-CAP, CAP)
