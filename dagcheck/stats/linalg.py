"""Principal axes and orthonormal bases."""

import numpy as np

from dagcheck.common.arrays import Floats

COLLINEAR = 1e-12  # a variance this small, relative to the largest, is rounding error


def principal_axes(matrix: Floats, smallest: float) -> tuple[Floats, Floats]:
    """Orthonormal axes for the rows of `matrix`, and the sum of squares along each, largest first.

    Axes under `smallest` times the largest are left out. Only the smaller Gram matrix is formed.
    """
    wide = matrix.shape[1] > len(matrix)
    values, vectors = np.linalg.eigh(matrix @ matrix.T if wide else matrix.T @ matrix)
    kept = np.flatnonzero(values > smallest * values.max(initial=0.0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    return (matrix.T @ vectors / np.sqrt(values) if wide else vectors), values


def orthonormal(columns: Floats) -> Floats:
    """A basis for columns that had lengths near 1 before any adjustment. One column keeps its sign."""
    axes, squares = principal_axes(columns, COLLINEAR)
    kept = squares > COLLINEAR
    return (columns @ (np.abs(axes) if len(axes) == 1 else axes))[:, kept] / np.sqrt(squares[kept])
