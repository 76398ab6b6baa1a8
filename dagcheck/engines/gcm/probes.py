"""Estimates of the fitting error that two sides share, each row predicted from other rows alone.

Real dependence ties a row's X to its own Y. Fitting error is a function of the conditioning set, so it also
ties a row's X to the Y of rows that are like it. Each probe has its own idea of "like".
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from dagcheck.common.arrays import Floats, Ints
from dagcheck.engines.gcm import tuning
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.regress.basis import COARSE_PRODUCTS, place_of
from dagcheck.stats.transforms import cell_codes, standardised

# Groups need rows to compare, and there must be enough of them for a score to be near normal.
FEWEST_GROUPS, MOST_GROUPS_PER_ROW = 12, 0.7
MAX_PAIRED_COLUMNS = 8
MAX_LAGS = 12
# Many rows are one another's neighbours, and those pairs appear twice in the sum.
MUTUAL = 1.7
BINS = 8


@dataclass(frozen=True)
class SharedError:
    kind: Literal["neighbours", "axis", "groups", "products"]
    total: float  # the part of the sum of products that like rows share
    score: float
    where: Floats | Ints  # the neighbours, the axis, each row's group, or the pairs of axes
    columns: tuple[str, ...] = ()  # those whose values make the groups
    expected: bool = False  # whether the fit is known to err, so that this counts whatever its score
    tied: float = 0.0  # the share of the neighbours that have the very same given values

    @property
    def bound(self) -> float:
        """All that the rows may share. Near rows show a part of their error, and equal rows all of it."""
        return self.total * (self.tied + (1 - self.tied) * tuning.EXTRAPOLATION)


def curved_part(fit: Floats, points: Floats) -> Floats:
    """What is left of a fit without its linear part."""
    lines = np.vstack([np.ones_like(fit), points])
    return fit - np.linalg.lstsq(lines @ lines.T, lines @ fit)[0] @ lines


class Probes:
    """For one conditioning set on one set of rows. Arrays follow the order of its layout."""

    def __init__(self, conditioning: Conditioning, rng: np.random.Generator) -> None:
        self._conditioning, layout = conditioning, conditioning.layout
        self.points = conditioning.basis.points(layout.rows)
        # Ties are broken at random, since the order of a table's rows may follow either side.
        self._jitter = (1e-4 * rng.normal(size=self.points.shape)).astype(np.float32)
        self._clusters, self._places = layout.clusters, place_of(self.points)

    def found(self, x: Floats, y: Floats, fitted: Floats, suspected: bool) -> list[SharedError]:
        """What the residuals `x` and `y` share beyond chance, strongest first. Their rows are paired.

        `fitted` is the fit of their sum, whose level sets follow slanted and curved edges. Whatever the
        nearest rows share counts if such error is already `suspected`, or one side is alike among them.
        """
        bends = curved_part(fitted, self.points)
        indices = [standardised(fitted), standardised(bends)] if len(self.points) > 1 else []
        neighbours = [self._plain_neighbours]
        if len(self.points) > 2:
            neighbours.append(self.nearest(np.vstack([self._relevance(bends) * self.points, indices[0] / 2])))
        errors = [self.among(each, x, y) for each in neighbours]
        # The very nearest row shows the finest error, unless it is only one of several that are equal.
        errors.insert(1, errors[0] if errors[0].tied > 0.5 else self.among(neighbours[0][:, :1], x, y))
        axes = [*self._numeric_axes, *((index, np.argsort(index + self._jitter[0])) for index in indices)]
        errors += [self._along(*axis, x, y) for axis in axes]
        errors += [replace(self._within(groups, x, y), columns=names) for names, groups in self._groupings]
        # Where near rows are alike on each side by itself, both fits are known to have missed something.
        if suspected or any(
            self.among(neighbours[0], side, side).score > tuning.MISFIT_SCORE for side in (x, y)
        ):
            errors[:2] = [replace(error, expected=error.score > 0) for error in errors[:2]]
        errors = [
            error for error in errors if error.expected or error.score > tuning.PROBE_SCORES[error.kind]
        ]
        return sorted([*errors, *self._in_products(x, y)], key=lambda error: -error.score)

    def nearest(self, embedding: Floats) -> Ints:
        """The other rows that are nearest to each row, nearest first."""
        points = (embedding + self._jitter[np.arange(len(embedding)) % len(self._jitter)]).T
        count = min(tuning.NEIGHBOURS + 1, len(points))
        # Rows that are nearly the nearest serve as well, and are far quicker to find among many axes.
        slack = 1.0 + len(embedding) / 4
        return np.asarray(KDTree(points, balanced_tree=False).query(points, count, eps=slack)[1][:, 1:])

    def among(self, nearest: Ints, x: Floats, y: Floats) -> SharedError:
        crossed = (x[:, :, None] * y[:, nearest] + y[:, :, None] * x[:, nearest]).sum(axis=0)
        if self._clusters is not None:  # a cluster's rows are alike anyway
            crossed *= self._clusters[nearest] != self._clusters[:, None]
        total = float(crossed.sum())
        score = total / math.sqrt(MUTUAL * float((crossed**2).sum()) + 1e-30)
        tied = float(np.mean(self._places[nearest] == self._places[:, None]))
        return SharedError("neighbours", total / (2 * nearest.shape[1]), score, nearest, tied=tied)

    def _along(self, axis: Floats, order: Ints, x: Floats, y: Floats) -> SharedError:
        x, y, lags = (
            x[:, order],
            y[:, order],
            range(1, min(3 + len(order) // 400, MAX_LAGS, len(order) - 1) + 1),
        )
        clusters = None if self._clusters is None else self._clusters[order]
        total = squares = 0.0
        for lag in lags:
            crossed = (x[:, lag:] * y[:, :-lag] + y[:, lag:] * x[:, :-lag]).sum(axis=0)
            if clusters is not None:
                crossed *= clusters[lag:] != clusters[:-lag]
            total, squares = total + float(crossed.sum()), squares + float(crossed @ crossed)
        return SharedError("axis", total / (2 * len(lags)), total / math.sqrt(squares + 1e-30), axis)

    def _within(self, groups: Ints, x: Floats, y: Floats) -> SharedError:
        others = np.maximum(np.bincount(groups) - 1, 1)
        total = variance = 0.0
        for left, right in zip(x, y, strict=True):
            owner = groups
            if self._clusters is not None:
                cells = cell_codes([groups, self._clusters])
                left, right = np.bincount(cells, left), np.bincount(cells, right)
                owner = groups[np.unique(cells, return_index=True)[1]]
            terms = (left, right, left * right, left**2, right**2, (left * right) ** 2)
            x_sum, y_sum, xy, xx, yy, own = (np.bincount(owner, term) for term in terms)
            total += float(((x_sum * y_sum - xy) / others).sum())
            variance += float(((xx * yy + xy**2 - 2 * own) / others**2).sum())
        return SharedError("groups", total, total / math.sqrt(max(variance, 0) + 1e-30), groups)

    def _in_products(self, x: Floats, y: Floats) -> Iterator[SharedError]:
        """With many axes no rows are near, and the screen has only some of their products."""
        count = len(self.points) * (len(self.points) - 1) // 2
        if count <= COARSE_PRODUCTS:
            return
        points = self.points - self.points.mean(axis=1, keepdims=True)
        with_x, with_y = ((points * side[0]) @ points.T for side in (x, y))
        squares = points**2
        scores = np.triu((with_x + with_y) / np.sqrt((squares * (x[0] + y[0]) ** 2) @ squares.T + 1e-12), 1)
        # The largest of many scores is this large by chance in about one table of twenty.
        if np.abs(scores).max() > math.sqrt(2 * math.log(count) + 3):
            pairs = np.array(np.nonzero(np.abs(scores) > tuning.PROBE_SCORES["axis"]))
            total = (with_x * with_y / (squares @ squares.T + 1e-12))[*pairs].sum()
            yield SharedError("products", max(float(total), 0.0), float(np.abs(scores).max()), pairs)

    @cached_property
    def _plain_neighbours(self) -> Ints:
        return self.nearest(self.points)

    @cached_property
    def _numeric_axes(self) -> list[tuple[Floats, Ints]]:
        """Each number's scores, and the order of the rows along them."""
        rows = self._conditioning.layout.rows
        scores = (
            c.score[rows] for c in self._conditioning.columns if c.score is not None and c.codes is None
        )
        return [(score, np.argsort(score + self._jitter[0])) for score in scores]

    @cached_property
    def _bins(self) -> Ints:
        ranks = (
            np.argsort(np.argsort(self.points, axis=1, kind="stable"), axis=1) * BINS // self.points.shape[1]
        )
        return np.array(
            [
                bins if len(np.unique(axis[:200])) > 2 else axis > 0
                for axis, bins in zip(self.points, ranks, strict=True)
            ]
        )

    def _relevance(self, bends: Floats) -> Floats:
        """For each axis, how far the fit bends along it, as a share of the most that it does along any."""
        between = np.array(
            [(np.bincount(bins, bends) ** 2 / np.bincount(bins).clip(1)).sum() for bins in self._bins]
        )
        return np.sqrt(between / (between.max() + 1e-30))[:, None]

    @cached_property
    def _groupings(self) -> list[tuple[tuple[str, ...], Ints]]:
        """The rows that have one value of a column, of two columns, or of all whose values repeat."""
        layout = self._conditioning.layout
        most = MOST_GROUPS_PER_ROW * layout.n
        values = {c.name: c.codes if c.score is None else c.score for c in self._conditioning.given}
        codes = {name: cell_codes([each[layout.rows]]) for name, each in values.items() if each is not None}
        repeating = sorted((name for name in codes if codes[name].max() < most), key=lambda n: codes[n].max())
        chosen = [*combinations(repeating, 1), *combinations(repeating[-MAX_PAIRED_COLUMNS:], 2)]
        groupings = [(names, cell_codes([codes[name] for name in names])) for names in chosen]
        cells = np.zeros(layout.n, dtype=int)
        for size, name in enumerate(repeating, 1):  # those with the fewest values first
            if (cells := cell_codes([cells, codes[name]])).max() >= most:
                break
            groupings += [(tuple(repeating[:size]), cells)] * (size > 2)
        return [(names, groups) for names, groups in groupings if FEWEST_GROUPS <= groups.max() + 1 <= most]
