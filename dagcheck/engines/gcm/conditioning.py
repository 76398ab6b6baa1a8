"""How a conditioning set is adjusted for: exactly, cell by cell, where the data allow; else by a smoother."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Ints, Mask
from dagcheck.data.sampling import SamplingDesign
from dagcheck.engines.gcm import tuning
from dagcheck.errors import Untestable
from dagcheck.regress import basis
from dagcheck.regress.basis import Basis, Term
from dagcheck.regress.encoding import Encoding
from dagcheck.regress.row_blocks import RowBlocks
from dagcheck.stats.transforms import cell_codes, codes_by_frequency

# Past this many levels, taking out each level's mean is cheaper than a matrix of indicators.
MAX_INDICATORS = 60
MAX_SECOND_CATEGORY_LEVELS = 1000
MIN_SPARE_ROWS = 6
MIN_CLUSTERS = 5


class Conditioning:
    """A conditioning set on the rows of `mask`. Raises `Untestable` if those rows cannot support a test."""

    def __init__(
        self, design: SamplingDesign, columns: Sequence[Encoding], mask: Mask, groups: Encoding | None = None
    ) -> None:
        self.given, self._design, self._mask = columns, design, mask
        self.cells = _cells(columns, mask)
        self.exact = self.cells is not None
        columns = [*columns, groups] if groups else columns
        crowded = max(columns, key=lambda column: column.levels, default=None)
        if self.cells is not None:
            strata = self.cells if self.cells.max() >= MAX_INDICATORS else None
        else:
            strata = crowded.codes if crowded and crowded.levels > MAX_INDICATORS else None
        self.layout = RowBlocks(design, mask, strata)
        self.stratified = strata is not None
        self.columns = list(columns)
        if crowded and self.stratified and not self.exact:
            # The strata stand in for its levels. If it is also a number, that can still interact.
            rest = [] if crowded.score is None else [replace(crowded, codes=None, counts=None)]
            self.columns = [column for column in columns if column is not crowded] + rest
        self._require_enough_rows(int(mask.sum()), crowded)
        self.exact |= not self.columns  # the strata's means are then the whole fit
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

    def grouped(self, groups: Ints) -> "Conditioning":
        """The same with a mean for each of these groups of the layout's rows."""
        codes, mask = np.zeros(len(self._mask), dtype=np.int32), np.zeros_like(self._mask)
        codes[self.layout.rows], counts = codes_by_frequency(groups)
        mask[self.layout.rows] = True
        return Conditioning(
            self._design, self.given, mask, Encoding("their cells", None, codes=codes, counts=counts)
        )

    def clustered(self, groups: Ints) -> "Conditioning":
        """The same with these groups of the layout's rows as the independent units."""
        clusters = np.zeros(len(self._mask), dtype=int)
        clusters[self.layout.rows] = groups
        return Conditioning(replace(self._design, clusters=clusters), self.given, self._mask)

    @cached_property
    def terms(self) -> list[Term]:
        """A basis that is small enough to be fast, and that grows slowly with the rows."""
        if self.cells is None:
            return self.basis.terms()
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
    return cells if not codes or (cells.max() + 1) * tuning.ROWS_PER_CELL <= len(codes[0]) else None
