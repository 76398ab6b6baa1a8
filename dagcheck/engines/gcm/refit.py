"""A search for the function of the conditioning set that both sides share, once a probe has shown one.

Fitting error causes a false alarm only when it is the same on both sides, and then it shows in their sum at
twice the size. So the search is run on the sum, and what it finds joins the basis of both. Real
covariance shows in the sum too, and a search can fit it by luck, so `predicts_better` repeats it on
fewer rows and judges it on the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.engines.gcm import rules, tuning
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.leading import Leading
from dagcheck.engines.gcm.probes import Probes, SharedError, curved_part
from dagcheck.regress import basis
from dagcheck.regress.ard import ARD
from dagcheck.regress.basis import Term
from dagcheck.regress.crossfit import cross_fit
from dagcheck.regress.learners import Learner
from dagcheck.regress.projection import learn_projection
from dagcheck.stats.transforms import mid_ranks, standardised

# Takes two sides to their sum and difference.
MIX = np.array([[1.0, 1.0], [1.0, -1.0]])
MAX_ROUGH_AXES, MAX_EMBEDDING_AXES = 3, 5
FOLDS = 5


@dataclass(frozen=True)
class Refit:
    terms: list[Term]  # on the scale at which a ridge penalty of 1 suits them
    row_weights: Floats  # near 0 for a row so close to an edge that it may have been put on the wrong side
    nearest: Ints  # the rows that the new terms treat most like each row


@dataclass(frozen=True)
class Question:
    """What a search is about. It uses at most so many `rows`, which are in random order."""

    conditioning: Conditioning
    probes: Probes
    leading: Leading
    errors: Sequence[SharedError]
    learner: Learner | None
    rows: int
    either_sign: bool  # Otherwise the errors of the two sides have one sign.

    def searched(self, among: Mask, rng: np.random.Generator) -> tuple["_Search", ARD]:
        some, mixed = among & (np.cumsum(among) <= self.rows), MIX @ self.leading.targets
        search = _Search(self.conditioning, self.probes.points, mixed, self.errors, self.rows, some, rng)
        terms = [term for side in range(1 + self.either_sign) for term in search.sharp_terms(side)]
        terms += search.learned_terms(self.learner) if self.learner is not None else []
        return search, search.smooth.extended(terms)


def refit(question: Question, rng: np.random.Generator) -> Refit:
    search, sharp = question.searched(np.ones(question.conditioning.layout.n, dtype=bool), rng)
    fitted, nearest = sharp.fitted(), question.probes.nearest(search.embedding())
    noise = (MIX @ (search.mixed - fitted) / 2).std(axis=1).prod()
    moved = (((fitted / search.root - search.smooth_fit) / 2) ** 2).sum(axis=0) / max(noise, 1e-30)
    # On a single column an edge is one point, which the rules place exactly.
    return Refit(sharp.relevant_terms(), _row_weights(moved * search.joint, nearest), nearest)


def predicts_better(question: Question, rng: np.random.Generator) -> bool:
    """Whether the same search beats the fit before it on rows that it has not seen."""
    search, sharp = question.searched(rng.permutation(question.conditioning.layout.n) % FOLDS > 0, rng)
    before, after = (
        np.abs(errors[: 1 + question.either_sign, ~search.some]).sum()
        for errors in (MIX @ question.leading.prediction_errors, search.mixed - sharp.fitted())
    )
    return bool(after < before)


def _row_weights(moved: Floats, nearest: Ints) -> Floats:
    """Weights that follow where a row is, and hardly its own values, leave a true statement true."""
    wider = moved[nearest].mean(axis=1)
    nearby = (moved + wider + wider[nearest].sum(axis=1)) / (2 + nearest.shape[1])
    half = max(
        tuning.HALF_WEIGHT_MOVE * len(moved) ** -0.25, float(np.quantile(nearby, tuning.TRUSTED_SHARE))
    )
    return np.asarray(1 / (1 + (nearby / half) ** 2))


class _Search:
    """A smooth fit of the sum and the difference, and the terms that might improve on it."""

    def __init__(
        self,
        conditioning: Conditioning,
        points: Floats,
        mixed: Floats,
        errors: Sequence[SharedError],
        rows: int,
        some: Mask,
        rng: np.random.Generator,
    ) -> None:
        self.layout, self.basis = (
            conditioning.layout,
            basis.Basis(conditioning.columns, conditioning.layout, rows),
        )
        self.some = some
        self.points, self.mixed, self.rng, self.root = points, mixed, rng, np.sqrt(self.layout.weights)
        self.joint = len(conditioning.columns) > 1
        self.projected = self.joint and len(points) * tuning.ROWS_PER_AXIS <= self.layout.n
        self.projection: Floats = np.eye(len(points))
        if self.projected:
            self.projection = learn_projection(points[:, some], (mixed[0] / self.root)[some])
        self.lead = standardised(self.projection[0] @ points)
        self.smooth = ARD(self.layout, self._smooth_terms() + self._probed_terms(errors), mixed, rows=some)
        self.smooth_fit = self.smooth.fitted() / self.root
        self.indices: list[Floats] = []

    def _smooth_terms(self) -> list[Term]:
        size, terms = self.basis.resolution, self.basis.terms(fine=True)
        if self.projected:
            fitted = (
                self.basis.nystrom(8 * size, 0.5, self.projection),
                self._radial(self.lead, 4 + 1.2 * size),
            )
            terms += [replace(term, penalty_factor=tuning.PENALTY_FACTOR) for term in fitted]
        return terms

    def _probed_terms(self, errors: Sequence[SharedError]) -> list[Term]:
        """More detail, where a probe found shared error."""
        count = min(7 * self.basis.resolution, self.layout.n // 6 + 2)
        axes = [np.asarray(error.where, np.float32) for error in errors if error.kind == "axis"][
            :MAX_ROUGH_AXES
        ]
        products = [self.basis.products(*error.where) for error in errors if error.kind == "products"]
        return [self._radial(mid_ranks(axis), count) for axis in axes] + products

    def _radial(self, values: Floats, count: float) -> Term:
        return basis.radial(self.layout.scatter(values), round(count))

    def sharp_terms(self, side: int) -> list[Term]:
        """Jumps and products in the sum (side 0) or the difference (side 1)."""
        fit, some = self.smooth_fit[side], self.some
        # A threshold on the smooth fit follows a curved edge. Its linear part may be no part of that edge.
        bends = curved_part(fit, self.points)
        indices = [standardised(fit), standardised(bends), self.lead] if self.projected else []
        axes = np.vstack([self.points, *indices], dtype=np.float32)
        residual = (self.mixed[side] - fit * self.root)[some]
        space = self.smooth.fitted_space(side)
        found, _ = rules.find_rules(axes[:, some], residual, space, self.root[some], len(self.points))
        self.indices += indices[:2]
        links = [self._radial(index, 4 + self.basis.resolution) for index in indices[:2]]
        terms = [basis.linear(self.layout.scatter(rules.evaluate(rule, axes))) for rule in found]
        return terms + [replace(link, penalty_factor=tuning.PENALTY_FACTOR) for link in links]

    def learned_terms(self, learner: Learner) -> list[Term]:
        """What the user's learner predicts of each side, out of fold."""
        design, sides = self.layout.design, (MIX @ self.mixed / self.root).T
        folds = design.folds(FOLDS, self.rng)
        fits = cross_fit(learner, self.points.T.astype(float), sides, folds, self.rng, design.weights)
        return [basis.linear(self.layout.scatter(fit)) for fit in standardised(fits.held_out).T]

    def embedding(self) -> Floats:
        """Coordinates in which rows that the fit treats alike are close."""
        leading = self.projection[:MAX_EMBEDDING_AXES] @ self.points
        return np.vstack([*(0.5 * index for index in self.indices[:2]), leading])
