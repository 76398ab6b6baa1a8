"""The second stage: could fitting error that both sides share explain a shape's evidence?

If what the probes find is too little to matter, it is subtracted. Otherwise, and once anyway if there are few
columns, the basis is enlarged and the same statistic is computed again.
"""

import math
from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm import tuning
from dagcheck.engines.gcm.evidence import ShapeEvidence
from dagcheck.engines.gcm.leading import Leading
from dagcheck.engines.gcm.probes import Probes, SharedError
from dagcheck.engines.gcm.refit import Question, Refit, predicts_better, refit
from dagcheck.engines.gcm.screen import Candidate, Screen
from dagcheck.engines.gcm.shapes import Pairing
from dagcheck.errors import Untestable
from dagcheck.regress.basis import FREE, Term
from dagcheck.regress.encoding import Encoding, encode
from dagcheck.regress.learners import Learner
from dagcheck.regress.row_blocks import RowBlocks
from dagcheck.stats.result import LOG_DECISIVE, SIZEABLE_EFFECT
from dagcheck.stats.transforms import is_evenly_spaced, standardised


class Confirmation:
    """For the one pair of a screen, on rows that are all complete for it.

    `labels` are the given variables whose values may each get their own mean. `unclear` collects those of
    the others that behave as labels would. `before_luck` has the evidence as it stood before a refit that
    did not predict new rows better, which may have fitted real covariance by luck.
    """

    def __init__(self, screen: Screen, labels: Set[str], plan: Plan, learner: Learner | None) -> None:
        self._labels, self._plan, self._learner = labels, plan, learner
        self._first, self._screen, self._pair = screen, screen, screen.pairs[0]
        self._probes = Probes(screen.conditioning, plan.rng("probes"))
        self._shapes = _by_pairing(screen)
        self._screened = dict(self._shapes)
        self._refits: list[Refit] = []
        self._regrouped = self._has_erred = self._searched = self._suspected = False
        self.before_luck: list[ShapeEvidence] = []
        self.unclear: tuple[str, ...] = ()

    def evidence(self) -> list[ShapeEvidence]:
        """Confirm the strongest shape, until no unconfirmed one could decide."""
        while (pairing := self._next()) is not None:
            self._confirm(pairing)
        shapes = list(self._shapes.values())
        if min((shape.log_shared for shape in shapes if not shape.provisional), default=0) > LOG_DECISIVE:
            return shapes
        return [replace(shape, kept=0.0, unshared=0.0) if shape.provisional else shape for shape in shapes]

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
            if shapes[best].provisional and matters and settled > LOG_DECISIVE:
                return best
        return None

    def _confirm(self, key: Pairing) -> None:
        shape, screen = self._shapes[key], self._screen
        candidate = next(each for each in screen.candidates[0] if each.pairing == key)
        leading = Leading(screen, candidate)
        errors = self._probes.found(leading.x, leading.y, leading.fitted, self._suspected)
        self._suspected |= any(error.kind == "neighbours" for error in errors)
        if self._refits:
            errors = [e for e in errors if e.score > tuning.CERTAIN_SCORE or e.expected]
        closest = [self._probes.among(each.nearest, leading.x, leading.y) for each in self._refits[-1:]]
        bar = tuning.CLOSEST_SCORE if self._has_erred else tuning.PROBE_SCORES["neighbours"]
        evident = errors + [error for error in closest if error.score > bar]
        total = max(leading.total, 1e-30)
        shared = max((error.total for error in evident), default=0.0) / total
        at_most = max((error.bound for error in evident), default=0.0) / total
        bound = min(max(at_most, self._leftover_share(key)), 1.0)
        bounded = replace(shape, kept=1 - bound, unshared=max(1 - shared, 0.0), provisional=False)

        unsearched = not self._searched
        few_columns = len(screen.conditioning.columns) <= tuning.FEW_COLUMNS
        in_doubt = bounded.log_beyond(self._plan.tolerance) > LOG_DECISIVE
        matters = in_doubt and errors and at_most >= tuning.NEGLIGIBLE_SHARE
        # A further search needs a probe that stands out, and the one before must have found something.
        fruitful = (
            self._refits and not self.before_luck and any(e.score > tuning.CERTAIN_SCORE for e in errors)
        )
        worth_searching = (unsearched or fruitful) and len(self._refits) < tuning.MAX_REFITS
        groups = [e for e in (errors[:1] if unsearched else errors) if e.kind == "groups"]
        if matters and groups and not self._regrouped:
            self._regroup(groups[0], leading)
        # A user's learner may know structure that no probe can see.
        elif (matters and worth_searching) or (
            unsearched and ((in_doubt and few_columns) or self._learner is not None)
        ):
            self._shapes[key] = replace(shape, unshared=bounded.unshared)
            self._refit(candidate, leading, errors)
        else:
            self._shapes[key] = bounded

    def _leftover_share(self, key: Pairing) -> float:
        """A refit that took most of one shape's effect has probably left some of it, in any shape."""
        if not self._refits:
            return 0.0
        now = _by_pairing(self._screen)
        sizes = [
            (abs(self._screened[each].effect), abs(now[each].effect))
            for each in now
            if each in self._screened
        ]
        removed = max(max(before - after, 0) ** 2 / max(before, 1e-30) for before, after in sizes)
        return min(tuning.LEFTOVER * removed / max(abs(self._shapes[key].effect), 1e-30), 1.0)

    def _regroup(self, error: SharedError, leading: Leading) -> None:
        """Give each group its own mean if the values are labels. Otherwise the groups are clusters.

        A number that belongs to a district stays a number: what districts share beyond a smooth function of
        it is evidence, though only as much as the districts are many.
        """
        self._regrouped = True
        groups, conditioning = np.asarray(error.where, dtype=int), self._screen.conditioning
        measures = [c for c in conditioning.given if c.name in error.columns and c.name not in self._labels]
        if not any(_is_followed(column, groups, leading.targets, conditioning.layout) for column in measures):
            self.unclear = tuple(column.name for column in measures)
        if measures and conditioning.layout.clusters is not None:
            return
        try:
            conditioning = conditioning.clustered(groups) if measures else conditioning.grouped(groups)
        except Untestable:
            return
        self._probes = Probes(conditioning, self._plan.rng("groups"))
        self._refits, self.before_luck, self._searched = [], [], False
        self._first = Screen(conditioning, [self._pair])
        self._adopt(self._first)
        self._screened = dict(self._shapes)

    def _refit(self, candidate: Candidate, leading: Leading, errors: Sequence[SharedError]) -> None:
        conditioning, count, self._searched = self._screen.conditioning, len(self._refits), True
        rows, either_sign = tuning.SEARCH_ROWS * 2**count, bool(candidate.pairing.modifiers[0])
        question = Question(conditioning, self._probes, leading, errors, self._learner, rows, either_sign)
        refits = [*self._refits, refit(question, self._plan.rng("refit", count))]
        terms = self._screened_terms() + [term for each in refits for term in each.terms]
        screen = Screen(
            conditioning, [self._pair], terms, np.min([each.row_weights for each in refits], axis=0)
        )
        screen.require_residuals(0)
        # Only a refit that takes much of the evidence away is worth judging.
        old, new = self._shapes[candidate.pairing], _by_pairing(screen).get(candidate.pairing)
        explains = not new or (
            new.statistic < tuning.EXPLAINS * old.statistic and new.log_shared > LOG_DECISIVE
        )
        if explains and not (
            self.before_luck or predicts_better(question, self._plan.rng("held out", count))
        ):
            if not (errors or abs(old.effect) >= SIZEABLE_EFFECT or self._learner is not None):
                return  # Nothing showed that the first fit errs, and the new one is no better.
            self.before_luck = [replace(each, kept=each.unshared) for each in self._shapes.values()]
        self._refits, self._has_erred = refits, bool(self._has_erred or errors or explains)
        self._adopt(screen)
        self._require_noise()

    def _screened_terms(self) -> list[Term]:
        """The screen's terms, which the other shapes need, on the scale of its own penalty."""
        scale = min(map(self._first.residuals.penalty, (self._pair.x.name, self._pair.y.name))) ** -0.5
        terms = self._first.conditioning.terms
        return [term if term.scale == FREE else replace(term, scale=scale * term.scale) for term in terms]

    def _adopt(self, screen: Screen) -> None:
        """Take the unconfirmed shapes' evidence from a better fit."""
        screen.require_residuals(0)
        self._screen, fresh = screen, _by_pairing(screen)
        for key, shape in self._shapes.items():
            if shape.provisional:
                new = fresh.get(key, shape)
                # A trend that turns round was overcorrected, and neither fit can vouch for it.
                lost = key not in fresh or (shape.shape == "trend" and new.effect * shape.effect < 0)
                self._shapes[key] = replace(new, kept=0.0, unshared=0.0, provisional=False) if lost else new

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


def _by_pairing(screen: Screen) -> dict[Pairing, ShapeEvidence]:
    return {each.pairing: shape for each, shape in zip(screen.candidates[0], screen.evidence(0), strict=True)}


def _is_followed(column: Encoding, groups: Ints, sides: Floats, layout: RowBlocks) -> bool:
    """Whether the groups' means on either side rise or fall with a column, as they would not with a label."""
    assert column.score is not None
    means = [np.bincount(groups, each) / np.bincount(groups) for each in (column.score[layout.rows], *sides)]
    number, *others = standardised(np.transpose(means)).T
    return bool(np.abs(others @ number).max() > tuning.TREND_SCORE * math.sqrt(len(number)))


def may_be_labels(variable: Variable) -> bool:
    """Whether a variable is a category, or has evenly spaced values as serial numbers and years do."""
    if encode(variable).codes is not None:
        return True
    return not variable.typed and is_evenly_spaced(np.unique(variable.values))
