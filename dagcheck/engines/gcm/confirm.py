"""The second stage: could fitting error that both sides share explain a shape's evidence?

If what the probes find is too little to matter, it is subtracted. Otherwise, and once anyway if there are few
columns, the basis is enlarged and the same statistic is computed again.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.engines.base import Plan
from dagcheck.engines.gcm import tuning
from dagcheck.engines.gcm.evidence import ShapeEvidence
from dagcheck.engines.gcm.leading import Leading
from dagcheck.engines.gcm.probes import Probes, SharedError
from dagcheck.engines.gcm.refit import Refit, refit
from dagcheck.engines.gcm.screen import Candidate, Screen
from dagcheck.engines.gcm.shapes import Pairing
from dagcheck.errors import Untestable
from dagcheck.regress.basis import FREE, Term
from dagcheck.regress.learners import Learner

_LOG_DECISIVE = math.log(tuning.DECISIVE)


class Confirmation:
    """For one pair of a screen, on rows that are all complete for it."""

    def __init__(self, screen: Screen, at: int, probes: Probes, plan: Plan, learner: Learner | None) -> None:
        self._first, self._probes, self._plan, self._learner = screen, probes, plan, learner
        self._screen, self._at, self._pair = screen, at, screen.pairs[at]
        self._shapes = _by_pairing(screen, at)
        self._screened = dict(self._shapes)
        self._refits: list[Refit] = []
        self._regrouped = False

    def evidence(self) -> list[ShapeEvidence]:
        """Confirm the strongest shape, until no unconfirmed one could decide."""
        while (pairing := self._next()) is not None:
            self._confirm(pairing)
        shapes = list(self._shapes.values())
        if min((shape.log_shared for shape in shapes if not shape.provisional), default=0) > _LOG_DECISIVE:
            return shapes
        return [replace(shape, kept=0.0) if shape.provisional else shape for shape in shapes]

    def _next(self) -> Pairing | None:
        tolerance, shapes = self._plan.tolerance, self._shapes
        measures = [{pairing: shape.log_shared for pairing, shape in shapes.items()}]
        if tolerance > 0:
            measures.append({pairing: shape.log_beyond(tolerance) for pairing, shape in shapes.items()})
        for logs in measures:
            settled = min(
                (log for pairing, log in logs.items() if not shapes[pairing].provisional), default=0
            )
            best = min(logs, key=logs.__getitem__)
            matters = logs[best] < 0 and math.exp(logs[best]) <= self._plan.confirm_below
            if shapes[best].provisional and matters and settled > _LOG_DECISIVE:
                return best
        return None

    def _confirm(self, key: Pairing) -> None:
        shape, screen = self._shapes[key], self._screen
        candidate = next(each for each in screen.candidates[self._at] if each.pairing == key)
        leading = Leading(screen, candidate)
        errors = self._probes.found(leading.x, leading.y, leading.fitted)
        if self._refits:
            errors = [error for error in errors if error.score > tuning.CERTAIN_SCORE]
        unsearched = not self._refits and len(screen.conditioning.columns) <= tuning.FEW_COLUMNS
        closest = [self._probes.among(each.nearest, leading.x, leading.y) for each in self._refits[-1:]]
        evident = errors + [error for error in closest if error.score > tuning.CLOSEST_SCORE]
        share = self._explained_share(evident, leading.total)
        bounded = replace(shape, kept=1 - max(share, self._leftover_share(key)), provisional=False)
        beyond_doubt = bounded.log_beyond(self._plan.tolerance) <= _LOG_DECISIVE
        worth_refitting = (
            errors and share >= tuning.NEGLIGIBLE_SHARE and len(self._refits) < tuning.MAX_REFITS
        )
        # A user's learner may know structure that no probe can see.
        untried_learner = self._learner is not None and not self._refits
        if not untried_learner and (beyond_doubt or not (worth_refitting or unsearched)):
            self._shapes[key] = bounded
        elif errors and errors[0].kind == "groups" and not self._regrouped:
            self._regroup(errors[0])
        else:
            self._refit(candidate, leading, errors)

    def _explained_share(self, errors: Sequence[SharedError], total: float) -> float:
        """How much of the sum of products could be fitting error."""
        most = tuning.EXTRAPOLATION * max((error.total for error in errors), default=0.0)
        return min(most / max(total, 1e-30), 1.0)

    def _leftover_share(self, key: Pairing) -> float:
        """A refit that took most of one shape's effect has probably left some of it, in any shape."""
        if not self._refits:
            return 0.0
        now = _by_pairing(self._screen, self._at)
        sizes = [
            (abs(self._screened[each].effect), abs(now[each].effect))
            for each in now
            if each in self._screened
        ]
        removed = max(max(before - after, 0) ** 2 / max(before, 1e-30) for before, after in sizes)
        return min(tuning.LEFTOVER * removed / max(abs(self._shapes[key].effect), 1e-30), 1.0)

    def _regroup(self, error: SharedError) -> None:
        """Give each group its own mean: these numbers act as labels."""
        self._regrouped = True
        try:
            conditioning = self._screen.conditioning.grouped(np.asarray(error.where, dtype=int))
        except Untestable:
            return
        self._probes, self._refits = Probes(conditioning, self._rng("groups")), []
        self._first = Screen(conditioning, [self._pair])
        self._adopt(self._first)
        self._screened = dict(self._shapes)

    def _refit(self, candidate: Candidate, leading: Leading, errors: Sequence[SharedError]) -> None:
        conditioning, rng = self._screen.conditioning, self._rng(len(self._refits))
        either_sign = bool(candidate.pairing.modifiers[0])
        self._refits.append(
            refit(
                conditioning,
                self._probes,
                leading.targets,
                errors,
                self._learner,
                rng,
                rows=tuning.SEARCH_ROWS * 2 ** len(self._refits),
                either_sign=either_sign,
            )
        )
        terms = self._screened_terms() + [term for each in self._refits for term in each.terms]
        weights = np.min([each.row_weights for each in self._refits], axis=0)
        self._adopt(Screen(conditioning, [self._pair], terms, weights))
        self._require_noise()

    def _screened_terms(self) -> list[Term]:
        """The screen's terms, which the other shapes need, on the scale of its own penalty."""
        scale = min(map(self._first.residuals.penalty, (self._pair.x.name, self._pair.y.name))) ** -0.5
        terms = self._first.conditioning.terms
        return [term if term.scale == FREE else replace(term, scale=scale * term.scale) for term in terms]

    def _adopt(self, screen: Screen) -> None:
        """Take the unconfirmed shapes' evidence from a better fit."""
        screen.require_residuals(0)
        self._screen, self._at = screen, 0
        fresh = _by_pairing(screen, 0)
        for key, shape in self._shapes.items():
            if shape.provisional:
                new = fresh.get(key, shape)
                # A trend that turns round was overcorrected, and neither fit can vouch for it.
                lost = key not in fresh or (shape.shape == "trend" and new.effect * shape.effect < 0)
                self._shapes[key] = replace(new, kept=0.0, provisional=False) if lost else new

    def _require_noise(self) -> None:
        """If a better fit takes both sides ever closer to zero, all that is left of them is fitting error."""
        sides = (self._pair.x, self._pair.y)
        before, after = (
            [each.residuals.unexplained_of(side.name) for side in sides]
            for each in (self._first, self._screen)
        )
        shrinking = all(
            new < min(tuning.ALMOST_FIXED, tuning.STILL_SHRINKING * old)
            for old, new in zip(before, after, strict=True)
        )
        if shrinking and not any(side.levels for side in sides):
            x, y = (side.name for side in sides)
            raise Untestable(f"{x} and {y} are almost exactly fixed by the conditioning set", (x, y))

    def _rng(self, step: object) -> np.random.Generator:
        return self._plan.rng("confirm", self._pair.x.name, self._pair.y.name, step)


def _by_pairing(screen: Screen, at: int) -> dict[Pairing, ShapeEvidence]:
    return {
        each.pairing: shape for each, shape in zip(screen.candidates[at], screen.evidence(at), strict=True)
    }
