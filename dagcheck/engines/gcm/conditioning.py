"""How a conditioning set is adjusted for: exactly, cell by cell, where the data allow; else by a smoother."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Mask
from dagcheck.data.dataset import Dataset
from dagcheck.errors import Untestable
from dagcheck.regress import basis
from dagcheck.regress.basis import Basis, Term
from dagcheck.regress.encoding import Encoding
from dagcheck.regress.row_blocks import RowBlocks
from dagcheck.stats.transforms import cell_codes, codes_by_frequency

# With this many rows to a cell, fitting every cell's mean costs little power and leaves no fitting error.
ROWS_PER_CELL = 15
# Past this many levels, taking out each level's mean is cheaper than a matrix of indicators.
MAX_INDICATORS = 60
MAX_SECOND_CATEGORY_LEVELS = 1000
MIN_SPARE_ROWS = 6
MIN_CLUSTERS = 5
MAX_CELLS = 300


class Conditioning:
    """A conditioning set on the rows of `mask`. Raises `Untestable` if those rows cannot support a test."""

    def __init__(self, data: Dataset, columns: Sequence[Encoding], mask: Mask) -> None:
        self.given = columns
        self.cells = _cells(columns, mask)
        self.exact = self.cells is not None
        crowded = max(columns, key=lambda column: column.levels, default=None)
        if self.cells is not None:
            strata = self.cells if self.cells.max() >= MAX_INDICATORS else None
        else:
            strata = crowded.codes if crowded and crowded.levels > MAX_INDICATORS else None
        self.layout = RowBlocks(data.design, mask, strata)
        self.stratified = strata is not None
        self.columns = list(columns)
        if crowded and self.stratified and not self.exact:
            # The strata stand in for its levels. If it is also a number, that can still interact.
            rest = [] if crowded.score is None else [replace(crowded, codes=None, counts=None)]
            self.columns = [column for column in columns if column is not crowded] + rest
        self._require_enough_rows(int(mask.sum()), crowded)
        self.basis = Basis(self.columns, self.layout)
        self.jackknife = self.layout.design.jackknife(guarded=False)

    def _require_enough_rows(self, n: int, crowded: Encoding | None) -> None:
        lines = 1 + sum(max(min(column.levels, n) - 1, 1) for column in self.columns)
        if not self.exact and self.layout.n - self.layout.absorbed - lines < MIN_SPARE_ROWS:
            if crowded and n > 2 * MIN_SPARE_ROWS and 2 * crowded.levels > n:
                raise Untestable(f"{crowded.name} has a different level in nearly every row")
            raise Untestable(f"too few complete rows ({n})")
        if self.layout.n <= MIN_SPARE_ROWS:
            raise Untestable(f"too few complete rows ({n})")
        if self.layout.design.n_units < MIN_CLUSTERS:
            raise Untestable(f"too few clusters ({self.layout.design.n_units})")
        for column in self.columns:
            if column.levels > MAX_SECOND_CATEGORY_LEVELS and not self.exact:
                raise Untestable(
                    f"{column.name} is a second category of over {MAX_SECOND_CATEGORY_LEVELS} levels"
                )

    def cell_terms(self) -> list[Term]:
        """An indicator for each common combination of the discrete columns, if there are several of those."""
        codes = [column.codes[self.layout.rows] for column in self.columns if column.codes is not None]
        if len(codes) < 2:
            return []
        cells, counts = codes_by_frequency(cell_codes(codes))
        common = min(int(np.count_nonzero(counts > 1)), MAX_CELLS)
        return [basis.levels(self.layout.scatter(cells), common, 1.0)] if common else []

    def quick_terms(self, rng: np.random.Generator) -> list[Term]:
        """A basis that is small enough to be fast, and that grows slowly with the rows."""
        if self.cells is None:
            return self.basis.terms(rng)
        if self.stratified or (count := int(self.cells.max()) + 1) == 1:
            return [basis.intercept(self.layout.n_rows)]
        return [basis.levels(self.cells, count, basis.FREE)]


def _cells(columns: Sequence[Encoding], mask: Mask) -> np.ndarray | None:
    """Each row's combination of levels, if all columns are discrete and the combinations are well filled."""
    codes = [column.codes[mask] for column in columns if column.codes is not None]
    if len(codes) < len(columns) or not mask.any():
        return None
    cells = np.zeros(len(mask), dtype=np.int32)
    if codes:
        cells[mask] = cell_codes(codes)
    return cells if not codes or (cells.max() + 1) * ROWS_PER_CELL <= len(codes[0]) else None
