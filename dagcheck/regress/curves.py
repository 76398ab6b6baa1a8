"""Curves as vectors whose plain inner product is the integral of the curves' product."""

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Variable
from dagcheck.stats.linalg import COLLINEAR, principal_axes

MAX_SCORES = 40
SPARE_ROWS = 8  # beyond those that any linear rule could fit
SMALLEST_SCORE = 1e-8  # a component's variance, relative to the first's


def grid_of(curve: Variable) -> Floats:
    return np.arange(curve.values.shape[1], dtype=float) if curve.grid is None else curve.grid


def spans(grid: Floats) -> Floats:
    """The share of the grid that each point stands for. An even grid gives equal shares."""
    widths = np.abs(np.gradient(grid)) if len(grid) > 1 else np.ones(1)
    return widths / widths.sum()


def interpolated(values: Floats, grid: Floats) -> Floats:
    """Each row joined by straight lines across its gaps, and level beyond its first and last points."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    filled = values.copy()
    for row in np.flatnonzero(gaps.any(axis=1)):
        seen = ~gaps[row]
        filled[row] = np.interp(grid, grid[seen], values[row, seen])
    return filled


def as_vectors(values: Floats, grid: Floats) -> Floats:
    return interpolated(values, grid) * np.sqrt(spans(grid))


def leading_axes(centred: Floats) -> Floats:
    """The principal axes that regressions on or of a curve use."""
    return principal_axes(centred, SMALLEST_SCORE)[0][:, :MAX_SCORES]


def rescaled(values: Floats) -> Floats:
    """Curves of a moderate size, whatever their units."""
    return values / max(float(np.nanmax(np.abs(values))), np.finfo(float).tiny)


def scores(curve: Variable) -> Floats:
    """Principal component scores on one common scale, so a ridge penalty on them is the functional one."""
    vectors = as_vectors(rescaled(curve.values), grid_of(curve))
    centred = vectors - vectors.mean(axis=0)
    components = centred @ leading_axes(centred)
    return components / components[:, 0].std() if components.size else components


def is_linear_in(variable: Variable, curve: Variable) -> bool:
    """Whether a number or curve is an exact linear function of `curve`."""
    source, target = (_centred(each) for each in (curve, variable))
    if len(source) > source.shape[1] + SPARE_ROWS:
        left = target - source @ np.linalg.lstsq(source, target)[0]
    else:
        # With few rows any values fit some rule, so only the usual ones count: a multiple, or the average.
        if target.shape != source.shape:
            source = source.mean(axis=1, keepdims=True)
        left = target - source * (source * target).sum() / ((source**2).sum() or 1.0)
    return bool((left**2).sum() < COLLINEAR * (target**2).sum())


def _centred(variable: Variable) -> Floats:
    values = rescaled(variable.values)
    matrix = interpolated(values, grid_of(variable)) if values.ndim == 2 else values[:, None]
    return matrix - matrix.mean(axis=0)
