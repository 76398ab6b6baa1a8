"""Which side of a statement to predict."""

from collections.abc import Sequence

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Variable
from dagcheck.stats.linalg import orthonormal
from dagcheck.stats.transforms import indicators, mid_ranks, standardised

Side = tuple[Variable, ...]


def preferred_side(sides: Sequence[Side], given: Sequence[Variable]) -> Side:
    """The side with fewer variables, then the one most correlated with a conditioning variable.

    That is the paper's rule, which keeps the predictors from being correlated with each other. It is applied
    to ranks, and ties go to categories and then to the first side, so units do not matter.
    """
    if len(sides) == 1:
        return sides[0]
    others = [_axes(variable) for variable in given]

    def order(side: Side) -> tuple[int, float, bool]:
        own = [_axes(variable) for variable in side]
        closest = max(
            (np.linalg.norm(a.T @ b, 2) for a in own for b in others if a.size and b.size), default=0
        )
        numeric = not all(variable.categorical for variable in side)
        return len(side), -round(float(closest), 9), numeric

    return min(sides, key=order)


def _axes(variable: Variable) -> Floats:
    """Orthonormal columns, whose products give canonical correlations."""
    columns = (
        indicators(variable.values) if variable.kind == "nominal" else mid_ranks(variable.values)[:, None]
    )
    return orthonormal(standardised(columns) / np.sqrt(len(columns)))
