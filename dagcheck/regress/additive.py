"""Additive least squares from the cross-products of a few transforms of each column.

It is far cruder and quicker than an engine. It sizes what a test has found, and never accuses.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.regress.encoding import encode, one_hot
from dagcheck.regress.hazard import column_to_test

MOST_ROWS = 20_000
# Rarer levels share one indicator.
MOST_LEVELS = 20
# Of a column's variance. It keeps the equations solvable where a column repeats others.
RIDGE = 1e-7


class Additive:
    """On at most `MOST_ROWS` rows of a table."""

    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        self.source, self.rows = data, data.design.subsample(MOST_ROWS, rng)
        self._columns: dict[str, tuple[Floats, int]] = {}

    def usable(self, names: Sequence[str]) -> bool:
        return all(self.source.variables[name].kind != "curve" for name in names)

    def fit(self, names: Sequence[str], gappy: Sequence[str] = ()) -> "Moments":
        """On the rows that are complete for `names`. A gap in one of the `gappy` counts as a usual value."""
        for name in (*names, *gappy):
            if name not in self._columns:
                self._columns[name] = transforms(
                    column_to_test(self.source, name, (), smooth=False), self.rows
                )
        rows = np.flatnonzero(self.source.complete(names)[self.rows])
        return Moments(
            self.source, self.rows[rows], {name: self._columns[name] for name in (*names, *gappy)}, rows
        )


def transforms(variable: Variable, rows: np.ndarray) -> tuple[Floats, int]:
    """Features down and rows across, and how many of the first are the variable itself."""
    column = encode(variable)
    if column.codes is not None and column.score is None:
        count = min(column.levels - 1, MOST_LEVELS)
        return one_hot(np.minimum(column.codes[rows], count) - 1, count), count
    assert column.score is not None
    score = column.score[rows]
    if column.mean_only or 0 < column.levels <= 2:
        return score[None], 1
    capped = score.clip(-3, 3)
    curves = [capped**2] if column.levels == 3 else [capped**2, np.tanh(2 * score)]
    return np.array([score, *curves, *([] if column.raw is None else [column.raw[rows]])]), 1


class Moments:
    """Weighted covariances of some variables' features."""

    def __init__(
        self, data: Dataset, rows: np.ndarray, columns: dict[str, tuple[Floats, int]], at: np.ndarray
    ) -> None:
        self.rows, self.n, self.design = rows, len(rows), data.design.take(rows)
        ends = np.cumsum([len(features) for features, _ in columns.values()]).tolist()
        self._all = {
            name: range(end - len(each), end)
            for end, (name, (each, _)) in zip(ends, columns.items(), strict=True)
        }
        self._own = {name: self._all[name][:count] for name, (_, count) in columns.items()}
        features = np.vstack([each for each, _ in columns.values()], dtype=float)
        features = features if len(at) == features.shape[1] else features[:, at]
        self._features = features - (features @ self.design.shares)[:, None]

    @cached_property
    def _covariance(self) -> Floats:
        covariance = (self._features * self.design.shares) @ self._features.T
        return covariance + np.diag(RIDGE * covariance.diagonal() + 1e-12)

    def features(self, names: Sequence[str], *, curved: bool = True) -> list[int]:
        return [at for name in names for at in (self._all if curved else self._own)[name]]

    def partial(self, features: Sequence[int], given: Sequence[int]) -> Floats:
        """The covariance of some features, given others."""
        across = self._covariance[np.ix_(given, features)]
        explained = across.T @ np.linalg.solve(self._covariance[np.ix_(given, given)], across)
        return self._covariance[np.ix_(features, features)] - explained

    def correlations(self, x: Sequence[int], y: Sequence[int], given: Sequence[int]) -> Floats:
        """Between two sets of features, each made uncorrelated within itself."""
        rows = self._factor([*given, *x, *y])[len(given) + len(x) :, len(given) :]
        return np.linalg.solve(np.linalg.cholesky(rows @ rows.T), rows[:, : len(x)]).T

    def residuals(self, features: Sequence[int], given: Sequence[int]) -> Floats:
        """Rows down."""
        slopes = np.linalg.solve(
            self._covariance[np.ix_(given, given)], self._covariance[np.ix_(given, features)]
        )
        return self._features[features].T - self._features[given].T @ slopes

    def _factor(self, features: Sequence[int]) -> Floats:
        return np.linalg.cholesky(self._covariance.take(features, axis=0).take(features, axis=1))
