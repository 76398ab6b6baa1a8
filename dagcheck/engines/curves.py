"""Curves as vectors whose plain inner product is the integral of the curves' product."""

import numpy as np

from dagcheck.data.dataset import Floats, Variable
from dagcheck.engines.encoding import principal_axes

MAX_SCORES = 40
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
