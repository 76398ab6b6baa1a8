"""The cross-products of a table's columns, computed once and shared by all its linear tests.

A missing value counts as zero in the totals. Each test then subtracts the few rows that it cannot use, which
costs far less than adding up the many that it can.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset, Variable

# Nominal variables past these limits stay out, and their tests use the rows.
MAX_SHARED_LEVELS, MAX_SHARED_COLUMNS = 30, 1500
BLOCK_CELLS = 2_000_000

_SHARED: "WeakKeyDictionary[Dataset, CrossProducts]" = WeakKeyDictionary()


class CrossProducts:
    """Column 0 is the constant. A number has one standardised column, a nominal variable its contrasts."""

    def __init__(self, data: Dataset) -> None:
        self.n = data.n_rows
        self.columns: dict[str, list[int]] = {}
        self._missing: dict[str, np.ndarray] = {}
        self._coders: list[_Coder] = []
        size = 1
        for name, variable in sorted(data.variables.items()):
            room = min(MAX_SHARED_LEVELS, MAX_SHARED_COLUMNS - size)
            wide = variable.kind == "nominal" and not 2 <= len(variable.levels) <= room
            if variable.plain and not wide and variable.observed.any():
                self._coders.append(coder := _Coder(variable))
                self.columns[name] = list(range(size, size + coder.width))
                self._missing[name] = np.flatnonzero(~variable.observed)
                size += coder.width
        self.complete = frozenset(name for name, rows in self._missing.items() if not len(rows))
        # The coded table is kept, a column in each row, only if some rows will have to be subtracted.
        self._coded = np.empty((size, 0 if len(self.complete) == len(self.columns) else self.n))
        self.total = np.zeros((size, size))
        step = max(BLOCK_CELLS // size, 1)
        for start in range(0, self.n, step):
            rows = slice(start, min(start + step, self.n))
            block = np.vstack([np.ones(rows.stop - start), *(coder(rows) for coder in self._coders)])
            self.total += block @ block.T
            if self._coded.size:
                self._coded[:, rows] = block

    @classmethod
    def of(cls, data: Dataset) -> "CrossProducts":
        if data not in _SHARED:
            _SHARED[data] = cls(data)
        return _SHARED[data]

    def positions(self, names: Sequence[str]) -> list[int]:
        return [0, *(column for name in names for column in self.columns[name])]

    def _dropped(self, names: Sequence[str]) -> np.ndarray:
        dropped = np.zeros(self.n, dtype=bool)
        for name in names:
            dropped[self._missing[name]] = True
        return dropped

    def joint(self, names: Sequence[str]) -> Floats:
        """The cross-products of the constant and `names`, over the rows that have them all."""
        positions = self.positions(names)
        products = self.total[np.ix_(positions, positions)]
        if self.complete.issuperset(names):
            return products
        lost = self._coded[np.array(positions)[:, None], np.flatnonzero(self._dropped(names))]
        return products - lost @ lost.T

    def with_each(self, names: Sequence[str], partners: Sequence[str]) -> Floats:
        """A stack of `joint([*names, partner])`, for partners that have one column each."""
        base = self.positions(names)
        positions = np.array([base + self.columns[partner] for partner in partners])
        stack = self.total[positions[:, :, None], positions[:, None, :]]
        if self.complete.issuperset([*names, *partners]):
            return stack
        dropped = self._dropped(names)
        rows = np.flatnonzero(dropped)
        # Row by row, so that picking out rows reads whole cache lines.
        shared = np.ascontiguousarray(self._coded[base].T)
        lost = shared.take(rows, axis=0)
        shared[rows] = 0
        stack[:, :-1, :-1] -= lost.T @ lost
        for products, partner in zip(stack, partners, strict=True):
            own = self._coded[self.columns[partner][0]].take(rows)
            further = shared.take(self._missing[partner], axis=0)
            products[:-1, :-1] -= further.T @ further
            products[-1, :-1] -= own @ lost
            products[-1, -1] -= own @ own
        stack[:, :-1, -1] = stack[:, -1, :-1]
        return stack


class _Coder:
    """Codes some rows of a variable, with mean 0 over the table and 0 for a missing value."""

    def __init__(self, variable: Variable) -> None:
        self.values = variable.values
        self.gaps = not variable.observed.all()
        seen = variable.values[variable.observed] if self.gaps else variable.values
        self.levels = np.arange(1, len(variable.levels))[:, None] if variable.kind == "nominal" else None
        self.width = 1 if self.levels is None else len(self.levels)
        if self.levels is None:
            # Dividing first keeps the squares of 1e200 finite.
            self.unit = max(seen.max(), -seen.min(), np.finfo(float).tiny)
            scaled = seen / self.unit
            self.mean, spread = scaled.mean(), scaled.std()
        else:
            self.mean = np.bincount(seen.astype(int), minlength=self.width + 1)[1:, None] / len(seen)
            spread = np.sqrt(self.mean * (1 - self.mean))
        self.spread = np.where(spread > 0, spread, np.inf)

    def __call__(self, rows: slice) -> Floats:
        values = self.values[rows]
        raw = values / self.unit if self.levels is None else values == self.levels
        coded = (raw - self.mean) / self.spread
        if self.gaps:
            coded[..., np.isnan(values)] = 0
        return np.asarray(coded)
