"""The shapes of dependence that are looked for, and each one's share of the level.

A plain GCM sees only a trend. Each further shape is the same test on another function of a variable: its
square, some waves, its levels, or the size of its residual.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.engines.gcm import tuning
from dagcheck.regress.encoding import Encoding, one_hot
from dagcheck.regress.row_blocks import RowBlock
from dagcheck.stats.result import Shape

Role = Literal["main", "raw", "ranks", "bend", "wave", "levels", "codes", "spread"]
Sizes = tuple[tuple[Role, int], ...]  # the degrees of freedom of each part of a variable

HALF_WAVES = range(3, 7)
# The commonest levels are tested one by one, and the rest in as many pools.
SINGLE_LEVELS = 24
RARE_LEVEL_ROWS = 3
# Whole numbers that may be labels are dealt into this many pools, and compared with a side this small.
CODE_POOLS, MAX_CODE_PARTNER_DF = 96, 4

SHAPES: dict[Role, Shape] = {
    "bend": "curve",
    "wave": "curve",
    "levels": "categories",
    "codes": "categories",
    "spread": "spread",
}
# An interaction spread over more degrees of freedom has too little power to be worth its share.
MAX_INTERACTION_DF = 16
MAX_CODED_DF = 3


@dataclass(frozen=True, eq=False)
class Part:
    """Functions of one variable that are regressed and tested together."""

    column: Encoding
    role: Role
    size: int
    make: Callable[[RowBlock], Floats]


@dataclass(frozen=True)
class Pairing:
    """One way in which two variables may depend on each other."""

    x: Role
    y: Role
    weight: float = field(compare=False)  # its share of the level
    modifiers: tuple[int, ...] = (0,)  # rows of `Modifiers.at`, of which 0 is the constant

    @property
    def is_main(self) -> bool:
        return self.x == self.y == "main" and self.modifiers == (0,)


def parts_of(column: Encoding) -> list[Part]:
    """All but the spread, which needs the residual of the main part."""
    score, raw = column.score, column.raw
    if score is None:
        return [_levels(column, "main")]
    parts = [Part(column, "main", 1, lambda block: score[block.rows])]
    if column.mean_only:
        return parts
    if raw is not None:
        parts.append(Part(column, "raw", 1, lambda block: raw[block.rows]))
    if column.codes is None or column.levels > 4:
        parts.append(Part(column, "bend", 1, lambda block: score[block.rows].clip(-3, 3) ** 2 - 1))
    if column.codes is None:
        parts.append(
            Part(column, "wave", len(HALF_WAVES), lambda block: waves(score[block.rows], HALF_WAVES))
        )
    elif column.levels > 2:
        parts.append(_levels(column, "levels"))
    if (labels := column.labels) is not None:
        pools = min(int(labels.max()) + 1, CODE_POOLS)
        parts.append(Part(column, "codes", pools, lambda block: one_hot(labels[block.rows] % pools, pools)))
    return parts


def spread_of(residual: Floats) -> Floats:
    """The size of a standardised residual, capped so that no outlier decides."""
    return residual.clip(-2.5, 2.5) ** 2 - 1


def waves(score: Floats, half_waves: range) -> Floats:
    """Cosines of the rank, nearly. The first is close to a tanh, and a recurrence gives the rest."""
    first = np.tanh(1.35 * score)
    cosines, twice = [np.ones_like(first), first], 2 * first
    while len(cosines) < half_waves.stop:
        cosines.append(twice * cosines[-1] - cosines[-2])
    return np.array(cosines[half_waves.start :])


def _levels(column: Encoding, role: Role) -> Part:
    codes, counts = column.codes, column.counts
    assert codes is not None and counts is not None
    rank = np.arange(len(counts), dtype=codes.dtype)
    pool = np.where(rank < SINGLE_LEVELS, rank, SINGLE_LEVELS + rank % SINGLE_LEVELS)
    common = max(int(np.count_nonzero(counts >= RARE_LEVEL_ROWS)), 1)
    if common < SINGLE_LEVELS:
        pool = np.minimum(pool, common).astype(codes.dtype)
    size = int(pool.max()) + 1
    return Part(column, role, size, lambda block: one_hot(pool[codes[block.rows]], size))


@lru_cache(maxsize=4096)
def pairings(x: Sizes, y: Sizes, modifiers: tuple[tuple[tuple[int, ...], float], ...]) -> list[Pairing]:
    """The main pairing first. `modifiers` holds rows that are tested together, with their weight."""
    x_sizes, y_sizes = dict(x), dict(y)

    def others(sizes: dict[Role, int], partner: dict[Role, int]) -> list[Role]:
        small = partner["main"] <= MAX_CODE_PARTNER_DF
        return [role for role in sizes if role in SHAPES and (small or role != "codes")]

    found = [Pairing("main", "main", tuning.MAIN_WEIGHT)]
    found += [Pairing(role, "main", tuning.ONE_SIDED_WEIGHTS[role]) for role in others(x_sizes, y_sizes)]
    found += [Pairing("main", role, tuning.ONE_SIDED_WEIGHTS[role]) for role in others(y_sizes, x_sizes)]
    both = [role for role in x_sizes if role in y_sizes and role in tuning.TWO_SIDED_WEIGHTS]
    found += [Pairing(role, role, tuning.TWO_SIDED_WEIGHTS[role]) for role in both]
    if "ranks" in x_sizes or "ranks" in y_sizes:
        ranked: list[Role] = ["ranks" if "ranks" in sizes else "main" for sizes in (x_sizes, y_sizes)]
        found.append(Pairing(ranked[0], ranked[1], tuning.RANK_WEIGHT))
    # A few codes may have no order, so they interact as levels.
    left: Role = "levels" if 0 < x_sizes.get("levels", 0) <= MAX_CODED_DF else "main"
    right: Role = "levels" if 0 < y_sizes.get("levels", 0) <= MAX_CODED_DF else "main"
    if x_sizes[left] * y_sizes[right] <= MAX_INTERACTION_DF:
        found += [Pairing(left, right, weight, rows) for rows, weight in modifiers]
    total = sum(pairing.weight for pairing in found)
    return [replace(pairing, weight=pairing.weight / total) for pairing in found]
