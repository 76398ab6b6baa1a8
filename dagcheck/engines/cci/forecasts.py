"""A variable's held-out forecast from the conditioning set alone, and what that forecast leaves over.

The leftovers play two parts. `outcomes` are what the other side is asked to predict, and `predictors` are
what this variable offers for predicting the other side.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Rows
from dagcheck.data.dataset import Variable
from dagcheck.engines.cci.groups import (
    BEND_WEIGHT,
    LEVELS_WEIGHT,
    SPREAD_WEIGHT,
    WAVE_WEIGHT,
    Group,
    decorrelated,
)
from dagcheck.engines.cci.metrics import LOGISTIC_SCALE, Classes, Forecasts, Numbers
from dagcheck.errors import Untestable
from dagcheck.regress.encoding import encode
from dagcheck.regress.ridge import Smoother
from dagcheck.stats.transforms import cell_codes, codes_by_frequency, indicators, mid_ranks, standardised

MAX_CLASSES = 40
FREQUENCIES = np.pi * np.arange(3, 9)
# A fit that is too smooth errs the same way on both sides, which looks like dependence. Noise does not.
UNDERSMOOTHING = 1
# A row counts half where the two Z-only fits differ by this share of the noise.
HALF_TRUST = 0.23
# In the search for like rows, the weight of the log of the spread against the centre in units of noise.
SPREAD_DISTANCE = 3.0
TINY = 1e-9


class Baseline(ABC):
    """`first` is the same variable's baseline from the plain smoother, when this one has a learner too."""

    outcomes: list[Group]
    predictors: list[Group]
    plain_residuals: Floats  # for the effect size

    def __init__(
        self, variable: Variable, main: Floats, smoother: Smoother, first: "Baseline | None"
    ) -> None:
        self.variable, self.main, self.n = variable, main, len(main)
        self.fit = smoother.fit(main, undersmoothing=UNDERSMOOTHING)
        self.residuals = main - self.fit.held_out
        squares = (self.residuals**2).sum(axis=1)
        noise = max(float(np.sqrt(squares.mean())), TINY)
        # Where the learner overrules the smoother there is a jump, and a row may be on its wrong side.
        moved = np.zeros((self.n, 1)) if first is None else (self.fit.held_out - first.fit.held_out) / noise
        self.trust = 1 / (1 + (np.linalg.norm(moved, axis=1, keepdims=True) / HALF_TRUST) ** 4)
        # Above 1 if the doubtful rows hold most of the error, so that the rest has little to say.
        trusted = float(np.average(squares, weights=self.trust[:, 0] ** 2))
        self.concentration = max(noise**2 / max(trusted, TINY**2), 1.0)
        self.embedding = np.hstack([self.fit.fitted / noise, moved])  # for finding rows with like forecasts

    @abstractmethod
    def forecasts(self, corrections: Floats, rows: Rows) -> Forecasts:
        """The forecasts of some rows, moved by predictions of the outcomes (forecast, outcome, row)."""

    def in_units(self, forecasts: Forecasts, rows: Rows, standard: bool = False) -> Forecasts:
        """The forecasts on the scale of the data, or on a `standard` one for adding up several variables."""
        return forecasts


class ClassBaseline(Baseline):
    def __init__(self, variable: Variable, smoother: Smoother, first: Baseline | None = None) -> None:
        self._codes = _class_codes(variable)
        super().__init__(variable, indicators(self._codes.astype(float)), smoother, first)
        chances = self.fit.held_out.clip(0.02 * self.main.mean(axis=0))
        self._chances = (chances / chances.sum(axis=1, keepdims=True)).T.astype(np.float32, order="C")
        count = self.main.shape[1]
        self.plain_residuals = self.residuals - self.residuals.mean(axis=1, keepdims=True)
        # The identity rides along, and comes out as each class's value of each outcome.
        rows = np.vstack([self.trust * self.plain_residuals, np.eye(count)])
        groups = [Group("categories", 1.0, rows)]
        if count == 2 or variable.kind == "ordinal":
            order = np.arange(count, dtype=float)[:, None]
            groups = [Group("trend", 1.0, rows @ order), Group("categories", LEVELS_WEIGHT, rows)]
            self.plain_residuals = self.plain_residuals @ order
        groups = decorrelated(groups, self.n)
        if not groups:
            raise Untestable.fixed([variable.name], ["the conditioning set"])
        self._values = np.hstack([group.columns[self.n :] for group in groups]).astype(np.float32)
        self.predictors = self.outcomes = [replace(g, columns=g.columns[: self.n]) for g in groups]

    def forecasts(self, corrections: Floats, rows: Rows) -> Forecasts:
        chances = self._chances[:, rows]
        trusted = corrections * self.trust[rows].T.astype(np.float32)
        # A stacked matrix product with an inner size of 1 is slow.
        tilt = self._values * trusted if trusted.shape[1] == 1 else self._values @ trusted
        tilt -= (tilt * chances).sum(axis=1, keepdims=True)
        # A tilt that is linear, not exponential, cannot overshoot on a rare class.
        tilted = chances * np.maximum(1 + tilt, 0.1)
        return Classes(self._codes[rows], tilted / tilted.sum(axis=1, keepdims=True))


def _class_codes(variable: Variable) -> Ints:
    """Past `MAX_CLASSES`, neighbouring ordinal levels are pooled, and nominal ones are dealt out by size."""
    codes = cell_codes([variable.values])
    if variable.n_distinct <= MAX_CLASSES:
        return codes
    if variable.kind == "ordinal":
        return codes * MAX_CLASSES // variable.n_distinct
    return codes_by_frequency(codes)[0] % MAX_CLASSES


class NumberBaseline(Baseline):
    """Forecasts the centre and the spread, of the normal scores if the variable's tails are heavy."""

    def __init__(self, variable: Variable, smoother: Smoother, first: Baseline | None = None) -> None:
        main = np.asarray(encode(variable).score, dtype=float)[:, None]
        super().__init__(variable, main, smoother, first)
        self.plain_residuals = self.residuals
        sizes = np.abs(self.residuals)
        typical = max(float(sizes.mean()), TINY)
        spreads = smoother.fit(np.minimum(sizes, 4 * typical))
        self._spread = np.sqrt(np.pi / 2) * spreads.held_out.clip(0.4 * typical)
        self.embedding = np.hstack(
            [self.embedding, SPREAD_DISTANCE * np.log(spreads.fitted.clip(0.4 * typical))]
        )
        # The slopes of the log density in the centre and in the spread. No outlier can dominate them.
        errors = self.residuals / (LOGISTIC_SCALE * self._spread)
        slopes = np.hstack([np.tanh(errors / 2), np.minimum(errors * np.tanh(errors / 2), 8)])
        waves = np.cos(FREQUENCIES * mid_ranks(variable.values)[:, None])
        shapes = np.hstack([slopes, np.minimum(main**2, 9), waves])
        left = self.trust * (shapes - smoother.fit(shapes).held_out)
        centre, spread, bend, waves = np.split(left, [1, 2, 3], axis=1)
        trend = Group("trend", 1.0, standardised(centre))
        self.outcomes = [trend, Group("spread", SPREAD_WEIGHT, standardised(spread))]
        self.predictors = [trend, Group("curve", BEND_WEIGHT, bend), Group("curve", WAVE_WEIGHT, waves)]

    def forecasts(self, corrections: Floats, rows: Rows) -> Forecasts:
        errors, spread, trust = (
            c[rows, 0].astype(np.float32) for c in (self.residuals, self._spread, self.trust)
        )
        # Truth and forecast are measured from the Z-only centre, which keeps single precision enough.
        widening = np.maximum(1 + 0.8 * trust * corrections[:, 1], 0.4)
        return Numbers(errors, spread * trust * corrections[:, 0], spread * widening)

    def in_units(self, forecasts: Forecasts, rows: Rows, standard: bool = False) -> Forecasts:
        scores = self.fit.held_out[rows, 0] + forecasts.predicted
        if standard:
            return Numbers(self.main[rows, 0], scores)
        return Numbers(self.variable.values[rows], np.interp(scores, *self._scale))

    @cached_property
    def _scale(self) -> tuple[Floats, Floats]:
        scores, rows = np.unique(self.main[:, 0], return_index=True)
        return scores, self.variable.values[rows]
