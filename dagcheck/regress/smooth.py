"""A smooth regression that predicts new rows: ridge on lines, bumps, products and a Gaussian kernel."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats

PENALTIES = np.logspace(-6, 4, 31)
REWEIGHTINGS = 2
# Steps below the best penalty. Shrinkage errs the same way on both sides of a statement; noise does not.
UNDERSMOOTHING = 3
BLOCK_ROWS = 5000
MAX_BUMPS, MAX_LANDMARKS, MAX_INTERACTING = 240, 200, 12
# Columns arrive standardised, except that a curve's minor components are small. Those get only a line.
MINOR_SPREAD = 0.2
NARROW = 3.0  # how much sharper the second kernel is
KNOTS = np.linspace(-3, 3, 25)


class _Features:
    """Everything but the lines is built on normal scores, so skew and outliers do not distort distances."""

    def __init__(self, train: Floats, rng: np.random.Generator) -> None:
        n, width = train.shape
        spread = train.std(axis=0)
        self.shaped = np.flatnonzero(spread > MINOR_SPREAD)
        quantiles = np.quantile(train[:, self.shaped], special.ndtr(KNOTS), axis=0).T
        self.maps = [_score_map(column) for column in quantiles]
        self.stretch = spread[self.shaped].clip(max=1.0)
        self.numbers = np.flatnonzero([len(values) > 2 for values, _ in self.maps])
        bumps = min(round(2.5 * n**0.25), MAX_BUMPS // max(len(self.numbers), 1))
        self.centres = np.linspace(-2.5, 2.5, bumps if bumps > 2 else 0)
        leading = np.argsort(-self.stretch.round(1), kind="stable")[:MAX_INTERACTING]
        self.pairs = leading[np.array(np.triu_indices(len(leading), 1))]
        count = min(round(3 * n**0.5), n, MAX_LANDMARKS) if len(self.shaped) > 1 else 0
        self.landmarks = self._scores(train[rng.choice(n, count, replace=False)]) * self.stretch
        # Features in one group share a prior scale: each line and product, each column's bumps, each kernel.
        sizes = [1] * (width + len(self.shaped) + self.pairs.shape[1])
        sizes += [len(self.centres)] * len(self.numbers) + [count // 2, count - count // 2]
        self.sharpness = np.repeat([1.0, NARROW], sizes[-2:]) / max(self.stretch @ self.stretch, 1e-3)
        self.groups = np.unique(np.repeat(np.arange(len(sizes)), sizes), return_inverse=True)[1]
        self.scales = np.where(np.arange(len(self.groups)) < width, 5.0, 0.5)

    def _scores(self, rows: Floats) -> Floats:
        columns = [np.interp(rows[:, j], *table) for j, table in zip(self.shaped, self.maps, strict=True)]
        return np.column_stack([np.empty((len(rows), 0)), *columns])

    def __call__(self, rows: Floats) -> Floats:
        scores = self._scores(rows)
        points = scores * self.stretch
        offsets = (scores[:, self.numbers, None] - self.centres) * (len(self.centres) - 1) / 5
        bumps = np.exp(-0.5 * np.minimum(offsets**2, 60)).reshape(len(rows), -1)
        distances = (points**2).sum(axis=1)[:, None] - 2 * points @ self.landmarks.T
        distances += (self.landmarks**2).sum(axis=1)
        kernel = np.exp(-np.minimum(distances * self.sharpness, 30))
        products = points[:, self.pairs[0]] * points[:, self.pairs[1]]
        return np.hstack([rows, points**2, products, bumps, kernel])

    def blocks(self, rows: Floats) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(rows), BLOCK_ROWS):
            part = slice(start, start + BLOCK_ROWS)
            yield part, self(rows[part])


def _score_map(quantiles: Floats) -> tuple[Floats, Floats]:
    """A column's distinct quantiles, and the normal score of each."""
    values, codes = np.unique(quantiles, return_inverse=True)
    return values, np.bincount(codes, KNOTS) / np.bincount(codes)


class Ridge:
    """Fits on construction. Each target gets its own penalty, by marginal likelihood."""

    def __init__(
        self, train: Floats, targets: Floats, rng: np.random.Generator, weights: Floats | None
    ) -> None:
        weights = np.ones(len(train)) if weights is None else weights / weights.mean()
        self.features = _Features(train, rng)
        self.mean = np.average(targets, axis=0, weights=weights)
        centred = targets - self.mean
        size = len(self.features.groups)
        gram, moments, totals = np.zeros((size, size)), np.zeros((size, targets.shape[1])), np.zeros(size)
        for part, block in self.features.blocks(train):
            roots = np.sqrt(weights[part])[:, None]
            totals += weights[part] @ block
            block *= roots
            gram += block.T @ block
            moments += block.T @ (centred[part] * roots)
        self.centre = totals / len(train)
        gram -= np.outer(totals, self.centre)
        effective_rows = len(train) ** 2 / float(weights @ weights)
        self.coefficients = self._solve(gram, moments, weights @ centred**2, effective_rows)

    def _solve(self, gram: Floats, moments: Floats, squares: Floats, rows: float) -> Floats:
        groups, scales = self.features.groups, self.features.scales
        for _ in range(REWEIGHTINGS + 1):
            values, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
            values = values.clip(0)
            scores = vectors.T @ (moments * scales[:, None])
            inverse = 1 / (values + PENALTIES[:, None])
            # Cross-validation would allow huge coefficients that cancel on these rows and not on new ones.
            left = (squares - inverse @ scores**2).clip(1e-13 * squares.max())
            complexity = np.log1p(values / PENALTIES[:, None]).sum(axis=1)
            best = ((rows - 1) * np.log(left) + complexity[:, None]).argmin(axis=0)
            directions = scales[:, None] * vectors
            coefficients = directions @ (scores * inverse[best].T)
            # MacKay's update: a group's prior variance is its coefficients' size for each one it pins down.
            pinned = np.bincount(groups, vectors**2 @ (values * inverse[best[squares.argmax()]]))
            variances = np.bincount(groups, (coefficients**2).sum(axis=1)) / (pinned + 1e-12)
            if not variances.any():
                break
            scales = np.sqrt(variances / variances.max()).clip(1e-3)[groups]
        affordable = np.minimum(best, np.count_nonzero(inverse @ values > rows / 4))
        return np.asarray(directions @ (scores * inverse[np.maximum(best - UNDERSMOOTHING, affordable)].T))

    def __call__(self, rows: Floats) -> Floats:
        blocks = self.features.blocks(rows)
        return np.vstack([(block - self.centre) @ self.coefficients + self.mean for _, block in blocks])
