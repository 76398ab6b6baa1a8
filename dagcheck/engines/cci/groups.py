"""Columns for each shape of dependence, and how much the small model trusts each shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.stats.linalg import principal_axes
from dagcheck.stats.result import Shape

# Each weight is relative to that of a trend.
BEND_WEIGHT = 0.4
WAVE_WEIGHT = 0.2
SPREAD_WEIGHT = 0.4
LEVELS_WEIGHT = 0.4
INTERACTION_WEIGHT = 0.5
# Unordered levels have no bend or waves, so their interactions can have more.
LEVELS_INTERACTION_WEIGHT = 0.9
NEGLIGIBLE = 1e-9
# A direction that rests on fewer rows than this, such as a rare level, is damped.
FEW_ROWS = 10


@dataclass(frozen=True)
class Group:
    shape: Shape
    weight: float
    columns: Floats


def column_weights(groups: Sequence[Group]) -> Floats:
    return np.repeat([group.weight for group in groups], [group.columns.shape[1] for group in groups])


def decorrelated(groups: Sequence[Group], n: int) -> list[Group]:
    """Each group without what the earlier ones hold, with uncorrelated columns of mean square about 1.

    Only the first `n` rows count. Any further rows are carried through the same linear map.
    """
    done: list[Group] = []
    for group in groups:
        columns = group.columns
        size = float((columns[:n] ** 2).sum(axis=0).max())
        for earlier in done:
            known = earlier.columns[:n]
            columns = columns - earlier.columns @ (known.T @ columns[:n] / (known**2).sum(axis=0)[:, None])
        axes, squares = principal_axes(columns[:n], NEGLIGIBLE)
        kept = squares > NEGLIGIBLE * max(size, 1)
        if kept.any():
            scale = np.sqrt(n / (squares[kept] + FEW_ROWS * size / n))
            done.append(replace(group, columns=columns @ (axes[:, kept] * scale)))
    return done
