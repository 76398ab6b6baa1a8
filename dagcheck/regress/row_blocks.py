"""Which rows a group of tests uses, in blocks small enough to stay in the processor's cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask, Rows
from dagcheck.data.sampling import SamplingDesign

BLOCK_ROWS = 8192
CACHED_NUMBERS = 10_000_000


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Some rows. A cluster never spans two blocks, and its rows are adjacent."""

    rows: Rows  # in the table
    span: slice  # in the layout
    units: slice  # in the layout's sampling design
    weights: Floats  # mean 1 over the whole layout
    weighted: bool
    cluster_starts: Ints | None
    strata: Ints | None

    def prepare(self, matrix: Floats) -> Floats:
        """Take out each stratum's mean and apply the weights, so that plain least squares is right."""
        if self.strata is not None:
            order, starts, codes = self._stratum_runs
            totals = np.add.reduceat((matrix * self.weights)[:, order], starts, axis=1)
            matrix = matrix - (totals / np.add.reduceat(self.weights[order], starts))[:, codes]
        return matrix * np.sqrt(self.weights) if self.weighted else matrix

    def unit_totals(self, matrix: Floats) -> Floats:
        """Sums over the independent units: clusters if there are any, otherwise the rows as they are."""
        return (
            matrix if self.cluster_starts is None else np.add.reduceat(matrix, self.cluster_starts, axis=-1)
        )

    @property
    def stratum_count(self) -> int:
        return 0 if self.strata is None else len(self._stratum_runs[1])

    @cached_property
    def _stratum_runs(self) -> tuple[Ints, Ints, Ints]:
        assert self.strata is not None
        codes = np.unique(self.strata, return_inverse=True)[1]
        order = np.argsort(codes, kind="stable")
        return order, _run_starts(codes[order]), codes


class RowBlocks:
    """The rows of `mask`. `strata` is a category with too many levels for indicators."""

    def __init__(self, design: SamplingDesign, mask: Mask, strata: Ints | None = None) -> None:
        rows = np.flatnonzero(mask)
        if strata is not None:
            # A row that is alone in its stratum has nothing to be compared with.
            rows = rows[np.bincount(strata[rows])[strata[rows]] > 1]
        together = strata if design.clusters is None else design.clusters
        if together is not None:
            rows = rows[np.argsort(together[rows], kind="stable")]
        self.rows, self.n, self.n_rows, self.design = rows, len(rows), design.n, design.take(rows)
        self.clusters = self.design.clusters
        self.weights = (self.design.shares * self.n).astype(np.float32)
        in_place = together is None and self.n == design.n
        units = self.design.units
        self.blocks: Sequence[RowBlock] = [
            RowBlock(
                slice(start, stop) if in_place else rows[start:stop],
                slice(start, stop),
                slice(units[start], units[stop - 1] + 1),
                self.weights[start:stop],
                design.weights is not None,
                None if self.clusters is None else _run_starts(self.clusters[start:stop]),
                None if strata is None else strata[rows[start:stop]],
            )
            for start, stop in pairwise(self._cuts())
        ]
        self.absorbed = sum(block.stratum_count for block in self.blocks)

    def scatter(self, values: Floats | Ints) -> Floats:
        """Values for the layout's rows, placed at those rows of the table."""
        full = np.zeros(self.n_rows, dtype=np.float32)
        full[self.rows] = values
        return full

    def _cuts(self) -> list[int]:
        cuts = np.linspace(0, self.n, -(-self.n // BLOCK_ROWS) + 1).astype(int)
        if self.clusters is not None and self.n:
            starts = np.append(_run_starts(self.clusters), self.n)
            cuts = np.unique(starts[np.searchsorted(starts, cuts)])
        return cuts.tolist()


class BlockCache:
    """A matrix for each block of rows. All are kept if they fit in memory, and otherwise the latest."""

    def __init__(self, layout: RowBlocks, numbers_per_row: int) -> None:
        self._keeps_all = layout.n * numbers_per_row <= CACHED_NUMBERS
        self._matrices: dict[RowBlock, Floats] = {}

    def get(self, block: RowBlock, make: Callable[[RowBlock], Floats]) -> Floats:
        if block not in self._matrices:
            if not self._keeps_all:
                self._matrices.clear()
            self._matrices[block] = make(block)
        return self._matrices[block]


def _run_starts(ordered: Ints) -> Ints:
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
