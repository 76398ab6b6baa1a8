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
from dagcheck.regress.ard import AdaptiveRidge
from dagcheck.regress.basis import Term
from dagcheck.regress.encoding import standardised
from dagcheck.regress.projection import learn_projection

# Takes two sides to their sum and difference, and those back to twice the sides.
MIX = np.array([[1.0, 1.0], [1.0, -1.0]])
MAX_PRODUCTS = 200
# The searches for directions and rules look at this many rows at most. The fits use every row.
DIRECTION_ROWS = 3000
RULE_ROWS = 20_000
# With fewer rows than this to an axis, a learned direction would follow the noise and hide real dependence.
ROWS_PER_AXIS = 10
# This many rules mean a surface with many edges, which trees fit better than rules do.
ROUGH = 5
# The score at which residuals count as alike between rows that are next to each other along an axis.
RIPPLED = 2.0
MAX_RIPPLED_AXES = 3
# Kernels that use this many degrees of freedom for each unit of `size` are running out of landmarks.
SATURATED = 4.5
MAX_PLACE_AXES = 5
# How much more a term must explain if it was itself fitted to the sum. Each that stays costs power.
DOUBT = 3.0


class Refit:
    """`targets` are two prepared rows of like scale. Unless `either_sign`, their residuals rise together."""

    def __init__(
        self, conditioning: Conditioning, targets: Floats, rng: np.random.Generator, *, either_sign: bool
    ) -> None:
        self.conditioning, layout = conditioning, conditioning.layout
        search = _Search(conditioning, MIX @ targets, rng)
        sharp_terms = [term for side in range(2 if either_sign else 1) for term in search.sharp_terms(side)]
        sharp = search.smooth.extended(sharp_terms + search.rough_terms())
        self._smooth, dof = sharp.undersmoothed()
        self._targets, self.own_residuals = targets, targets - self._smooth(targets)
        self.dof = dof + layout.absorbed
        self.neighbours = Neighbours(search.place(), layout.clusters, rng)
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
        self.points = conditioning.coordinates.at(self.layout.rows)
        self.size = min(self.layout.n, 15_000) ** (1 / 3)  # how fine a basis these rows can afford
        self.joint = len(conditioning.columns) > 1
        self.steered = self.joint and len(self.points) * ROWS_PER_AXIS <= self.layout.n
        self.projection: Floats = np.eye(len(self.points))
        if self.steered:
            some = self.layout.sample(DIRECTION_ROWS, rng)
            self.projection = learn_projection(self.points[:, some], (mixed[0] / self.root)[some], rng)
        self.lead = standardised(self.projection[0] @ self.points)
        self.smooth = AdaptiveRidge(self.layout, self._smooth_terms(), mixed)
        self.smooth_fit = self.smooth.fitted() / self.root
        self.indices: list[Floats] = []
        self.rule_count = 0

    def _smooth_terms(self) -> list[Term]:
        fine = round(4 + 1.2 * self.size)
        counts = [5, fine] if len(self.conditioning.columns) <= 8 else [round(2 + 0.7 * self.size)]
        terms = [basis.intercept(self.layout.n_rows), *self.conditioning.own_terms(counts)]
        if self.joint:
            first, second = self.conditioning.coordinates.pairs()
            terms.append(self.conditioning.coordinates.products(first[:MAX_PRODUCTS], second[:MAX_PRODUCTS]))
            terms.append(self._kernel(6, 0.7, projected=False))
        if self.steered:
            terms += [
                replace(term, doubt=DOUBT) for term in (self._kernel(8, 0.5), self._bumps(self.lead, fine))
            ]
        return terms + self.conditioning.cell_terms()

    def _kernel(self, density: float, width: float, *, projected: bool = True) -> Term:
        landmarks = self.conditioning.landmarks(round(density * self.size), self.rng)
        kernel = self.conditioning.coordinates.kernel(
            landmarks, width, self.projection if projected else None
        )
        return basis.decorrelated(kernel, landmarks)

    def _bumps(self, values: Floats, count: int) -> Term:
        return basis.bumps(self.layout.scatter(values), count)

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
        terms = [basis.line(self.layout.scatter(rules.evaluate(rule, axes))) for rule in found]
        terms += [replace(self._bumps(index, round(4 + self.size)), doubt=DOUBT) for index in indices[:2]]
        return terms + [self._fine_bumps(axes[axis]) for axis in self._rippled(axes[:, some], residual)]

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

    def _fine_bumps(self, values: Floats) -> Term:
        ranks = np.searchsorted(np.sort(values), values) / len(values)
        return self._bumps(ranks, min(round(7 * self.size), self.layout.n // 6 + 2))

    def rough_terms(self) -> list[Term]:
        """More capacity, where the smooth fit or the rules show that they need it."""
        terms = []
        if self.steered and self.smooth.dof[0] > SATURATED * self.size:
            terms += [self._kernel(20, 0.7, projected=False), self._kernel(10, 0.3)]
        if self.rule_count >= ROUGH:
            # XGBoost is slow to import, and most confirmations do without it.
            from dagcheck.engines.gcm.boosting import cross_fit_trees

            features = np.vstack([self.points, MIX @ self.smooth_fit])
            trees = cross_fit_trees(self.layout, features, MIX @ self.mixed / self.root, self.rng)
            terms += [basis.line(self.layout.scatter(standardised(fit))) for fit in trees]
        return terms

    def place(self) -> Floats:
        """Coordinates in which rows that the fit treats alike are close."""
        return np.vstack(
            [*(0.5 * index for index in self.indices[:2]), self.projection[:MAX_PLACE_AXES] @ self.points]
        )
