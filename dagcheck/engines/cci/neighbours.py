"""Small blocks of rows with like forecasts, and permutations that stay within the blocks."""

from collections.abc import Sequence

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.stats.transforms import cell_codes, group_sums, standardised

BLOCK_ROWS = 12
MAX_DISTINCT_SHARE = 0.7
# Standard errors by which residuals of different rows must go together within strata.
SHARING_SCORE = 3.0


def shared_strata(given: Sequence[Variable], rx: Floats, ry: Floats) -> Ints:
    """Groups of rows whose common effect is still in both sides' residuals, or else one group for all.

    Smooth fits miss a number that is really a label, such as a postcode, and miss sparse combinations of
    levels. Then one row's X residual goes with another row's Y residual, which no true dependence can cause.
    """
    n = len(rx)
    repeating = [v.values for v in given if v.n_distinct <= MAX_DISTINCT_SHARE * n]
    candidates = [cell_codes([values]) for values in repeating]
    if len(repeating) > 1:
        candidates.append(cell_codes(repeating))
    rx, ry = (standardised(standardised(residuals).clip(-3, 3)) for residuals in (rx, ry))

    def sharing(codes: Ints) -> float:
        sizes = np.bincount(codes)
        between_rows = group_sums(rx, codes).T @ group_sums(ry, codes) - rx.T @ ry
        return float(np.abs(between_rows).max() / np.sqrt(max(int(sizes @ (sizes - 1)), 1)))

    best = max(candidates, key=sharing, default=None)
    # The largest of many scores is larger by chance.
    needed = np.sqrt(SHARING_SCORE**2 + 2 * np.log(rx.shape[1] * ry.shape[1]))
    return best if best is not None and sharing(best) > needed else np.zeros(n, dtype=int)


def like_rows(points: Floats, strata: Ints) -> Ints:
    """A block for each row. The strata are halved along their widest coordinate until they are small."""
    n = len(points)
    order = np.argsort(strata, kind="stable")
    starts = np.flatnonzero(np.diff(strata[order], prepend=-1))
    while True:
        sizes = np.diff(starts, append=n)
        blocks = np.repeat(np.arange(len(starts)), sizes)
        pieces = np.rint(sizes / BLOCK_ROWS).astype(int)
        if pieces.max() < 2:
            return blocks[np.argsort(order)]
        placed = points[order]
        variation = np.add.reduceat(placed**2, starts) - np.add.reduceat(placed, starts) ** 2 / sizes[:, None]
        widest = placed[np.arange(n), variation.argmax(axis=1)[blocks]]
        order = order[np.lexsort((widest, blocks))]
        starts = np.union1d(starts, starts + sizes * (pieces // 2) // np.maximum(pieces, 1))


def centred(columns: Floats, blocks: Ints) -> Floats:
    """Each row less the mean of its block."""
    means = group_sums(columns, blocks) / np.bincount(blocks)[:, None]
    return np.asarray(columns - means[blocks])


class Shuffler:
    """Permutations that shuffle every block on its own."""

    def __init__(self, blocks: Ints) -> None:
        self._place = np.argsort(np.argsort(blocks, kind="stable"))
        # A row's key is its block, then random bits, then its number. Sorting keys beats sorting by keys.
        below_block = 64 - max(int(blocks.max()).bit_length(), 1)
        self._number_bits = np.uint64(2 ** len(blocks).bit_length() - 1)
        self._random_bits = np.uint64(2**below_block - 1) ^ self._number_bits
        self._keys = blocks.astype(np.uint64) << np.uint64(below_block) | np.arange(
            len(blocks), dtype=np.uint64
        )

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        noise = rng.integers(2**64, size=(count, len(self._keys)), dtype=np.uint64)
        keys = np.sort(noise & self._random_bits | self._keys, axis=1)
        return (keys & self._number_bits).view(np.int64).take(self._place, axis=1)
