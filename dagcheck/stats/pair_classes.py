"""The pairs of rows, sorted into classes: by shared groups, by lag, or by distance.

Each sorting gives, for each class, the sum of `v[i] * v[j]` over its ordered pairs of different rows. None
forms the pairs: group totals and Fourier transforms give the sums in about n log n steps.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import compress, product

import numpy as np
from scipy import fft

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.stats.transforms import cell_codes

# A grid has at most this many cells to a row, and a map at most this many to a side.
CELLS_PER_ROW, LONGEST_SIDE = 4, 256
# The longest lags have too few pairs to say anything.
REACH = 0.75


class PairClasses(ABC):
    """The class of the closest pairs comes first."""

    n: int
    _counted: tuple[bytes, Floats] | None = None  # Statements in a row mostly have the same rows.

    @abstractmethod
    def sums(self, values: Floats) -> Floats: ...

    def counts(self, rows: Mask) -> Floats:
        """The pairs in each class, among these rows."""
        key = np.packbits(rows).tobytes()
        if self._counted is None or self._counted[0] != key:
            self._counted = key, self.sums(rows.astype(float)).round()
        return self._counted[1]


class SharedGroups(PairClasses):
    """A class for each set of groupings that two rows can share, be they nested or crossed."""

    def __init__(self, groupings: Sequence[Ints]) -> None:
        self.n, self._shape = len(groupings[0]), (2,) * len(groupings)
        subsets = (list(compress(groupings, kept)) for kept in product((1, 0), repeat=len(groupings)))
        self._cells = [cell_codes(each) if len(each) > 1 else each[0] for each in subsets if each]

    def sums(self, values: Floats) -> Floats:
        totals = [*(np.bincount(cells, values) for cells in self._cells), values.sum(keepdims=True)]
        sums = np.reshape([each @ each for each in totals], self._shape) - values @ values
        # From the pairs that share at least these groupings to those that share exactly these.
        for axis in range(sums.ndim):
            sums = np.diff(sums, axis=axis, prepend=0)
        return sums.ravel()


class Lags(PairClasses):
    """A class for each lag. With `series`, only the pairs within one series count, and gaps are closed.

    Two trends line up more exactly than their lags suggest. So a single series also has a line and a
    parabola, each as a class of one pair.
    """

    def __init__(self, steps: Ints, series: Ints | None = None) -> None:
        self.n, self._trends = len(steps), np.empty((0, len(steps)))
        if series is None:
            sparse = np.ptp(steps) > CELLS_PER_ROW * self.n
            self._cells = np.unique(steps, return_inverse=True)[1] if sparse else steps - steps.min()
            self._reach = math.ceil(REACH * self._cells.max())
            if self._reach > 2:
                self._trends = np.linalg.qr(np.vander(self._cells / self._reach, 3, increasing=True))[0].T[1:]
        else:
            lengths = np.bincount(series)
            self._reach = int(min(lengths.max() - 1, CELLS_PER_ROW * self.n / len(lengths)))
            # End to end, with room between them for the longest lag.
            self._cells = np.argsort(np.lexsort((steps, series))) + series * self._reach
        self._size = fft.next_fast_len(int(self._cells.max()) + 1 + self._reach, real=True)

    def sums(self, values: Floats) -> Floats:
        spectrum = fft.rfft(np.bincount(self._cells, values), self._size)
        sums = 2 * fft.irfft(spectrum.real**2 + spectrum.imag**2, self._size)[: self._reach + 1]
        sums[0] = sums[0] / 2 - values @ values
        return np.append(sums, (self._trends @ values) ** 2 - values @ values / self.n)

    def counts(self, rows: Mask) -> Floats:
        return np.append(super().counts(rows)[: self._reach + 1], np.ones(len(self._trends)))


class Distances(PairClasses):
    """A class for each band of distance, with the places rounded to a grid of square cells."""

    def __init__(self, places: Floats) -> None:
        self.n, spans = len(places), np.ptp(places, axis=0)
        side = min(math.sqrt(CELLS_PER_ROW * self.n), LONGEST_SIDE)
        cells = np.rint((places - places.min(axis=0)) * side / (spans.max() or 1.0)).astype(int)
        self._shape = tuple(fft.next_fast_len(2 * size + 1, real=True) for size in cells.max(axis=0).tolist())
        self._cells = np.ravel_multi_index(tuple(cells.T), self._shape)
        across, up = (fft.fftfreq(size, 1 / size) for size in self._shape)
        self._bands = np.rint(np.hypot(across[:, None], up)).astype(int).ravel()

    def sums(self, values: Floats) -> Floats:
        spectrum = fft.rfft2(np.bincount(self._cells, values, len(self._bands)).reshape(self._shape))
        sums = np.bincount(self._bands, fft.irfft2(spectrum.real**2 + spectrum.imag**2, self._shape).ravel())
        sums[0] -= values @ values
        return np.asarray(sums, dtype=float)
