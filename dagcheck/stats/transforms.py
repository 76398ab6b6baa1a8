"""Transforms of single columns, and codes for their values."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.stats.linalg import COLLINEAR


def standardised(values: Floats) -> Floats:
    """Mean 0 and variance 1 in each column, at any scale. A constant column becomes 0."""
    # Dividing first keeps the squares of 1e200 finite.
    scaled = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    centred = scaled - scaled.mean(axis=0)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 0, spread, np.inf)


def robust_range(values: Floats) -> float:
    """The range without the extreme rows, one of which could make all other differences look like nothing."""
    return float(np.ptp(np.quantile(values, [0.05, 0.95], method="nearest")) or np.ptp(values))


def mid_ranks(values: Floats) -> Floats:
    """Ranks scaled to lie between 0 and 1. Ties share their middle rank."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2) / len(values))[codes]


def normal_scores(values: Floats) -> Floats:
    return standardised(special.ndtri(mid_ranks(values)))


def is_evenly_spaced(distinct: Floats) -> bool:
    """Whether most steps between these sorted values are equal, in whatever units."""
    steps = np.diff(distinct)
    return bool(len(steps) and np.isclose(steps, steps.min(), rtol=1e-3, atol=0).mean() >= 0.5)


def indicators(values: Floats) -> Floats:
    """One 0/1 column for each value that occurs."""
    return (values[:, None] == np.unique(values)).astype(float)


def cell_codes(columns: Sequence[np.ndarray]) -> Ints:
    """One code for each combination of values that occurs."""
    cells = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        levels, codes = np.unique(column, return_inverse=True)
        cells = np.unique(cells * len(levels) + codes, return_inverse=True)[1]
    return cells


def codes_by_frequency(values: np.ndarray) -> tuple[Ints, Ints]:
    """Return codes from the commonest value down, and their counts. Ties go by value, never by row."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return np.argsort(order)[codes], counts[order]


def group_sums(columns: Floats, codes: Ints) -> Floats:
    """A row of column totals for each code."""
    return np.column_stack([np.empty((codes.max() + 1, 0)), *(np.bincount(codes, c) for c in columns.T)])


def without_curves(values: Floats, pieces: Ints, position: Floats, rows: Mask, degree: int = 2) -> Floats:
    """What a polynomial in `position`, fitted to each piece by itself, leaves of the values in `rows`."""

    def without(target: Floats, term: Floats) -> Floats:
        return (
            target
            - term * (np.bincount(pieces, target * term) / np.bincount(pieces, term**2).clip(1e-18))[pieces]
        )

    terms = [rows.astype(float)]
    for _ in range(degree):
        terms.append(reduce(without, terms, terms[-1] * position))
    left = reduce(without, terms, values)
    return left * (left @ left > COLLINEAR * (values @ values))  # rounding error has patterns of its own
