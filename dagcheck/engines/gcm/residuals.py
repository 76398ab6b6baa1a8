"""The residuals of every part of several variables on one conditioning set, in three passes over the rows."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.engines.gcm.shapes import Part, Role, parts_of, spread_of
from dagcheck.regress.basis import Features
from dagcheck.regress.encoding import Encoding
from dagcheck.regress.ridge import SINGLE_PRECISION, Ridge, RidgeFit
from dagcheck.regress.row_blocks import BlockCache, RowBlock

IMPUTATION_ROUNDS = 5
MAX_RAW_KURTOSIS = 12
# Raw values replace normal scores if they fit better by more than rounding could make them.
CLEARLY_LESS = 0.999
# A direction whose residual variance is under this share is fixed by the conditioning set.
VANISHING = {"main": 1e-11, "other": 1e-6}


class Regression:
    """Regresses parts on features. A variable's missing rows count for nothing and have residual zero."""

    def __init__(self, features: Features, parts: Sequence[Part]) -> None:
        self.features, self.parts = features, parts
        ends = np.cumsum([0, *(part.size for part in parts)])
        self.starts = ends[:-1]
        self.span = {part: slice(ends[at], ends[at + 1]) for at, part in enumerate(parts)}
        self.moments = np.zeros((ends[-1], len(features.scales)))
        self.totals, self.squares = np.zeros((2, ends[-1]))
        self._targets, self._residuals = (BlockCache(features.layout, ends[-1]) for _ in range(2))
        self.fit: RidgeFit

    def targets(self, block: RowBlock) -> Floats:
        return self._targets.get(block, self._make_targets)

    def _make_targets(self, block: RowBlock) -> Floats:
        matrix = np.empty((len(self.squares), len(block.weights)), dtype=np.float32)
        for part, span in self.span.items():
            matrix[span] = part.make(block)
        return self._blanked(block.prepare(matrix), block)

    def add(self, block: RowBlock) -> None:
        targets = self.targets(block)
        self.moments += targets @ self.features.at(block).T
        self.totals += targets @ np.sqrt(block.weights)
        self.squares += np.vecdot(targets, targets)

    def solve(self, ridge: Ridge, gap_grams: Mapping[str, Floats]) -> None:
        """Fill each gap with its fitted value and refit, so that one factorisation serves every variable."""
        self.fit = ridge.fit(self.moments, self.squares, self.starts)
        gapped = [
            (span, gap_grams[p.column.name]) for p, span in self.span.items() if p.column.name in gap_grams
        ]
        for _ in range(IMPUTATION_ROUNDS if gapped else 0):
            filled = np.zeros_like(self.moments)
            for span, gram in gapped:
                filled[span] = self.fit.coefficients[span] @ gram
            squares = self.squares + np.vecdot(filled, self.fit.coefficients)
            self.fit = ridge.fit(self.moments + filled, squares, self.starts)
        self._coefficients = self.fit.coefficients.astype(np.float32)

    def residuals(self, block: RowBlock) -> Floats:
        return self._residuals.get(block, self._make_residuals)

    def _make_residuals(self, block: RowBlock) -> Floats:
        fitted = self._coefficients @ self.features.at(block)
        return self._blanked(np.subtract(self.targets(block), fitted, out=fitted), block)

    def _blanked(self, matrix: Floats, block: RowBlock) -> Floats:
        for part, span in self.span.items():
            if part.column.observed is not None:
                matrix[span] *= part.column.observed[block.rows]
        return matrix


class Residuals:
    """`at(block)` holds each part's residuals, rotated to be uncorrelated with variance 1."""

    def __init__(self, features: Features, columns: Sequence[Encoding]) -> None:
        self.features, layout = features, features.layout
        self.mass = {c.name: float(layout.n) for c in columns}  # the weight of a variable's observed rows
        self.first = Regression(features, [part for column in columns for part in parts_of(column)])
        ridge, gap_grams = self._factorise(columns)
        self.first.solve(ridge, gap_grams)
        self.unexplained = {
            part: self._unexplained_share(part) for part in self.first.parts if part.role in ("main", "raw")
        }

        self.parts: dict[str, dict[Role, Part]] = {column.name: {} for column in columns}
        raws = []
        for part in self.first.parts:
            roles = self.parts[part.column.name]
            if part.role != "raw":
                roles[part.role] = part
            elif self.unexplained[part] < CLEARLY_LESS * self.unexplained[roles["main"]]:
                raws.append(part)
        for part in self._light_tailed(raws):
            roles = self.parts[part.column.name]
            roles["main"], roles["ranks"] = part, roles["main"]
        spreads = [
            self._spread(column) for column in columns if column.codes is None and not column.mean_only
        ]
        self.second = Regression(features, spreads)
        covariances = self._covariances()
        if spreads:
            self.second.solve(ridge, gap_grams)
        for part, span in self.second.span.items():
            self.parts[part.column.name]["spread"] = part
            covariances[part] = self.second.fit.rss[span, None]
        self._whiten(covariances)

    def _factorise(self, columns: Sequence[Encoding]) -> tuple[Ridge, dict[str, Floats]]:
        layout = self.features.layout
        gram = np.zeros((len(self.features.scales),) * 2)
        gap_grams: dict[str, Floats] = {}
        for block in layout.blocks:
            features = self.features.at(block)
            gram += features @ features.T
            self.first.add(block)
            for column in columns:
                if column.observed is not None and len(gaps := np.flatnonzero(~column.observed[block.rows])):
                    absent = features[:, gaps]
                    gap_grams[column.name] = gap_grams.get(column.name, 0) + absent @ absent.T
                    self.mass[column.name] -= float(block.weights[gaps].sum())
        return Ridge(gram, self.features.scales, layout.n - layout.absorbed, SINGLE_PRECISION), gap_grams

    def _light_tailed(self, parts: Sequence[Part]) -> list[Part]:
        """Those whose residuals have few outliers, which would otherwise be the whole test."""
        layout, rows = self.features.layout, [self.first.span[part].start for part in parts]
        second, fourth = np.zeros((2, len(parts)))
        for block in layout.blocks if parts else ():
            squares = self.first.residuals(block)[rows].astype(float) ** 2
            second, fourth = second + squares.sum(axis=1), fourth + np.vecdot(squares, squares)
        return list(compress(parts, fourth * layout.n < MAX_RAW_KURTOSIS * second**2))

    def _unexplained_share(self, part: Part) -> float:
        """The share of a part's variance that the conditioning set does not predict."""
        span = self.first.span[part]
        total = (self.first.squares[span] - self.first.totals[span] ** 2 / self.mass[part.column.name]).sum()
        return float(self.first.fit.error[span].sum() / total) if total > 0 else 0.0

    def _spread(self, column: Encoding) -> Part:
        first = self.first  # holding `self` would make a cycle, and keep every block alive until a collection
        row = first.span[self.parts[column.name]["main"]].start
        variance = max(first.fit.rss[row] / self.mass[column.name], 1e-12)

        def make(block: RowBlock) -> Floats:
            return spread_of(first.residuals(block)[row] / np.sqrt(np.float32(variance) * block.weights))

        return Part(column, "spread", 1, make)

    def _covariances(self) -> dict[Part, Floats]:
        parts = [part for roles in self.parts.values() for part in roles.values()]
        covariances: dict[Part, Floats] = {part: np.zeros((part.size, part.size)) for part in parts}
        for block in self.features.layout.blocks:
            residuals = self.first.residuals(block)
            for part in parts:
                own = residuals[self.first.span[part]]
                covariances[part] += np.vecdot(own[:, None], own) if part.size < 8 else own @ own.T
            self.second.add(block)
        return covariances

    def _whiten(self, covariances: Mapping[Part, Floats]) -> None:
        self.whitening: dict[Part, Floats] = {}
        self.span: dict[Part, range] = {}
        fitted_df: list[float] = []
        for name, roles in self.parts.items():
            for role, part in list(roles.items()):
                covariance = covariances[part] / self.mass[name]
                variances, axes = (
                    np.linalg.eigh(covariance) if part.size > 1 else (covariance[0], np.ones((1, 1)))
                )
                keep = variances > VANISHING["main" if role == "main" and part.size == 1 else "other"]
                if not keep.any():
                    del roles[role]
                    continue
                self.whitening[part] = (axes[:, keep] / np.sqrt(variances[keep])).T.astype(np.float32)
                self.span[part] = range(len(fitted_df), len(fitted_df) + len(self.whitening[part]))
                source = self._source(part)
                fitted_df += [source.fit.fitted_df[source.span[part].start]] * len(self.whitening[part])
        self.fitted_df = np.array(fitted_df)

    def _source(self, part: Part) -> Regression:
        return self.second if part.role == "spread" else self.first

    def at(self, block: RowBlock) -> Floats:
        matrix = np.empty((len(self.fitted_df), len(block.weights)), dtype=np.float32)
        for part, span in self.span.items():
            source, out = self._source(part), matrix[span.start : span.stop]
            combine = np.multiply if part.size == 1 else np.matmul
            combine(self.whitening[part], source.residuals(block)[source.span[part]], out=out)
        return matrix

    def along(self, part: Part, directions: Floats) -> tuple[Floats, Floats]:
        """Combinations of a part's rows in `at`: before the regression, and after it."""
        source, combinations = self._source(part), (directions @ self.whitening[part]).astype(np.float32)
        before, after = (
            np.hstack(
                [combinations @ values(block)[source.span[part]] for block in self.features.layout.blocks]
            )
            for values in (source.targets, source.residuals)
        )
        return before, after

    def degrees_of_freedom(self, part: Part) -> float:
        """Return the trace of the hat matrix of a part's regression."""
        source = self._source(part)
        return float(source.fit.shrinkage[source.span[part].start].sum())

    def unexplained_of(self, name: str) -> float:
        return self.unexplained[self.parts[name]["main"]]

    def penalty(self, name: str) -> float:
        """The one that cross-validation chose for a variable's main part."""
        return float(self.first.fit.penalty[self.first.span[self.parts[name]["main"]].start])
