"""The second stage: does a shape's evidence survive a serious attempt to explain it by the conditioning set?"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dagcheck.data.dataset import Dataset, Floats
from dagcheck.engines import effects
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm.columns import Column, with_levels
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.evidence import Evidence
from dagcheck.engines.gcm.products import Correlations, ProductSums, Units
from dagcheck.engines.gcm.refit import refit
from dagcheck.engines.gcm.screen import Candidate, Screen
from dagcheck.engines.result import Untestable

# Once one shape is confirmed at this p-value, no correction can care about the others.
DECISIVE = 1e-12
# A table of scores is confirmed along its leading directions: enough for this share of it, but no more than these.
LEADING_SHARE = 0.6
MAX_DIRECTIONS = 3
# A number is also taken as a code if the residuals differ between its values at this level.
CODE_LEVEL = 1e-3
# Residual variances: as a share of the first stage's, and of the variable's own.
STILL_SHRINKING = 0.3
ALMOST_FIXED = 3e-4


@dataclass(frozen=True)
class Survivor:
    """What is left of one direction."""

    score: float
    correlation: float
    error: float
    kept: float  # the share of the first stage's covariance


class Confirmation:
    """For a screen of one pair on its own complete rows."""

    def __init__(self, data: Dataset, screen: Screen, plan: Plan) -> None:
        self.data, self.screen, self.plan = data, screen, plan
        self.shapes = screen.evidence(0)

    def evidence(self) -> list[Evidence]:
        """Confirm the strongest shape, until no unconfirmed one could decide."""
        while (at := self._next()) is not None:
            self.shapes[at] = self._confirm(at)
        if min((s.log_shared for s in self.shapes if not s.provisional), default=0) > math.log(DECISIVE):
            return self.shapes
        return [replace(s, statistic=0.0, log_pvalue=0.0) if s.provisional else s for s in self.shapes]

    def _next(self) -> int | None:
        measures = [[shape.log_shared for shape in self.shapes]]
        if self.plan.tolerance > 0:
            measures.append(
                [math.log(max(shape.beyond(self.plan.tolerance), 1e-300)) for shape in self.shapes]
            )
        for logs in measures:
            settled = min(
                (log for log, shape in zip(logs, self.shapes, strict=True) if not shape.provisional),
                default=0,
            )
            at = int(np.argmin(logs))
            matters = math.exp(logs[at]) <= self.plan.confirm_below and settled > math.log(DECISIVE)
            if self.shapes[at].provisional and matters:
                return at
        return None

    def _confirm(self, at: int) -> Evidence:
        first, candidate = self.shapes[at], self.screen.candidates[0][at]
        left, strengths, right = np.linalg.svd(self.screen.score_matrix(candidate), full_matrices=False)
        shares = np.cumsum(strengths**2)
        count = min(int(np.searchsorted(shares, LEADING_SHARE * shares[-1])) + 1, MAX_DIRECTIONS)
        rng = self.plan.rng("confirm", candidate.x.column.name, candidate.y.column.name, at)
        survivors = [self._survivor(candidate, left[:, k], right[k], rng) for k in range(count)]

        surviving = sum(survivor.score**2 for survivor in survivors) / max(shares[count - 1], 1e-300)
        statistic = first.statistic * min(surviving, 1)
        second = replace(
            first,
            statistic=statistic,
            log_pvalue=effects.chi_square_log_tail(statistic, first.df),
            provisional=False,
        )
        if first.shape == "trend":
            second.effect = survivors[0].correlation * float(left[0, 0] * right[0, 0])
            second.error = survivors[0].error
        else:
            second.effect *= float(
                np.average([s.kept for s in survivors], weights=strengths[:count] ** 2 + 1e-300)
            )
        return second

    def _survivor(
        self, candidate: Candidate, left: Floats, right: Floats, rng: np.random.Generator
    ) -> Survivor:
        screen, modifier = self.screen, candidate.pairing.modifier
        sides = [screen.residuals.along(candidate.x, left), screen.residuals.along(candidate.y, right)]
        targets, residuals = np.array(sides).transpose(1, 0, 2)
        conditioning = self._with_codes(residuals[0] + residuals[1])
        layout = conditioning.layout
        if conditioning is not screen.conditioning:
            plain = [screen.layout.scatter(target / np.sqrt(screen.layout.weights)) for target in targets]
            targets = np.hstack(
                [block.prepare(np.array([t[block.rows] for t in plain])) for block in layout.blocks]
            )
        before = float((residuals[0] * residuals[1] * self._modifier(screen.layout.rows, modifier)).mean())
        second = refit(conditioning, targets, rng, either_sign=modifier > 0)

        if candidate.pairing.x == candidate.pairing.y == "main" and candidate.x.column.codes is None:
            self._require_noise(candidate, targets, second.residuals)

        trusted = second.residuals * np.sqrt(second.trust)
        factor = self._modifier(layout.rows, modifier)
        units, (zero, one) = Units(layout), np.arange(2)[:, None]
        sums, correlations = ProductSums(units, zero, one, one), Correlations(zero, one)
        for block in layout.blocks:
            sums.add(block, trusted[:, block.span], np.tile(factor[block.span], (2, 1)))
            correlations.add(block, trusted[:, block.span], gaps=False)
        total = np.maximum(sums.totals - second.neighbours.shared_error(trusted, factor), 0)
        inflation = layout.n / max(layout.n - second.dof, 1)
        # Where the trusted rows have nearly no residual, this floor keeps leftover crumbs from counting.
        floor = ((layout.weights * second.trust * factor) ** 2).sum() * (second.residuals**2).mean(
            axis=1
        ).prod()
        score = units.scores(total, inflation * sums.variances, np.array([inflation * floor + 1e-300]))[0]
        correlation, error = (float(estimate[0]) for estimate in correlations.estimates())
        kept = total[0] / (layout.weights @ second.trust) / max(before, 1e-300)
        error *= math.sqrt(inflation) * units.interval_factor
        return Survivor(float(score), correlation, error, float(np.clip(kept, 0, 1)))

    @staticmethod
    def _require_noise(candidate: Candidate, targets: Floats, residuals: Floats) -> None:
        """Skip two sides that a better fit takes ever closer to zero: all that is left of them is fitting error."""
        left = (residuals**2).mean(axis=1)  # the first stage's residuals have variance 1
        if np.all((left < STILL_SHRINKING) & (left < ALMOST_FIXED * targets.var(axis=1))):
            names = (candidate.x.column.name, candidate.y.column.name)
            raise Untestable(
                f"{names[0]} and {names[1]} are almost exactly fixed by the conditioning set", names
            )

    def _modifier(self, rows: np.ndarray, modifier: int) -> Floats:
        return self.screen.modifiers.at(rows)[modifier] if modifier else np.ones(len(rows), dtype=np.float32)

    def _with_codes(self, shared: Floats) -> Conditioning:
        """The conditioning set again, if a column that looked like a number acts like a label, such as a site."""
        conditioning, layout = self.screen.conditioning, self.screen.layout
        columns: list[Column] = []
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


def _differs_by_value(residual: Floats, values: Floats) -> bool:
    """A one-way analysis of variance."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    n, groups = len(values), len(counts)
    if not 1 < groups <= 0.7 * n:
        return False
    between = (np.bincount(codes, residual) ** 2 / counts).sum()
    within = max(residual @ residual - between, 1e-300)
    return bool(
        special.fdtrc(groups - 1, n - groups, between / (groups - 1) / (within / (n - groups))) < CODE_LEVEL
    )
