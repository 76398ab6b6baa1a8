"""The second stage: does a shape's evidence survive a serious attempt to explain it away?"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.confirmed_score import ConfirmedScore, measure
from dagcheck.engines.gcm.evidence import DECISIVE, ShapeEvidence
from dagcheck.engines.gcm.refit import Refit
from dagcheck.engines.gcm.screen import Candidate, Screen
from dagcheck.errors import Untestable
from dagcheck.regress.encoding import Encoding, with_levels
from dagcheck.stats import effects

# A shape needs no refit of its own if an earlier shape's refit takes it above this p-value.
CLEARED = 0.2
# A table of scores is confirmed along its leading directions: enough for this share, up to this many.
LEADING_SHARE = 0.6
MAX_DIRECTIONS = 3
# A number is also taken as a code if the residuals differ between its values at this level.
CODE_LEVEL = 0.01
# Residual variances: as a share of the first stage's, and of the variable's own.
STILL_SHRINKING = 0.3
ALMOST_FIXED = 3e-4


class Direction:
    """One combination of each side's rows, along which the first stage found them to rise together."""

    def __init__(self, screen: Screen, candidate: Candidate, left: Floats, right: Floats) -> None:
        self.screen, self.modifier = screen, candidate.pairing.modifier
        sides = [screen.residuals.along(candidate.x, left), screen.residuals.along(candidate.y, right)]
        self.targets, self.residuals = np.array(sides).transpose(1, 0, 2)
        self.covariance = float((self.residuals.prod(axis=0) * self._factor(screen.layout.rows)).mean())

    def prepared_for(self, conditioning: Conditioning) -> Floats:
        layout = self.screen.layout
        if conditioning.layout is layout:
            return self.targets
        plain = np.array([layout.scatter(target / np.sqrt(layout.weights)) for target in self.targets])
        return np.hstack([block.prepare(plain[:, block.rows]) for block in conditioning.layout.blocks])

    def after(self, refit: Refit) -> ConfirmedScore:
        residuals = refit.residuals(self.prepared_for(refit.conditioning))
        return measure(refit, residuals, self._factor(refit.conditioning.layout.rows))

    def _factor(self, rows: np.ndarray) -> Floats:
        return self.screen.modifiers.at(rows)[self.modifier] if self.modifier else np.ones(len(rows))


class Confirmation:
    """For a screen of one pair on its own complete rows."""

    def __init__(self, data: Dataset, screen: Screen, plan: Plan) -> None:
        self.data, self.screen, self.plan = data, screen, plan
        self.shapes = screen.evidence(0)
        self._refits: list[Refit] = []

    def evidence(self) -> list[ShapeEvidence]:
        """Confirm the strongest shape, until no unconfirmed one could decide."""
        while (at := self._next()) is not None:
            self.shapes[at] = self._confirm(at)
        if min((s.log_shared for s in self.shapes if not s.provisional), default=0) > math.log(DECISIVE):
            return self.shapes
        return [replace(s, statistic=0.0, log_pvalue=0.0) if s.provisional else s for s in self.shapes]

    def _next(self) -> int | None:
        measures = [[shape.log_shared for shape in self.shapes]]
        if self.plan.tolerance > 0:
            measures.append([math.log(max(s.beyond(self.plan.tolerance), 1e-300)) for s in self.shapes])
        for logs in measures:
            settled = [log for log, shape in zip(logs, self.shapes, strict=True) if not shape.provisional]
            at = int(np.argmin(logs))
            matters = logs[at] < 0 and math.exp(logs[at]) <= self.plan.confirm_below
            if self.shapes[at].provisional and matters and min(settled, default=0) > math.log(DECISIVE):
                return at
        return None

    def _confirm(self, at: int) -> ShapeEvidence:
        first, candidate = self.shapes[at], self.screen.candidates[0][at]
        left, strengths, right = np.linalg.svd(self.screen.score_matrix(candidate), full_matrices=False)
        shares = np.cumsum(strengths**2)
        count = min(int(np.searchsorted(shares, LEADING_SHARE * shares[-1])) + 1, MAX_DIRECTIONS)
        directions = [Direction(self.screen, candidate, left[:, k], right[k]) for k in range(count)]
        sign = float(np.sign(left[0, 0] * right[0, 0]))

        if self._refits:
            borrowed = [
                min((d.after(refit) for refit in self._refits), key=lambda s: s.score) for d in directions
            ]
            second = _reduced(first, directions, borrowed, strengths[:count], sign)
            if second.log_shared > math.log(CLEARED):
                return second
        rng = self.plan.rng("confirm", candidate.x.column.name, candidate.y.column.name, at)
        survivors = [direction.after(self._refit(direction, candidate, rng)) for direction in directions]
        return _reduced(first, directions, survivors, strengths[:count], sign)

    def _refit(self, direction: Direction, candidate: Candidate, rng: np.random.Generator) -> Refit:
        conditioning = self._with_codes(direction.residuals.sum(axis=0))
        targets = direction.prepared_for(conditioning)
        refit = Refit(conditioning, targets, rng, either_sign=direction.modifier > 0)
        columns = (candidate.x.column, candidate.y.column)
        if candidate.pairing.x == candidate.pairing.y == "main" and not any(c.levels for c in columns):
            # If a better fit takes both sides ever closer to zero, all that is left of them is fitting error.
            left = (refit.own_residuals**2).mean(axis=1)
            if np.all((left < STILL_SHRINKING) & (left < ALMOST_FIXED * targets.var(axis=1))):
                x, y = (column.name for column in columns)
                raise Untestable(f"{x} and {y} are almost exactly fixed by the conditioning set", (x, y))
        self._refits = [*self._refits[-MAX_DIRECTIONS:], refit]
        return refit

    def _with_codes(self, shared: Floats) -> Conditioning:
        """A new conditioning set, if a column that looked like a number acts like a label, such as a site."""
        conditioning, layout = self.screen.conditioning, self.screen.layout
        columns: list[Encoding] = []
        for column in conditioning.given:
            variable = self.data.variables[column.name]
            coded = column.codes is None and _differs_by_value(shared, variable.values[layout.rows])
            columns.append(with_levels(variable) if coded else column)
        if all(new is old for new, old in zip(columns, conditioning.given, strict=True)):
            return conditioning
        try:
            return Conditioning(self.data, columns, layout.scatter(np.ones(layout.n)) > 0)
        except Untestable:
            return conditioning


def _reduced(
    first: ShapeEvidence,
    directions: list[Direction],
    survivors: list[ConfirmedScore],
    strengths: Floats,
    sign: float,
) -> ShapeEvidence:
    """The whole table of scores shrinks as its leading directions did."""
    surviving = sum(survivor.score**2 for survivor in survivors) / (strengths @ strengths)
    statistic = first.statistic * min(float(surviving), 1)
    log_pvalue = effects.chi_square_log_tail(statistic, first.df)
    second = replace(first, statistic=statistic, log_pvalue=log_pvalue, provisional=False)
    if first.shape == "trend":
        second.effect, second.error = sign * survivors[0].correlation, survivors[0].error
    else:
        kept = sum(s.covariance for s in survivors) / max(sum(d.covariance for d in directions), 1e-300)
        second.effect *= min(kept, 1)
    return second


def _differs_by_value(residual: Floats, values: Floats) -> bool:
    """Whether the mean residual jumps about from each value to the next. A mere bend or step does not."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    n, groups = len(values), len(counts)
    if not 2 < groups <= 0.7 * n:
        return False
    means = np.bincount(codes, residual) / counts
    within = max(float(residual @ residual - counts @ means**2), 1e-300) / (n - groups)
    between = np.mean(np.diff(means) ** 2 / (1 / counts[1:] + 1 / counts[:-1]))
    # Successive differences overlap, which costs them a third of their degrees of freedom.
    return bool(special.fdtrc(2 * (groups - 1) / 3, n - groups, between / within) < CODE_LEVEL)
