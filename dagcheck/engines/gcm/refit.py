"""The second, slower regression: a search for any function of the conditioning set that both sides share.

Fitting error causes a false alarm only when it is the same on both sides, and then it shows in their sum at
twice the size. So the search is run on the sum, and whatever it finds is taken out of both.
"""

from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.engines.gcm import rules
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.neighbours import Neighbours
from dagcheck.regress import basis
from dagcheck.regress.ard import ARD
from dagcheck.regress.basis import Term
from dagcheck.regress.boosting import boosted_trees
from dagcheck.regress.crossfit import cross_fit
from dagcheck.regress.projection import learn_projection
from dagcheck.stats.transforms import standardised

# Takes two sides to their sum and difference, and those back to twice the sides.
MIX = np.array([[1.0, 1.0], [1.0, -1.0]])
# The searches for directions and rules look at this many rows at most. The fits use every row.
DIRECTION_ROWS = 3000
RULE_ROWS = 20_000
# With fewer rows than this to an axis, a learned direction would follow the noise and hide real dependence.
ROWS_PER_AXIS = 10
# This many rules mean a surface with many edges, which trees fit better than rules do.
ROUGH = 5
TREE_FOLDS, TREE_ROUNDS = 4, 20
# The score at which residuals count as alike between rows that are next to each other along an axis.
RIPPLED = 2.0
MAX_RIPPLED_AXES = 3
# Kernels that use this many degrees of freedom for each unit of `size` are running out of landmarks.
SATURATED = 4.5
MAX_PLACE_AXES = 5
# How much more a term must explain if it was itself fitted to the sum. Each that stays costs power.
PENALTY_FACTOR = 3.0


class Refit:
    """`targets` are two prepared rows of like scale. Unless `either_sign`, their residuals rise together."""

    def __init__(
        self, conditioning: Conditioning, targets: Floats, rng: np.random.Generator, *, either_sign: bool
    ) -> None:
        self.conditioning, layout = conditioning, conditioning.layout
        search = _Search(conditioning, MIX @ targets, rng)
        sharp_terms = [term for side in range(2 if either_sign else 1) for term in search.sharp_terms(side)]
        sharp = search.smooth.extended(sharp_terms + search.rough_terms())
        self._smooth, fitted_df = sharp.undersmoothed()
        self._targets, self.own_residuals = targets, targets - self._smooth(targets)
        self.fitted_df = fitted_df + layout.absorbed
        self.neighbours = Neighbours(search.embedding(), layout.clusters, rng)
        moved = (((sharp.fitted() / search.root - search.smooth_fit) / 2) ** 2).sum(axis=0)
        # On a single column an edge is one point, which the rules place exactly.
        moved *= search.joint
        # Near 0 for a row so close to an edge that the fit may have put it on the wrong side.
        self.trust = self.neighbours.trust(moved / max(self.own_residuals.std(axis=1).prod(), 1e-30))

    def residuals(self, targets: Floats) -> Floats:
        """Of the targets that the search was run on, or of any others."""
        return self.own_residuals if targets is self._targets else targets - self._smooth(targets)


class _Search:
    """A smooth fit of the sum and the difference, and the terms that might improve on it."""

    def __init__(self, conditioning: Conditioning, mixed: Floats, rng: np.random.Generator) -> None:
        self.conditioning, self.layout, self.mixed, self.rng = conditioning, conditioning.layout, mixed, rng
        self.root = np.sqrt(self.layout.weights)
        self.points = conditioning.basis.points(self.layout.rows)
        self.size = conditioning.basis.resolution
        self.joint = len(conditioning.columns) > 1
        self.steered = self.joint and len(self.points) * ROWS_PER_AXIS <= self.layout.n
        self.projection: Floats = np.eye(len(self.points))
        if self.steered:
            some = self.layout.sample(DIRECTION_ROWS, rng)
            self.projection = learn_projection(self.points[:, some], (mixed[0] / self.root)[some], rng)
        self.lead = standardised(self.projection[0] @ self.points)
        self.smooth = ARD(self.layout, self._smooth_terms(), mixed)
        self.smooth_fit = self.smooth.fitted() / self.root
        self.indices: list[Floats] = []
        self.rule_count = 0

    def _smooth_terms(self) -> list[Term]:
        fine, terms = round(4 + 1.2 * self.size), self.conditioning.basis.terms(self.rng, fine=True)
        if self.steered:
            terms += [
                replace(term, penalty_factor=PENALTY_FACTOR)
                for term in (self._kernel(8, 0.5), self._radial(self.lead, fine))
            ]
        return terms + self.conditioning.cell_terms()

    def _kernel(self, density: float, width: float, *, projected: bool = True) -> Term:
        return self.conditioning.basis.nystrom(
            density * self.size, width, self.rng, self.projection if projected else None
        )

    def _radial(self, values: Floats, count: int) -> Term:
        return basis.radial(self.layout.scatter(values), count)

    def sharp_terms(self, side: int) -> list[Term]:
        """Jumps, products and ripples in the sum (side 0) or the difference (side 1)."""
        fit, some = self.smooth_fit[side], self.layout.sample(RULE_ROWS, self.rng)
        # A threshold on the smooth fit follows a curved edge. Its lines may be no part of that edge.
        lines = np.vstack([np.ones_like(fit), self.points])
        bends = fit - np.linalg.lstsq(lines[:, some].T, fit[some])[0] @ lines
        indices = [standardised(fit), standardised(bends), self.lead] if self.steered else []
        axes = np.vstack([self.points, *indices], dtype=np.float32)
        residual = (self.mixed[side] - fit * self.root)[some]
        space = self.smooth.fitted_space(side, some)
        found, residual = rules.find_rules(axes[:, some], residual, space, self.root[some], len(self.points))
        self.indices += indices[:2]
        self.rule_count += len(found)
        terms = [basis.linear(self.layout.scatter(rules.evaluate(rule, axes))) for rule in found]
        terms += [
            replace(self._radial(index, round(4 + self.size)), penalty_factor=PENALTY_FACTOR)
            for index in indices[:2]
        ]
        return terms + [self._fine_radial(axes[axis]) for axis in self._rippled(axes[:, some], residual)]

    def _rippled(self, axes: Floats, residual: Floats) -> list[int]:
        """The axes along which neighbouring rows have like residuals."""
        if self.layout.clusters is not None:  # a cluster's rows are alike anyway
            return []
        order = np.argsort(axes + 1e-5 * self.rng.random(axes.shape[1]), axis=1)
        ordered = standardised(residual).clip(-3, 3)[order]
        lags = range(1, 2 + len(residual) // 800)
        scores = sum(np.vecdot(ordered[:, lag:], ordered[:, :-lag]) for lag in lags) / np.sqrt(
            len(lags) * len(residual)
        )
        return [int(axis) for axis in np.argsort(-scores)[:MAX_RIPPLED_AXES] if scores[axis] > RIPPLED]

    def _fine_radial(self, values: Floats) -> Term:
        ranks = np.searchsorted(np.sort(values), values) / len(values)
        return self._radial(ranks, min(round(7 * self.size), self.layout.n // 6 + 2))

    def rough_terms(self) -> list[Term]:
        """More capacity, where the smooth fit or the rules show that they need it."""
        terms = []
        if self.steered and self.smooth.fitted_df[0] > SATURATED * self.size:
            terms += [self._kernel(20, 0.7, projected=False), self._kernel(10, 0.3)]
        if self.rule_count >= ROUGH:
            features, targets = np.vstack([self.points, MIX @ self.smooth_fit]), MIX @ self.mixed / self.root
            design = self.layout.design
            folds = design.folds(TREE_FOLDS, self.rng)
            trees = cross_fit(
                boosted_trees(rounds=TREE_ROUNDS), features.T, targets.T, folds, self.rng, design.weights
            ).held_out.T
            terms += [basis.linear(self.layout.scatter(standardised(fit))) for fit in trees]
        return terms

    def embedding(self) -> Floats:
        """Coordinates in which rows that the fit treats alike are close."""
        return np.vstack(
            [*(0.5 * index for index in self.indices[:2]), self.projection[:MAX_PLACE_AXES] @ self.points]
        )
