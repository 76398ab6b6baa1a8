"""Bounded functions of the conditioning columns, along which an effect may change its sign."""

from collections.abc import Sequence

import numpy as np

from dagcheck.common.arrays import Floats, Rows
from dagcheck.engines.gcm import tuning
from dagcheck.engines.gcm.shapes import waves
from dagcheck.regress.basis import MOST_ROWS, Basis
from dagcheck.regress.encoding import Encoding, one_hot
from dagcheck.regress.row_blocks import RowBlocks
from dagcheck.stats.transforms import cell_codes

HALF_WAVES = range(2, 5)
# With more columns, each wave's share would be too small to find anything.
MAX_WAVY_COLUMNS = 2
MAX_LEVELS = 6
# A modifier that varies less than this would rest on a few rows.
MIN_SPREAD = 0.1
MAX_CELLS = 32


class Modifiers:
    """`at(rows)` has the constant in row 0, and a standardised function of column `names[i]` in row i."""

    def __init__(self, basis: Basis) -> None:
        columns, layout = basis.columns, basis.layout
        self._columns = columns
        self._wavy = [c for c in columns if c.codes is None] if len(columns) <= MAX_WAVY_COLUMNS else []
        sizes = [min(c.levels, MAX_LEVELS) if c.score is None else 1 for c in columns]
        steady = [column.name for column, size in zip(columns, sizes, strict=True) for _ in range(size)]
        self.names = ["", *steady, *(column.name for column in self._wavy for _ in HALF_WAVES)]
        self.weights: tuple[tuple[tuple[int, ...], float], ...] = ()
        self._cells, self._cell_scales = _cells(columns, layout)
        if not columns:
            return
        values = self._unscaled(layout.rows if layout.n <= MOST_ROWS else basis.typical_rows)
        spread = values.std(axis=1, keepdims=True)
        self._mean, self._scale = values.mean(axis=1, keepdims=True), 1 / np.maximum(spread, MIN_SPREAD)
        usable = (1 + np.flatnonzero(spread > MIN_SPREAD)).tolist()
        for weight, is_steady in ((tuning.STEADY_WEIGHT, True), (tuning.WAVY_WEIGHT, False)):
            rows = [row for row in usable if (row <= len(steady)) == is_steady]
            self.weights += tuple(((row,), weight / len(rows)) for row in rows)
        if count := len(self._cell_scales):
            # Each cell has a covariance of its own, and they are tested together.
            self.weights += ((tuple(range(len(self.names), len(self.names) + count)), tuning.CELL_WEIGHT),)
            self.names += [""] * count

    def at(self, rows: Rows) -> Floats:
        if not self._columns:
            return np.ones((1, 1), dtype=np.float32)
        values = (self._unscaled(rows) - self._mean) * self._scale
        cells = one_hot(self._cells[rows], len(self._cell_scales)) * self._cell_scales
        return np.vstack([np.ones_like(values[0]), values, cells])

    def _unscaled(self, rows: Rows) -> Floats:
        wavy = [waves(c.score[rows], HALF_WAVES) for c in self._wavy if c.score is not None]
        return np.vstack([*(_steady(column, rows) for column in self._columns), *wavy])


def _cells(columns: Sequence[Encoding], layout: RowBlocks) -> tuple[Floats, Floats]:
    """Each row's cell among several discrete columns, and what gives each cell a mean square of 1."""
    discrete = sorted((c for c in columns if c.codes is not None), key=lambda column: column.levels)
    count = int(
        np.count_nonzero(
            np.cumprod([float(c.levels) for c in discrete]) <= min(MAX_CELLS, layout.n / tuning.ROWS_PER_CELL)
        )
    )
    if count < 2:
        return np.broadcast_to(np.float32(0), layout.n_rows), np.empty((0, 1), dtype=np.float32)
    cells = cell_codes([c.codes[layout.rows] for c in discrete[:count] if c.codes is not None])
    return layout.scatter(cells), np.sqrt(layout.n / np.bincount(cells), dtype=np.float32)[:, None]


def _steady(column: Encoding, rows: Rows) -> Floats:
    if column.score is not None:
        return column.score[rows].clip(-2, 2)
    assert column.codes is not None
    return one_hot(column.codes[rows], min(column.levels, MAX_LEVELS))
