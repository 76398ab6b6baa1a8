"""The columns by which a table is sorted.

Sorting makes neighbouring rows alike in the key, and in whatever depends on it. That looks like
autocorrelation just when a statement is false, so the order counts only for what the keys leave unexplained.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.dataset import Variable
from dagcheck.data.spare import SpareColumn
from dagcheck.stats.transforms import without_curves

FEW_LEVELS = 9
# A sorted number may turn back in this share of its changes, as it does where an earlier key changes.
TURNS = 0.1
FEWEST_CHANGES = 8
# A key's effect is followed in this many curved pieces, and no block averages fewer rows than this.
PIECES, ROWS_PER_BLOCK = 8, 15


@dataclass(frozen=True)
class _Column:
    name: str
    rises: Mask  # from the row before
    falls: Mask
    levels: int
    is_label: bool

    @classmethod
    def of(cls, name: str, values: Floats, is_label: bool) -> "_Column":
        values = np.nan_to_num(values, nan=float(np.nanmax(values)) + 1)
        steps, levels = np.diff(values, prepend=values[0]), len(np.unique(values))
        return cls(name, steps > 0, steps < 0, levels, is_label or levels <= FEW_LEVELS)

    @property
    def runs(self) -> int:
        return 1 + int(np.count_nonzero(self.rises | self.falls))

    @property
    def turns(self) -> Mask:
        return min(self.rises, self.falls, key=np.count_nonzero)


class Sorting:
    """Labels that come in blocks, and within those at most one number that keeps its direction."""

    def __init__(self, n: int, nodes: Sequence[Variable], spare: Sequence[SpareColumn]) -> None:
        columns = [
            _Column.of(each.name, each.values, each.categorical) for each in nodes if each.observed.any()
        ]
        # Many labels outside the graph are clusters, and a counter of rows is the order itself.
        columns += [
            _Column.of(each.name, each.codes.astype(float), False)
            for each in spare
            if each.codes.max() < FEW_LEVELS or (each.numbers is not None and not _counts_rows(each.numbers))
        ]
        self.keys: set[str] = set()
        starts, blocks = np.zeros(n, dtype=bool), 1
        for column in sorted(columns, key=lambda column: column.runs):
            if column.is_label and 1 < column.runs <= min(2 * column.levels * blocks, n / ROWS_PER_BLOCK):
                starts |= column.rises | column.falls
                self.keys.add(column.name)
                blocks = column.runs
        numbers = {each.name: each for each in columns if not each.is_label and each.runs > FEWEST_CHANGES}
        turns = {name: np.count_nonzero(each.turns & ~starts) / each.runs for name, each in numbers.items()}
        self._degree = 0
        if turns and turns[key := min(turns, key=turns.__getitem__)] <= TURNS:
            self.keys.add(key)
            starts |= numbers[key].turns | (np.arange(n) % max(-(-n // PIECES), ROWS_PER_BLOCK) == 0)
            self._degree = 2
        self._pieces = starts.cumsum()

    def unexplained(self, values: Floats, rows: Mask) -> Floats:
        return without_curves(values, self._pieces, np.linspace(-1, 1, len(values)), rows, self._degree)


def _counts_rows(numbers: Floats) -> bool:
    return bool((np.abs(np.diff(numbers)) == 1).mean() > 1 - TURNS)
