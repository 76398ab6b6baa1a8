"""How a conditioning set is adjusted for: exactly, cell by cell, where the data allow; else by a smoother."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Mask
from dagcheck.data.dataset import Dataset
from dagcheck.engines.determinism import cell_codes
from dagcheck.errors import Untestable
from dagcheck.regress import basis
from dagcheck.regress.basis import Coordinates, Term
from dagcheck.regress.columns import Column, codes_by_frequency
from dagcheck.regress.row_blocks import Layout

# With this many rows to a cell, fitting every cell's mean costs little power and leaves no fitting error.
ROWS_PER_CELL = 15
# Past this many levels, taking out each level's mean is cheaper than a matrix of indicators.
MAX_INDICATORS = 60
MAX_SECOND_CATEGORY_LEVELS = 1000
MIN_SPARE_ROWS = 6
MIN_CLUSTERS = 5
MAX_PRODUCTS = 80
MAX_CELLS = 300


class Conditioning:
    """A conditioning set on the rows of `mask`. Raises `Untestable` if those rows cannot support a test."""

    def __init__(self, data: Dataset, columns: Sequence[Column], mask: Mask) -> None:
        self.given = columns
        self.cells = _cells(columns, mask)
        self.exact = self.cells is not None
        crowded = max(columns, key=lambda column: column.levels, default=None)
        if self.cells is not None:
            strata = self.cells if self.cells.max() >= MAX_INDICATORS else None
        else:
            strata = crowded.codes if crowded and crowded.levels > MAX_INDICATORS else None
        self.layout = Layout(data, mask, strata)
        self.stratified = strata is not None
        self.columns = list(columns)
        if crowded and self.stratified and not self.exact:
            # The strata stand in for its levels. If it is also a number, that can still interact.
            rest = [] if crowded.position is None else [replace(crowded, codes=None, counts=None)]
            self.columns = [column for column in columns if column is not crowded] + rest
        self.coordinates = Coordinates(self.columns)
        self._require_enough_rows(int(mask.sum()), crowded)
        self.units = [self._independent_values(column) for column in self.columns]

    def _require_enough_rows(self, n: int, crowded: Column | None) -> None:
        lines = 1 + sum(max(min(column.levels, n) - 1, 1) for column in self.columns)
        if not self.exact and self.layout.n - self.layout.absorbed - lines < MIN_SPARE_ROWS:
            if crowded and n > 2 * MIN_SPARE_ROWS and 2 * crowded.levels > n:
                raise Untestable(f"{crowded.name} has a different level in nearly every row")
            raise Untestable(f"too few complete rows ({n})")
        if self.layout.n <= MIN_SPARE_ROWS:
            raise Untestable(f"too few complete rows ({n})")
        if (
            self.layout.clusters is not None
            and (count := len(np.unique(self.layout.clusters))) < MIN_CLUSTERS
        ):
            raise Untestable(f"too few clusters ({count})")
        for column in self.columns:
            if column.levels > MAX_SECOND_CATEGORY_LEVELS and not self.exact:
                raise Untestable(
                    f"{column.name} is a second category of over {MAX_SECOND_CATEGORY_LEVELS} levels"
                )

    def _independent_values(self, column: Column) -> int:
        """The rows, or the clusters if the column describes whole clusters."""
        clusters = self.layout.clusters
        if clusters is None or column.position is None:
            return self.layout.n
        boundary = np.diff(clusters) != 0
        varies_within = np.diff(column.position[self.layout.rows])[~boundary].any()
        return self.layout.n if varies_within else int(boundary.sum()) + 1

    def own_terms(self, bump_counts: Sequence[int]) -> list[Term]:
        """Each column's terms. The bumps never outnumber the rows, or suffice to single out clusters."""
        bump_counts = [min(count, self.layout.n // max(2 * len(self.columns), 1)) for count in bump_counts]
        return [
            term
            for column, units in zip(self.columns, self.units, strict=True)
            for term in basis.column_terms(column, sorted({min(n, units // 5) for n in bump_counts} - {0, 1}))
        ]

    def cell_terms(self) -> list[Term]:
        """An indicator for each common combination of the discrete columns, if there are several of those."""
        codes = [column.codes[self.layout.rows] for column in self.columns if column.codes is not None]
        if len(codes) < 2:
            return []
        cells, counts = codes_by_frequency(cell_codes(codes))
        common = min(int(np.count_nonzero(counts > 1)), MAX_CELLS)
        return [basis.levels(self.layout.scatter(cells), common, 1.0)] if common else []

    def landmarks(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return rng.choice(self.layout.rows, max(min(count, max(self.units) // 4), 1), replace=False)

    def quick_terms(self, rng: np.random.Generator) -> list[Term]:
        """A basis that is small enough to be fast, and that grows slowly with the rows."""
        terms = [basis.intercept(self.layout.n_rows)]
        if self.cells is not None:
            count = int(self.cells.max()) + 1
            return terms if self.stratified or count == 1 else [basis.levels(self.cells, count, basis.FREE)]
        size = min(self.layout.n, 20_000) ** (1 / 3)
        terms += self.own_terms([round(2 + 0.7 * size)])
        if len(self.columns) > 1:
            first, second = self.coordinates.pairs()
            terms.append(self.coordinates.products(first[:MAX_PRODUCTS], second[:MAX_PRODUCTS]))
            terms.append(self.coordinates.kernel(self.landmarks(round(20 + 2.5 * size), rng), width=0.6))
        return terms


def _cells(columns: Sequence[Column], mask: Mask) -> np.ndarray | None:
    """Each row's combination of levels, if all columns are discrete and the combinations are well filled."""
    codes = [column.codes[mask] for column in columns if column.codes is not None]
    if len(codes) < len(columns) or not mask.any():
        return None
    cells = np.zeros(len(mask), dtype=np.int32)
    if codes:
        cells[mask] = cell_codes(codes)
    return cells if not codes or (cells.max() + 1) * ROWS_PER_CELL <= len(codes[0]) else None
