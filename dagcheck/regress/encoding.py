"""Variables as numeric columns, for regressions and statistics."""

from collections.abc import Sequence

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Variable

COLLINEAR = 1e-12  # a variance this small, relative to the largest, is rounding error


def indicators(values: Floats) -> Floats:
    """One 0/1 column for each value that occurs."""
    return (values[:, None] == np.unique(values)).astype(float)


def standardised(values: Floats) -> Floats:
    """Mean 0 and variance 1 in each column, at any scale. A constant column becomes 0."""
    # Dividing first keeps the squares of 1e200 finite.
    scaled = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    centred = scaled - scaled.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, np.inf)


def robust_range(values: Floats) -> float:
    """The range without the extreme rows, one of which could make all other differences look like nothing."""
    return float(np.ptp(np.quantile(values, [0.05, 0.95], method="nearest")) or np.ptp(values))


def design_matrix(variables: Sequence[Variable], n: int) -> Floats:
    """Predictors for a learner: standardised numbers, and indicators for each nominal level."""
    blocks = [
        indicators(variable.values) if variable.kind == "nominal" else standardised(variable.values)
        for variable in variables
    ]
    return np.column_stack([np.empty((n, 0)), *blocks])


def response(variable: Variable) -> Floats:
    """A variable as regression targets: one standardised column, or an indicator for each nominal level."""
    if variable.kind == "nominal":
        columns = indicators(variable.values)
        return columns[:, 1:] if columns.shape[1] == 2 else columns
    return standardised(variable.values).reshape(len(variable.values), -1)


def principal_axes(matrix: Floats, smallest: float) -> tuple[Floats, Floats]:
    """Orthonormal axes for the rows of `matrix`, and the sum of squares along each, largest first.

    Axes under `smallest` times the largest are left out. Only the smaller Gram matrix is formed.
    """
    wide = matrix.shape[1] > len(matrix)
    values, vectors = np.linalg.eigh(matrix @ matrix.T if wide else matrix.T @ matrix)
    kept = np.flatnonzero(values > smallest * values.max(initial=0.0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return (matrix.T @ vectors / np.sqrt(values) if wide else vectors), values
