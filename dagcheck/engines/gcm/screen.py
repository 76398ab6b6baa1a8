"""Every shape of many pairs, from one regression. Both stages get their statistics here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.sampling import variance_inflation
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.evidence import ShapeEvidence
from dagcheck.engines.gcm.modifiers import Modifiers
from dagcheck.engines.gcm.products import Correlations, ProductSums, sharpened, z_scores
from dagcheck.engines.gcm.residuals import Residuals
from dagcheck.engines.gcm.shapes import SHAPES, Pairing, Part, pairings
from dagcheck.errors import Untestable
from dagcheck.regress.basis import Features, Term
from dagcheck.regress.encoding import Encoding
from dagcheck.stats.result import Shape


@dataclass(frozen=True)
class Pair:
    x: Encoding
    y: Encoding
    n: int  # the rows that have both


@dataclass(slots=True)
class Candidate:
    """One pairing of one pair, and where its products are kept."""

    pairing: Pairing
    x: Part
    y: Part
    cells: slice


class Screen:
    """`candidates[i]` and `evidence(i)` are about `pairs[i]`, in the same order.

    A refit passes its own `terms`, and `row_weights` for the products.
    """

    def __init__(
        self,
        conditioning: Conditioning,
        pairs: Sequence[Pair],
        terms: Sequence[Term] | None = None,
        row_weights: Floats | None = None,
    ) -> None:
        self.conditioning, self.pairs, self.layout = conditioning, pairs, conditioning.layout
        self._reweighted = row_weights is not None
        self.row_weights = (
            np.ones(self.layout.n, np.float32) if row_weights is None else row_weights.astype(np.float32)
        )
        columns = {column.name: column for pair in pairs for column in (pair.x, pair.y)}
        self.residuals = Residuals(Features(self.layout, terms or conditioning.terms), list(columns.values()))
        self.modifiers = Modifiers(conditioning.basis)
        self.jackknife = conditioning.jackknife
        self._cells: list[tuple[int, int, int, int]] = []  # left, right, modifier, pair
        self._is_main: list[bool] = []  # for each cell
        self.candidates = [self._plan(at, pair) for at, pair in enumerate(pairs)]
        if self._cells:
            self._measure(gaps=any(pair.n < self.layout.n for pair in pairs))

    def _plan(self, at: int, pair: Pair) -> list[Candidate]:
        x_parts, y_parts = self.residuals.parts[pair.x.name], self.residuals.parts[pair.y.name]
        if "main" not in x_parts or "main" not in y_parts:
            return []
        span = self.residuals.span
        x_sizes, y_sizes = (
            tuple((role, len(span[p])) for role, p in ps.items()) for ps in (x_parts, y_parts)
        )
        candidates: list[Candidate] = []
        for pairing in pairings(x_sizes, y_sizes, self.modifiers.weights):
            x, y, start = x_parts[pairing.x], y_parts[pairing.y], len(self._cells)
            self._cells += [
                (left, right, row, at) for row in pairing.modifiers for left in span[x] for right in span[y]
            ]
            self._is_main += [pairing.is_main] * (len(self._cells) - start)
            candidates.append(Candidate(pairing, x, y, slice(start, len(self._cells))))
        return candidates

    def _measure(self, gaps: bool) -> None:
        left, right, modifier, owner = np.array(self._cells).T
        main = np.array([found[0].cells.start if found else 0 for found in self.candidates])
        sums, correlations = (
            ProductSums(self.jackknife, left, right, modifier),
            Correlations(self.jackknife, left[main], right[main]),
        )
        for block in self.layout.blocks:
            residuals = self.residuals.at(block)
            if self._reweighted:
                residuals *= np.sqrt(self.row_weights[block.span])
            sums.add(block, residuals, self.modifiers.at(block.rows))
            correlations.add(block, residuals, gaps)

        n = np.array([pair.n for pair in self.pairs])[owner]
        fitted = self.layout.absorbed + np.sqrt(
            self.residuals.fitted_df[left] * self.residuals.fitted_df[right]
        )
        inflation = variance_inflation(self.layout.n, fitted)
        weights = self.layout.weights * self.row_weights
        floor = inflation * n * float(weights @ (weights / self.layout.design.counts)) / self.layout.n
        variances = inflation * sums.variances
        self.scores = z_scores(sums.totals, variances, floor, self.jackknife)
        if not self.jackknife.guarded:
            plain = np.flatnonzero(self._is_main)
            self.scores[plain] = sharpened(
                sums.totals[plain], variances[plain], floor[plain], (n / inflation)[plain]
            )
        n = n * float(weights.mean())
        self._correlation, error = correlations.estimates()
        self._correlation_error = error * np.sqrt(inflation[main])

        starts = [candidate.cells.start for found in self.candidates for candidate in found]
        df = np.diff(starts, append=len(left))
        statistic, length, noise = (
            np.add.reduceat(values, starts)
            for values in (self.scores**2, (sums.totals / n) ** 2, np.maximum(variances, floor) / n**2)
        )
        summary = np.column_stack([statistic, np.sqrt(length), np.sqrt(noise / df)])
        self._summary = dict(zip(starts, summary.tolist(), strict=True))

    def evidence(self, at: int) -> list[ShapeEvidence]:
        found = [self._evidence(candidate) for candidate in self.candidates[at]]
        if found[0].shape == "trend":
            found[0].effect, found[0].error = float(self._correlation[at]), float(self._correlation_error[at])
        _name_curves(self.candidates[at], found)
        if self.pairs[at].n == self.layout.n and self.conditioning.exact:
            for evidence in found:
                evidence.provisional = False
        return found

    def _evidence(self, candidate: Candidate) -> ShapeEvidence:
        statistic, length, noise = self._summary[candidate.cells.start]
        x_size, y_size = len(self.residuals.span[candidate.x]), len(self.residuals.span[candidate.y])
        pairing = candidate.pairing
        df = x_size * y_size * len(pairing.modifiers)
        # As in Cramér's V, this makes a perfect association 1.
        largest = math.sqrt(min(x_size, y_size))
        shape, about = self._describe(candidate)
        effect, error = length / largest, noise / largest
        if shape == "trend":
            effect = math.copysign(min(effect, 1.0), self.scores[candidate.cells.start])
        main = pairing.is_main
        return ShapeEvidence(shape, pairing.weight, statistic, df, effect, error, error, about, True, main)

    def _describe(self, candidate: Candidate) -> tuple[Shape, dict[str, str]]:
        pairing = candidate.pairing
        if pairing.modifiers[0]:
            name = self.modifiers.names[pairing.modifiers[0]]
            return "interaction", {"modifier": name} if name else {}
        if pairing.x in SHAPES:
            return SHAPES[pairing.x], {"side": candidate.x.column.name}
        if pairing.y in SHAPES:
            return SHAPES[pairing.y], {"side": candidate.y.column.name}
        return ("trend" if candidate.x.size == candidate.y.size == 1 else "categories"), {}

    def require_residuals(self, at: int) -> None:
        pair = self.pairs[at]
        if vanished := [
            side.name for side in (pair.x, pair.y) if "main" not in self.residuals.parts[side.name]
        ]:
            raise Untestable.fixed(vanished, [column.name for column in self.conditioning.given])

    def leading_scores(self, candidate: Candidate) -> tuple[Floats, Floats]:
        """A table of scores for the two sides' columns, and the modifier under which they are largest."""
        rows, width = candidate.pairing.modifiers, len(self.residuals.span[candidate.y])
        scores = self.scores[candidate.cells].reshape(len(rows), -1)
        if rows == (0,):
            return scores.reshape(-1, width), np.ones(self.layout.n, np.float32)
        mix = np.linalg.svd(scores, full_matrices=False)[0][:, 0].astype(np.float32)
        return (mix @ scores).reshape(-1, width), mix @ self.modifiers.at(self.layout.rows)[list(rows)]


def _name_curves(candidates: Sequence[Candidate], found: Sequence[ShapeEvidence]) -> None:
    """A U shape also shows as a spread and as an interaction. Where it explains those, they take its name."""
    bends = {
        e.about["side"]: e for c, e in zip(candidates, found, strict=True) if "bend" in (c.x.role, c.y.role)
    }
    # A spread that really changes makes the tails heavy.
    light = {part.column.name for part in (candidates[0].x, candidates[0].y) if part.column.raw is None}
    for evidence in found:
        for side, bend in bends.items():
            if evidence.shape == "spread" and evidence.about["side"] == side and side in light:
                explained = bend.effect > 0.9 * evidence.effect
            else:
                explained = evidence.shape == "interaction" and bend.effect > evidence.effect
            if explained:
                evidence.shape, evidence.about = bend.shape, bend.about
