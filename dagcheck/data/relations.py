"""Ways in which the rows of a table can be related, and so fail to be independent."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dependence import Dependence


@dataclass(frozen=True, eq=False)
class Relation:
    """Where each row stands. `values` are group codes from 0, whole steps of time, or coordinates."""

    about: Dependence
    values: np.ndarray
    series: Ints | None = None  # of a panel: the series in which each row's time counts
    measure: Floats | None = None  # the column's own numbers, behind the codes or the steps
    in_days: bool = False  # whether those numbers were dates

    @property
    def is_grouping(self) -> bool:
        return self.about.kind in ("cluster", "duplicates")

    @property
    def is_series(self) -> bool:
        return self.about.kind in ("time", "order")

    @cached_property
    def order(self) -> Ints:
        """The rows in time order, one series after another."""
        return np.lexsort((self.values,) if self.series is None else (self.values, self.series))

    def take(self, rows: Mask | Ints) -> "Relation":
        series = None if self.series is None else self.series[rows]
        return Relation(
            self.about, self.values[rows], series, None if self.measure is None else self.measure[rows]
        )


def group_count(codes: Ints) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def lies_within(inner: Ints, outer: Ints | Floats) -> bool:
    """Whether each group of `inner` is part of one group of `outer`."""
    owner = np.empty(inner.max() + 1, dtype=outer.dtype)
    owner[inner] = outer
    return np.array_equal(owner[inner], outer)
