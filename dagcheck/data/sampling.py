"""How the rows were sampled, and what follows from it: variances, folds and subsamples."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.relations import Relation
from dagcheck.errors import Untestable

BLOCK_CELLS = 1_000_000
MIN_RESIDUAL_DF = 2


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """The *units* of a sample are its clusters if it has any, and otherwise its rows.

    Variances take the units as independent. What the `relations` add to them is in `stats.effective_size`.
    """

    n: int
    weights: Floats | None = None  # finite and not negative; tests leave out the rows of weight zero
    clusters: Ints | None = None  # codes from 0
    relations: tuple[Relation, ...] = ()  # all that the user declared, the clusters included
    counted: bool = False  # Whether the weights are frequencies, so that a row stands for so many people.

    @property
    def simple(self) -> bool:
        """Whether there are neither weights nor clusters."""
        return self.weights is None and self.clusters is None

    @cached_property
    def counts(self) -> Floats:
        """How many people each row stands for."""
        if self.counted and self.weights is not None:
            return self.weights
        return np.broadcast_to(np.float32(1), self.n)

    def people(self, rows: Mask | slice = slice(None)) -> int:
        return round(float(self.counts[rows].sum(dtype=float)))

    @cached_property
    def shares(self) -> Floats:
        """Each row's share of the total weight."""
        return (
            np.full(self.n, 1 / max(self.n, 1)) if self.weights is None else self.weights / self.weights.sum()
        )

    @cached_property
    def units(self) -> Ints:
        """Each row's unit, numbered from 0 in the order of the clusters' codes."""
        return (
            np.arange(self.n) if self.clusters is None else np.unique(self.clusters, return_inverse=True)[1]
        )

    @cached_property
    def unit_shares(self) -> Floats:
        return self.shares if self.clusters is None else np.bincount(self.units, self.shares).astype(float)

    @property
    def n_units(self) -> int:
        return len(self.unit_shares)

    @property
    def effective_units(self) -> float:
        """Kish's number of equal units that carry as much information."""
        return 1 / float(self.unit_shares @ self.unit_shares)

    @property
    def timeline(self) -> Relation | None:
        return next((each for each in self.relations if each.about.kind == "time"), None)

    def take(self, rows: Mask | Ints) -> "SamplingDesign":
        n = int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows)
        weights = None if self.weights is None else self.weights[rows]
        clusters = None if self.clusters is None else self.clusters[rows]
        relations = tuple(each.take(rows) for each in self.relations)
        return SamplingDesign(n, weights, clusters, relations, self.counted)

    def subsample(self, size: int, rng: np.random.Generator, among: Mask | None = None) -> Ints:
        """At most `size` random rows, in order. They keep their weights and clusters, so tests stay valid."""
        rows = np.arange(self.n) if among is None else np.flatnonzero(among)
        return rows if len(rows) <= size else np.sort(rng.choice(rows, size, replace=False))

    def folds(self, count: int, rng: np.random.Generator) -> Ints:
        """A fold for each row, from 0. A cluster's rows share a fold, so few clusters give fewer folds."""
        if self.clusters is None:
            return rng.permutation(self.n) % count
        sizes = np.bincount(self.units)
        shuffled = rng.permutation(len(sizes))
        # Dealing the largest clusters first keeps the folds close in size.
        dealt = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
        return (np.argsort(dealt) % count)[self.units]

    def held_out(self, share: float, rng: np.random.Generator) -> Mask:
        """About this share of the rows, apart from the rest: whole groups, or one end of a series or map."""
        first = self.relations[0] if self.relations else None
        if self.clusters is None and first and (along := self.timeline or first).about.kind != "cluster":
            position = along.values.reshape(self.n, -1)[:, 0]
            return np.asarray(position > np.quantile(position, 1 - share))
        return (rng.permutation(self.n_units) < round(share * self.n_units))[self.units]

    def jackknife(self, fitted_df: float = 1.0, *, guarded: bool = True) -> "Jackknife":
        """The variance of means of residuals, from which a fit took `fitted_df` units' worth of noise."""
        return Jackknife(self, fitted_df, guarded or not self.simple)


def variance_inflation(units: float, fitted_df: Floats | float) -> Floats:
    """How much more products of residuals vary than they seem to, since both lack the fitted directions."""
    return np.asarray(units / np.maximum(units - fitted_df, 1))


class Jackknife:
    """The delete-one-unit variance of weighted means, with degrees of freedom for t and F tails.

    Unless `guarded`, it is the plain sandwich with normal tails, as papers publish their statistics. Weights
    and clusters are always guarded, since the sandwich is far too small when a few units dominate.
    """

    def __init__(self, design: SamplingDesign, fitted_df: float, guarded: bool) -> None:
        self.design, self.guarded = design, guarded
        self.n, self.shares, self.n_units = design.n, design.shares, design.n_units
        if self.n_units - fitted_df < MIN_RESIDUAL_DF - 1e-9:
            raise Untestable(f"too few {'rows' if design.clusters is None else 'clusters'} ({self.n_units})")
        if design.unit_shares.max() > 1 - 1e-9:
            raise Untestable("one row or cluster has all the weight")
        df = min(self.n_units - fitted_df, max(design.effective_units - 1, 1.0))
        self.residual_df = df if guarded else math.inf
        inflation = float(variance_inflation(self.n_units - 1, fitted_df - 1))
        # The variance of a mean of independent rows that each have variance 1.
        self.independent_variance = float(self.shares @ (self.shares / design.counts)) * inflation
        # What each unit's deviation from its share of the total is multiplied by.
        self.scale: Floats = np.ones(self.n_units)
        if guarded:
            self.scale = math.sqrt(inflation * (1 - 1 / self.n_units)) / (1 - design.unit_shares)
        if design.counted and design.clusters is None:  # Each of a row's people varies by themselves.
            self.scale = self.scale / np.sqrt(design.counts)

    def deviations(self, values: Callable[[Ints], Floats], mean: Floats) -> Iterator[Floats]:
        """Blocks with a row for each unit, whose cross-products add up to the covariance of `mean`.

        `values` gives the columns that `mean` averages, for some rows, so they are never held whole.
        """
        order = np.argsort(self.design.units, kind="stable")
        codes = self.design.units[order]
        step = max(BLOCK_CELLS // len(mean), 1)
        unfinished: Floats | float = 0.0  # of a cluster that runs on into the next block
        for start in range(0, self.n, step):
            rows, units = order[start : start + step], codes[start : start + step]
            block = (values(rows) - mean) * (self.shares[rows] * self.scale[units])[:, None]
            if self.design.clusters is not None:
                block = np.add.reduceat(block, np.flatnonzero(np.diff(units, prepend=-1)))
                block[0] += unfinished
                runs_on = start + step < self.n and codes[start + step] == units[-1]
                block, unfinished = (block[:-1], block[-1]) if runs_on else (block, 0.0)
            yield block

    def variance(self, column: Floats) -> float:
        """Of the mean of one column."""
        blocks = self.deviations(lambda rows: column[rows, None], np.array([self.shares @ column]))
        return float(sum((block**2).sum() for block in blocks))

    def moments(self, left: Floats, right: Floats) -> Floats:
        """The mean product of each column of `left` with each of `right`."""
        return (left * self.shares[:, None]).T @ right
