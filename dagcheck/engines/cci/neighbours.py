"""Small blocks of rows with like forecasts, and permutations that stay within the blocks."""

import numpy as np

from dagcheck.data.dataset import Floats, Ints

BLOCK_ROWS = 8


def like_rows(points: Floats) -> Ints:
    """A block for each row. Blocks are halved along their widest coordinate until they are small."""
    n = len(points)
    order, starts = np.arange(n), np.zeros(1, dtype=int)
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
    sizes = np.bincount(blocks)
    means = np.column_stack([np.bincount(blocks, column) / sizes for column in columns.T])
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
