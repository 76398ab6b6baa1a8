"""Numbers that are no measurements: codes for a missing value, and wild values.

Both lie beyond a gap at one end of a column. The gap is measured in reaches: the distance from the median of
the other distinct values to the last of them. So neither ties nor a long tail make a gap look wide.
"""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.common.wording import counted, listed, shown
from dagcheck.data.table import Coded, Raw
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.labels import label

MOST_OUTLIERS = 10  # distinct values beyond a gap
FEWEST_ROWS = 10  # on the near side of a gap; fewer do not show where a column ends
CODE_GAP = 0.3  # the least before a repeated code
CODE_EVIDENCE = 8  # the gap times the rows at it, since a real tail that leaves gaps is thin
LONE_CODE_GAP = 5  # before a 999, however rare
WILD_GAP = 50  # before any other value, and more in a column with a heavy tail

# 9, 97, 9998, 888, 99.9 and their negatives, -1, -7, -8, and the ends of 8-bit and 16-bit integers.
_CODE = re.compile(r"-[178]|-?(?:9|9+[5-9]|([678])\1+|9+\.9+|3276[78])|255|65535")
_FELLOW_CODE = re.compile(r"-[2-6]|[678]")  # too ordinary to count, but beside one of the above
_NINES = re.compile(r"-?9\.?9[9.]*")


@dataclass(frozen=True)
class _End:
    """A column's distinct values, ascending or descending, with the last `size` of them under suspicion."""

    values: Floats
    counts: Ints
    size: int

    @property
    def rest(self) -> Floats:
        return self.values[: -self.size]

    @property
    def rows(self) -> int:
        return int(self.counts[-self.size :].sum())

    @property
    def gap(self) -> float:
        return float((self.values[-self.size] - self.rest[-1]) / (self.rest[-1] - self.quantile(0.5)))

    def quantile(self, share: float) -> float:
        """Of the rest, which is in order already."""
        at, part = divmod(share * (len(self.rest) - 1), 1)
        return float((1 - part) * self.rest[int(at)] + part * self.rest[int(at) + 1])


def refuse_outliers(
    node: str, columns: Sequence[SourceColumn], values: Floats, dates: Raw | None = None
) -> None:
    """Raise if a file's values, with one column for each of `columns`, hold codes or wild values.

    `dates` are the cells that the values were read from, if those are not numbers.
    """
    if columns[0].table.in_memory:
        return
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    tests = (_are_codes, _are_wild) if dates is None else (_are_wild,)
    low, high = (_count_outliers(distinct[::way], counts[::way], tests) for way in (-1, 1))
    if not (low or high):
        return

    def text(value: float) -> str:
        if isinstance(dates, Coded):
            return label(dates.cells[dates.codes[(values == value).argmax()]])
        return _written(value)

    usual = distinct[low : max(low + 1, len(distinct) - high)]
    outliers = distinct[(distinct < usual[0]) | (distinct > usual[-1])]
    cells = np.isin(values, outliers).reshape(len(values), -1)
    at = int(cells.any(axis=0).argmax())
    names = list(map(text, outliers))
    options = " ".join(f"--missing={shlex.quote(name)}" for name in names)
    raise columns[at].error(
        f"{listed(names, quoted=True)} ({counted(int(cells.sum()), 'cell')}) "
        f"{'lies' if len(names) == 1 else 'lie'} "
        f"far outside the other values, which run from {text(usual[0])} to {text(usual[-1])}. "
        f"If that is a code for a missing value, pass {options} (missing= in Python). "
        f"If it is a mistake, correct it. If it is real, pass --type {shown(node + '=continuous')}.",
        cells[:, at],
    )


def _written(value: float) -> str:
    """The shortest text for a number, so 999.9 also where that was stored in 32 bits."""
    narrow = value % 1 != 0 and float(np.float32(value)) == value
    return str(np.float32(value) if narrow else value).removesuffix(".0")


def _count_outliers(values: Floats, counts: Ints, tests: Sequence[Callable[[_End], bool]]) -> int:
    """The most values at the end that one of the `tests` takes for outliers."""
    total = int(counts.sum())
    for size in range(min(MOST_OUTLIERS, len(values) - 2), 0, -1):
        end = _End(values, counts, size)
        with np.errstate(all="ignore"):
            if total - end.rows >= FEWEST_ROWS and any(test(end) for test in tests):
                return size
    return 0


def _are_codes(end: _End) -> bool:
    suspects = end.values[-end.size :]
    names = [name for name in map(_written, suspects) if not _FELLOW_CODE.fullmatch(name)]
    # Codes lie away from zero: a 9 below 12 to 20 is a value.
    outward = (suspects * np.sign(suspects[0] - end.rest[-1]) > 0).all()
    if not (names and outward and all(map(_CODE.fullmatch, names))):
        return False
    if end.gap >= LONE_CODE_GAP and _NINES.fullmatch(_written(suspects[-1])):
        return True
    if end.rows == end.size or np.array_equal(end.values, -end.values[::-1]):  # as -2, -1, 1, 2 are
        return False
    if 0 < suspects[-1] < 10 and 200 * end.counts[-end.size :].max() < end.counts.sum():
        return False  # a few nines are the tail of a count
    step = abs(end.rest[-1] - end.rest[-2])
    apart = abs(suspects[0] - end.rest[-1]) > 1.5 * step
    # A scale that ends abruptly, as a rating does, counts towards the evidence.
    evidence = end.gap * (end.rows + end.counts[-end.size - 1] / 5)
    if apart and end.gap >= CODE_GAP and evidence >= CODE_EVIDENCE:
        return True
    only_negatives = suspects[0] < 0 <= end.rest[-1]
    return bool(only_negatives and end.rows >= 3 and (apart or suspects[0] < -2 or _is_below_counts(end)))


def _is_below_counts(end: _End) -> bool:
    """Whether a -1 lies under counts that pile up at 0, or is a pile itself, rather than ends a thin tail."""
    if end.values[-3:].tolist() != [1, 0, -1] or end.rest[0] < 5 or (end.rest % 1).any():
        return False
    zeros = end.counts[-2]
    piled = end.rows > zeros or (
        end.rows < zeros and 5 * zeros >= end.counts.max()
    )  # a design has equal counts
    return bool(piled and 200 * end.rows >= end.counts.sum())


def _are_wild(end: _End) -> bool:
    """Whether a few rows, or one repeated value other than zero, are absurdly far out."""
    repeated = end.size == 1 and end.values[-1] != 0 and len(end.rest) >= MOST_OUTLIERS
    if not (repeated or end.rows <= max(1, end.counts.sum() / 50)):
        return False
    middle = end.quantile(0.5)
    if abs(end.values[-1] - middle) < abs(
        end.quantile(0.03) - middle
    ):  # many lie as far out at the other end
        return False
    tail = (end.rest[-1] - middle) / (end.quantile(0.75) - middle)  # 2 if values are evenly spread
    return bool(end.gap * (min(end.rows, 10) if repeated else 1) > WILD_GAP * tail**0.75)
