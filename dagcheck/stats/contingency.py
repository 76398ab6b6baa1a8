"""Statistics of stacks of contingency tables, and a tail for the G statistic that holds in sparse tables.

Filling a table cell by cell splits G into the G statistics of 2 by 2 tables. Given the cells before it, each
is a function of one hypergeometric count, so its distribution is known exactly however few rows it has. A
saddlepoint approximation then gives the tail of their sum.
"""

import math

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats, Ints
from dagcheck.errors import Untestable
from dagcheck.stats.transforms import cell_codes

# A 2 by 2 table whose count varies more than this has a G that is chi-square for our purposes.
DENSE_VARIANCE = 25.0
MAX_OUTCOMES = 5_000_000


def expected_counts(tables: Floats) -> Floats:
    """Under independence, for tables stacked along the first axis."""
    rows, columns = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
    return np.asarray(rows * columns / rows.sum(axis=1, keepdims=True))


def pearson_statistic(tables: Floats) -> float:
    expected = expected_counts(tables)
    return float(((tables - expected) ** 2 / expected).sum())


def g_statistic(tables: Floats) -> float:
    return max(float(2 * special.rel_entr(tables, expected_counts(tables)).sum()), 0.0)


def _two_by_two(tables: Floats) -> Floats:
    """For each free cell: its count, and what remains of its row, its column and its table."""
    rows = tables[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    columns, totals = (part[:, ::-1].cumsum(axis=1)[:, ::-1] for part in (tables, rows))
    return np.stack([part[:, :-1, :-1].ravel() for part in (tables, rows, columns, totals)])


def _cells(count: Floats, row: Floats, column: Floats, total: Floats) -> Floats:
    return np.stack([count, row - count, column - count, total - row - column + count])


def _g(count: Floats, row: Floats, column: Floats, total: Floats) -> Floats:
    expected = _cells(row * column / total, row, column, total)
    return np.asarray(2 * special.rel_entr(_cells(count, row, column, total), expected).sum(axis=0))


def _log_chance(count: Floats, row: Floats, column: Floats, total: Floats) -> Floats:
    margins = special.gammaln(np.stack([row, total - row, column, total - column]) + 1).sum(axis=0)
    cells = special.gammaln(_cells(count, row, column, total) + 1).sum(axis=0)
    return np.asarray(margins - cells - special.gammaln(total + 1))


class SparseNull:
    """The distribution of the summed G statistic of stacks of tables, given their margins."""

    def __init__(self, stacks: list[Floats]) -> None:
        parts = np.hstack([_two_by_two(tables) for tables in stacks])
        _, row, column, total = parts
        parts = parts[:, (np.minimum(row, column) > 0) & (np.maximum(row, column) < total)]
        _, row, column, total = parts
        variances = row * column * (total - row) * (total - column) / (total**2 * (total - 1))
        sparse = variances < DENSE_VARIANCE
        self.statistic = float(_g(*parts).sum())
        self._dense = int((~sparse).sum())
        self._own_log_chance = float(_log_chance(*parts).sum())
        margins = parts[1:, sparse]
        _, first, self._repeats = np.unique(_keys(margins), return_index=True, return_counts=True)
        self._list_outcomes(margins[:, first], variances[sparse][first])

    def _list_outcomes(self, margins: Floats, variances: Floats) -> None:
        row, column, total = margins
        mean, reach = row * column / total, 10 * np.sqrt(variances) + 12
        low = np.maximum(np.maximum(row + column - total, 0), np.floor(mean - reach))
        sizes = (np.minimum(np.minimum(row, column), np.ceil(mean + reach)) - low + 1).astype(int)
        if sizes.sum() > MAX_OUTCOMES:
            raise Untestable("its sparse tables have too many cells for chisq")
        self._starts = np.cumsum(sizes) - sizes
        self._owner = np.repeat(np.arange(len(sizes)), sizes)
        counts = (low - self._starts)[self._owner] + np.arange(sizes.sum())
        self._values = _g(counts, *margins[:, self._owner])
        self._log_chances = _log_chance(counts, *margins[:, self._owner])

    def cumulants(self, tilt: float) -> tuple[float, float, float]:
        """The cumulant generating function and its first two derivatives."""
        logs = self._log_chances + tilt * self._values
        peaks = np.maximum.reduceat(logs, self._starts)
        chances = np.exp(logs - peaks[self._owner])
        mass = np.add.reduceat(chances, self._starts)
        means = np.add.reduceat(chances * self._values, self._starts) / mass
        variances = np.add.reduceat(chances * (self._values - means[self._owner]) ** 2, self._starts) / mass
        value, slope, curvature = (float(self._repeats @ p) for p in (peaks + np.log(mass), means, variances))
        if not self._dense:
            return value, slope, curvature
        dense, room = self._dense, 1 - 2 * tilt
        return value - dense * math.log(room) / 2, slope + dense / room, curvature + 2 * dense / room**2

    def log_tail(self) -> float:
        _, mean, variance = self.cumulants(0.0)
        if variance < 1e-9:
            raise Untestable("the strata are too small for any table to count against it")
        if abs(self.statistic - mean) < 0.01 * math.sqrt(variance):
            return max(math.log(0.5), self._own_log_chance)
        tilt, value, curvature = self._saddlepoint()
        root = math.copysign(math.sqrt(max(2 * (tilt * self.statistic - value), 1e-300)), tilt)
        # The second-order term is unreliable at the ends of the range, where the curvature vanishes.
        correction = math.log(max(tilt * math.sqrt(curvature) / root, 1e-3)) / root
        score = root + max(min(correction, 0.5), -0.5)
        # No p-value is below the chance of the observed tables themselves.
        return min(max(float(special.log_ndtr(-score)), self._own_log_chance), 0.0)

    def _saddlepoint(self) -> tuple[float, float, float]:
        low, high = -20.0, 0.5 if self._dense else 2.0
        tilt = 0.0
        for _ in range(60):
            value, slope, curvature = self.cumulants(tilt)
            gap = self.statistic - slope
            if gap**2 <= 1e-12 * curvature or high - low < 1e-9:
                break
            low, high = (tilt, high) if gap > 0 else (low, tilt)
            newton = tilt + gap / max(curvature, 1e-300)
            tilt = newton if low < newton < high else (low + high) / 2
        return tilt, value, curvature


def _keys(margins: Floats) -> Ints:
    return cell_codes(list(margins)) if margins.size else np.empty(0, dtype=int)


def stratified_pearson(tables: Floats, least_expected: float) -> tuple[float, int, float]:
    """Add up Pearson's statistic over the tables in which no expected count is too small for its tail.

    Empty rows and columns do not count. Returns the statistic, its degrees of freedom, and the statistic
    that a perfect association would give.
    """
    tables = tables[tables.any(axis=(1, 2))]
    expected = expected_counts(tables)
    filled = ~((expected > 0) & (expected < least_expected)).any(axis=(1, 2))
    tables, expected = tables[filled], expected[filled]
    heights, widths = (np.count_nonzero(tables.any(axis=axis), axis=1) - 1 for axis in (2, 1))
    statistic = float(((tables - expected) ** 2 / np.where(expected > 0, expected, 1)).sum())
    return statistic, int(heights @ widths), float(tables.sum(axis=(1, 2)) @ np.minimum(heights, widths))
