"""The features of a conditioning set: linear terms, radial bases, products and a Gaussian kernel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Rows
from dagcheck.regress.encoding import Encoding, one_hot
from dagcheck.regress.row_blocks import BlockCache, RowBlock, RowBlocks

# A prior this wide leaves a term unpenalised for all practical purposes.
FREE = 3000.0
# Radial bases cover this range of a score. Linear terms, squares and products carry on beyond it.
REACH = 3.5
LEVELS_THAT_INTERACT = 8
# A basis grows with the cube root of the rows, up to this many.
MOST_ROWS = 20_000
COARSE_PRODUCTS, FINE_PRODUCTS = 80, 200
# With more columns, two radial bases for each would crowd the rows.
MAX_FINE_COLUMNS = 8


@dataclass(frozen=True)
class Term:
    """Features that belong together, computed for any rows on demand, with features down and rows across."""

    make: Callable[[Rows], Floats]
    size: int
    scale: float  # prior standard deviation of each coefficient, relative to the other terms
    separate: bool = False  # whether each feature can matter without the others
    penalty_factor: float = 1.0  # above 1 for a term that was shaped by the target, and so fits its noise


def intercept(n_rows: int) -> Term:
    ones = np.broadcast_to(np.float32(1), n_rows)
    return Term(lambda rows: ones[rows], 1, FREE)


def linear(values: Floats) -> Term:
    return Term(lambda rows: values[rows], 1, FREE)


def square(values: Floats) -> Term:
    return Term(lambda rows: values[rows] ** 2 - 1, 1, 0.5)


def levels(codes: np.ndarray, count: int, scale: float) -> Term:
    return Term(lambda rows: one_hot(codes[rows], count), count, scale)


def radial(values: Floats, count: int) -> Term:
    """Evenly spaced Gaussian functions over the range of a standardised column."""
    low, high = max(float(values.min()), -REACH), min(float(values.max()), REACH)
    centres = np.linspace(low, high, count, dtype=np.float32)[:, None]
    sharpness = np.float32(-0.5 * ((count - 1) / max(high - low, 1e-3)) ** 2)
    return Term(lambda rows: _decay(sharpness * (values[rows] - centres) ** 2), count, 1.0)


def gaussian_kernel(centres: Floats, points: Floats, width: float) -> Floats:
    """Centres down and points across. Both arguments have their axes down."""
    centres, points = (part * (2 * width**2) ** -0.5 for part in (centres, points))
    # With two extra axes, one matrix product gives every squared distance.
    left = np.vstack([2 * centres, -(centres**2).sum(axis=0), -np.ones(centres.shape[1], centres.dtype)])
    right = np.vstack([points, np.ones(points.shape[1], points.dtype), (points**2).sum(axis=0)])
    return _decay(left.T @ right)


def place_of(points: Floats) -> Floats:
    """Project the points on one fixed, slanted direction, which orders them without any seed."""
    return np.cos(np.arange(len(points)) + 0.5) @ points


def evenly_spaced(rows: Ints, count: int) -> Ints:
    return rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]


def _decay(exponent: Floats) -> Floats:
    # The floor keeps products of features clear of subnormal numbers, which are very slow.
    return np.exp(exponent.clip(-20, 0, out=exponent), out=exponent)


def features_of(terms: Sequence[Term], rows: Rows, n: int, dtype: type = np.float64) -> Floats:
    """The features of these `n` rows."""
    features: Floats = np.empty((sum(term.size for term in terms), n), dtype=dtype)
    start = 0
    for term in terms:
        features[start : start + term.size] = term.make(rows)
        start += term.size
    return features


def scales_of(terms: Sequence[Term]) -> Floats:
    return np.repeat([float(term.scale) for term in terms], np.array([term.size for term in terms], int))


class Features:
    """Terms on blocks of rows. They are made block by block, so memory does not grow with the rows."""

    def __init__(self, layout: RowBlocks, terms: Sequence[Term]) -> None:
        self.layout, self.terms, self.scales = layout, terms, scales_of(terms)
        self._cache = BlockCache(layout, len(self.scales))

    def at(self, block: RowBlock) -> Floats:
        return self._cache.get(block, self._make)

    def _make(self, block: RowBlock) -> Floats:
        return block.prepare(features_of(self.terms, block.rows, len(block.weights), np.float32))


class Basis:
    """The terms that these columns can have on the rows of `layout`, at a coarse or a fine resolution."""

    def __init__(self, columns: Sequence[Encoding], layout: RowBlocks, most_rows: int = MOST_ROWS) -> None:
        self.columns, self.layout = columns, layout
        self.resolution = min(layout.n, most_rows) ** (1 / 3)
        sizes = [1 if c.score is not None else min(c.levels, LEVELS_THAT_INTERACT) for c in columns]
        self._owner = np.repeat(np.arange(len(columns)), np.array(sizes, int))  # of each axis
        self._units = [self._independent_values(column) for column in columns]

    def terms(self, *, fine: bool = False) -> list[Term]:
        """A coarse basis is small enough to be fast. A fine one needs a penalty for each term."""
        size = self.resolution
        two_scales = fine and len(self.columns) <= MAX_FINE_COLUMNS
        counts = [5, round(4 + 1.2 * size)] if two_scales else [round(2 + 0.7 * size)]
        terms = [intercept(self.layout.n_rows), *self._additive(counts)]
        if len(self.columns) > 1:
            most = FINE_PRODUCTS if fine else COARSE_PRODUCTS
            terms.append(
                self.products(*(axes[:most] for axes in np.nonzero(self._owner[:, None] < self._owner)))
            )
            terms.append(self.nystrom(6 * size, 0.7) if fine else self.kernel(20 + 2.5 * size, 0.6))
        return terms

    def points(self, rows: Rows) -> Floats:
        """The rows as points in space: one axis for a number, and one for each common level."""
        return np.vstack([_axes(column, rows) for column in self.columns])

    def kernel(self, count: float, width: float, projection: Floats | None = None) -> Term:
        """Gaussian functions around `count` of the rows, after `projection` if one is given."""
        return self._kernel(self._landmarks(count), width, projection)

    def nystrom(self, count: float, width: float, projection: Floats | None = None) -> Term:
        """That kernel's Nyström features, under which fine detail is not penalised twice over."""
        landmarks = self._landmarks(count)
        kernel = self._kernel(landmarks, width, projection)
        values, vectors = np.linalg.eigh(kernel.make(landmarks).astype(float))
        keep = values > 1e-5 * values[-1]
        rotation = (vectors[:, keep] / np.sqrt(values[keep])).T.astype(np.float32)
        return Term(lambda rows: rotation @ kernel.make(rows), len(rotation), 2.0)

    def _independent_values(self, column: Encoding) -> int:
        """The rows, or the clusters if the column describes whole clusters."""
        clusters = self.layout.clusters
        if clusters is None or column.score is None:
            return self.layout.n
        varies_within = np.diff(column.score[self.layout.rows])[np.diff(clusters) == 0].any()
        return self.layout.n if varies_within else self.layout.design.n_units

    def _additive(self, counts: Sequence[int]) -> list[Term]:
        """Each column's own terms. Radial functions never outnumber the rows, or single out clusters."""
        terms = []
        for column, units in zip(self.columns, self._units, strict=True):
            most = min(self.layout.n // (2 * len(self.columns)), units // 5)
            sizes = sorted({min(count, most) for count in counts} - {0, 1})
            terms += [linear(values) for values in (column.score, column.raw) if values is not None]
            if column.codes is not None and column.levels > 2:
                terms.append(levels(column.codes, column.levels, 5.0))
            elif column.codes is None and column.score is not None and sizes:
                terms += [square(column.score), *(radial(column.score, size) for size in sizes)]
        return terms

    def products(self, first: Ints, second: Ints) -> Term:
        """Of these pairs of axes."""

        def make(rows: Rows) -> Floats:
            points = self.points(rows)
            return points[first] * points[second]

        return Term(make, len(first), 0.5, separate=True)

    def _landmarks(self, count: float) -> Ints:
        return evenly_spaced(self.typical_rows, max(min(round(count), max(self._units) // 4), 1))

    @cached_property
    def typical_rows(self) -> Ints:
        """At most `MOST_ROWS` rows, spread evenly over the points and chosen by their values alone."""
        places = np.hstack([place_of(self.points(block.rows)) for block in self.layout.blocks])
        return evenly_spaced(self.layout.rows[np.argsort(places)], min(self.layout.n, MOST_ROWS))

    def _kernel(self, landmarks: Ints, width: float, projection: Floats | None) -> Term:
        plain = np.eye(len(self._owner)) / np.sqrt(len(self.columns))
        stretch = (plain if projection is None else projection).astype(np.float32)
        centres = stretch @ self.points(landmarks)
        return Term(
            lambda rows: gaussian_kernel(centres, stretch @ self.points(rows), width),
            len(landmarks),
            3 / np.sqrt(len(landmarks)),
        )


def _axes(column: Encoding, rows: Rows) -> Floats:
    if column.score is not None:
        return column.score[rows].clip(-2 * REACH, 2 * REACH)
    assert column.codes is not None
    return 1.5 * one_hot(column.codes[rows], min(column.levels, LEVELS_THAT_INTERACT))
