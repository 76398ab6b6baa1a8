"""The features of a conditioning set: lines, bumps, products and a kernel, each with a prior scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.regress.columns import Column, Rows, one_hot

# A prior this wide leaves a term unpenalised for all practical purposes.
FREE = 3000.0
# Bumps and kernels cover this range of a position. Lines, squares and products carry on beyond it.
REACH = 3.5
LEVELS_THAT_INTERACT = 8


@dataclass(frozen=True)
class Term:
    """Features that belong together, computed for any rows on demand."""

    make: Callable[[Rows], Floats]
    size: int
    scale: float  # prior standard deviation of each coefficient, relative to the other terms
    separate: bool = False  # whether each feature can matter without the others
    doubt: float = 1.0  # above 1 for a term that was shaped by the target, and so fits its noise too well


def intercept(n_rows: int) -> Term:
    ones = np.broadcast_to(np.float32(1), n_rows)
    return Term(lambda rows: ones[rows], 1, FREE)


def line(values: Floats) -> Term:
    return Term(lambda rows: values[rows], 1, FREE)


def square(values: Floats) -> Term:
    return Term(lambda rows: values[rows] ** 2 - 1, 1, 0.5)


def levels(codes: np.ndarray, count: int, scale: float) -> Term:
    return Term(lambda rows: one_hot(codes[rows], count), count, scale)


def bumps(values: Floats, count: int) -> Term:
    """Evenly spaced Gaussian bumps over the range of a standardised column."""
    low, high = max(float(values.min()), -REACH), min(float(values.max()), REACH)
    centres = np.linspace(low, high, count, dtype=np.float32)[:, None]
    sharpness = np.float32(-0.5 * ((count - 1) / max(high - low, 1e-3)) ** 2)
    return Term(lambda rows: _decay(sharpness * (values[rows] - centres) ** 2), count, 1.0)


def _decay(exponent: Floats) -> Floats:
    # The floor keeps products of features clear of subnormal numbers, which are very slow.
    return np.exp(exponent.clip(-20, 0, out=exponent), out=exponent)


class Coordinates:
    """The conditioning columns as points in space: one axis for a number, and one for each common level."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        sizes = [1 if c.position is not None else min(c.levels, LEVELS_THAT_INTERACT) for c in columns]
        self.owner = np.repeat(np.arange(len(columns)), sizes)

    def at(self, rows: Rows) -> Floats:
        return np.vstack([self._axes(column, rows) for column in self.columns])

    @staticmethod
    def _axes(column: Column, rows: Rows) -> Floats:
        if column.position is not None:
            return column.position[rows].clip(-2 * REACH, 2 * REACH)
        assert column.codes is not None
        return 1.5 * one_hot(column.codes[rows], min(column.levels, LEVELS_THAT_INTERACT))

    def pairs(self) -> tuple[Ints, Ints]:
        """The pairs of axes that belong to different columns."""
        first, second = np.nonzero(self.owner[:, None] < self.owner)
        return first, second

    def products(self, first: Ints, second: Ints) -> Term:
        def make(rows: Rows) -> Floats:
            points = self.at(rows)
            return points[first] * points[second]

        return Term(make, len(first), 0.5, separate=True)

    def kernel(self, landmarks: Ints, width: float, projection: Floats | None = None) -> Term:
        """Gaussian bumps around the landmark rows, after `projection` if one is given."""
        if projection is None:
            projection = np.eye(len(self.owner)) / np.sqrt(len(self.columns))
        stretch = (projection / (np.sqrt(2) * width)).astype(np.float32)
        centres = stretch @ self.at(landmarks)
        # With two extra axes, one matrix product gives every squared distance.
        left = np.vstack([2 * centres, -(centres**2).sum(axis=0), -np.ones_like(centres[0])]).T.copy()

        def make(rows: Rows) -> Floats:
            points = stretch @ self.at(rows)
            return _decay(left @ np.vstack([points, np.ones_like(points[0]), (points**2).sum(axis=0)]))

        return Term(make, len(landmarks), 3 / np.sqrt(len(landmarks)))


def decorrelated(kernel: Term, landmarks: Ints) -> Term:
    """The kernel's Nyström features, under which fine detail is not penalised twice over."""
    values, vectors = np.linalg.eigh(kernel.make(landmarks).astype(float))
    keep = values > 1e-5 * values[-1]
    rotation = (vectors[:, keep] / np.sqrt(values[keep])).T.astype(np.float32)
    return Term(lambda rows: rotation @ kernel.make(rows), len(rotation), 2.0)


def column_terms(column: Column, bump_counts: Sequence[int]) -> list[Term]:
    """What one column contributes on its own."""
    terms = [line(values) for values in (column.position, column.raw) if values is not None]
    if column.codes is not None and column.levels > 2:
        terms.append(levels(column.codes, column.levels, 5.0))
    elif column.codes is None and column.position is not None and bump_counts:
        terms += [square(column.position), *(bumps(column.position, count) for count in bump_counts)]
    return terms
