"""A censored time as a number that can be tested: its martingale residual under a Cox model.

The residual is the hazard that a row has built up, less its event. If the hazard depends on the conditioning
set alone, its mean is zero whatever the other variables are, even if they decide when follow-up ends.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.regress import basis
from dagcheck.regress.basis import Basis, Features, Term
from dagcheck.regress.canonical import by_content
from dagcheck.regress.encoding import design_matrix, encode
from dagcheck.regress.ridge import Ridge
from dagcheck.regress.row_blocks import RowBlocks

# Hazards need not be proportional: each line may have another slope in each period of follow-up.
MAX_PERIODS, EVENTS_PER_PERIOD, SLOPE_CHANGE = 4, 40, 1.5
MAX_CHANGING, LINE_SCALE, WIDEST_SCALE = 40, 5.0, 30.0
# With a term's own scale, this allows a log hazard ratio of about 0.3 for each of its features.
PENALTY = 10.0
# The fit starts on at most this many rows, and then takes so many steps on all of them.
FITTED_ROWS, FINAL_STEPS, FEWEST_STRATA = 6000, 3, 50
MAX_STEPS, CONVERGED, LONGEST_STEP = 30, 0.05, 1.5
LARGEST_LOG_RATIO = 15.0
# A category with more levels gets a baseline hazard for each, which needs no coefficients.
MOST_FITTED_LEVELS = 60


def column_to_test(data: Dataset, name: str, given: Sequence[str], *, smooth: bool) -> Variable:
    """Return a variable as it is, or a censored time as its martingale residuals, large for a late event.

    Unless `smooth`, the hazard is log-linear and proportional.
    """
    variable = data.variables[name]
    if variable.events is None:
        return variable
    causes = tuple(by_content(data.variables[each] for each in given))
    return variable.cached(_residual_column, causes, data.design, smooth)


def _residual_column(
    variable: Variable, causes: tuple[Variable, ...], design: SamplingDesign, smooth: bool
) -> Variable:
    assert variable.events is not None
    table = Dataset({each.name: each for each in (variable, *causes)}, design)
    rows, values = table.complete(table.variables), np.where(variable.observed, 0.0, np.nan)
    if variable.events[rows].any():
        given = [each.name for each in causes]
        values[rows] = _martingale_residuals(table.take(rows, table.variables), variable.name, given, smooth)
    return Variable(variable.name, "survival", values)


def _martingale_residuals(data: Dataset, name: str, given: Sequence[str], smooth: bool) -> Floats:
    variable, n, weights = data.variables[name], data.n_rows, data.design.shares * data.n_rows
    assert variable.events is not None
    times, events = variable.values, variable.events
    periods = int(np.clip(events.sum() // EVENTS_PER_PERIOD, 1, MAX_PERIODS)) if smooth else 1
    starts = np.unique(np.quantile(times[events], np.arange(1, periods) / periods))
    strata, given = _strata(data, given)
    if not given:
        return _RiskSets(times, events, weights, starts[:0], strata).hazards(np.zeros((1, n)))[0] - events
    features = Features(RowBlocks(SamplingDesign(n), np.ones(n, dtype=bool)), _terms(data, given, smooth))
    model, whole = _Cox(features.scales, len(starts) + 1), _RiskSets(times, events, weights, starts, strata)
    rng, count = np.random.default_rng(0), strata.max() + 1
    some: Ints
    if count * FITTED_ROWS > FEWEST_STRATA * n:  # parts of small strata would hold too little information
        some = np.flatnonzero((rng.random(count) < FITTED_ROWS / n)[strata])
    else:
        some = data.design.subsample(FITTED_ROWS, rng)
    part = _RiskSets(times[some], events[some], weights[some], starts, strata[some])
    information = model.fit(basis.features_of(features.terms, some, len(some)), part)
    blocks = features.layout.blocks

    def hazards() -> Floats:
        return whole.hazards(
            np.hstack([model.slopes.astype(np.float32) @ features.at(block) for block in blocks])
        )

    # The error of a fit to fewer rows than are tested would not be small beside the test's own.
    for _ in range(FINAL_STEPS if len(some) < n else 0):
        errors = ((whole.events - hazards()) * weights).astype(np.float32)
        scores = np.sum([errors[:, block.span] @ features.at(block).T for block in blocks], axis=0)
        model.step(information * n / len(some), scores)
    return np.asarray(hazards().sum(axis=0) - events)


def _strata(data: Dataset, given: Sequence[str]) -> tuple[Ints, list[str]]:
    """Each row's stratum, and the variables that are left to fit."""
    categories = [data.variables[name] for name in given if data.variables[name].kind == "nominal"]
    widest = max(categories, key=lambda each: each.n_distinct, default=None)
    if widest is None or widest.n_distinct <= MOST_FITTED_LEVELS:
        return np.zeros(data.n_rows, dtype=int), list(given)
    return np.unique(widest.values, return_inverse=True)[1], [name for name in given if name != widest.name]


def _terms(data: Dataset, given: Sequence[str], smooth: bool) -> list[Term]:
    variables = [data.variables[name] for name in given]
    if not smooth:
        return [basis.linear(column) for column in design_matrix(variables, data.n_rows).T]
    layout = RowBlocks(SamplingDesign(data.n_rows), np.ones(data.n_rows, dtype=bool))
    return Basis([encode(variable) for variable in variables], layout).terms()[1:]


class _RiskSets:
    """Who in each stratum was still followed at each time. Arrays have a row for each period.

    The periods begin at `starts`. A moment is one time in one stratum, and moments are in the order of both.
    """

    def __init__(self, times: Floats, events: Mask, weights: Floats, starts: Floats, strata: Ints) -> None:
        distinct, ranks = np.unique(times, return_inverse=True)
        moments, self._moment = np.unique(strata * len(distinct) + ranks, return_inverse=True)
        stratum, rank = np.divmod(moments, len(distinct))
        # For each moment, the first of its stratum and the first of the next.
        self._first, self._end = (np.searchsorted(stratum, stratum, side) for side in ("left", "right"))
        self.weights, self._deaths = weights, np.bincount(self._moment, weights * events)
        self._in_period = np.searchsorted(starts, distinct[rank]) == np.arange(len(starts) + 1)[:, None]
        self.events = self._in_period[:, self._moment] * events

    def _ratios_and_totals(self, log_ratios: Floats) -> tuple[Floats, Floats]:
        """Each row's hazard ratio, and their total among the rows still followed at each moment."""
        centred = log_ratios - np.median(log_ratios)
        ratios = np.exp(centred.clip(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO), dtype=float)
        leaving = np.array([np.bincount(self._moment, self.weights * each) for each in ratios])
        later = _sums_before(leaving[:, ::-1])[:, ::-1]
        return ratios, np.maximum(later[:, :-1] - later[:, self._end], leaving)

    def hazards(self, log_ratios: Floats) -> Floats:
        """What each row built up in each period, with Breslow's baseline."""
        ratios, at_risk = self._ratios_and_totals(log_ratios)
        built = _sums_before(self._in_period * self._deaths / at_risk)
        return np.asarray(ratios * (built[:, 1:] - built[:, self._first])[:, self._moment])

    def information(self, features: Floats, log_ratios: Floats) -> Iterator[Floats]:
        """In each period, the features' covariances among those at risk, added up over the events."""
        latest_first = np.argsort(-self._moment, kind="stable")
        later, ordered = _sums_before(np.bincount(self._moment)[::-1])[::-1], features[:, latest_first]
        ratios, at_risk = self._ratios_and_totals(log_ratios)
        for period, hazard in enumerate(self.hazards(log_ratios) * self.weights):
            moments = np.flatnonzero(self._in_period[period] * self._deaths)
            rows = latest_first[: later[moments].max(initial=0)]
            own = ordered[:, : len(rows)]
            sums = _sums_before(own * (ratios[period] * self.weights)[rows])
            means = (sums[:, later[moments]] - sums[:, later[self._end[moments]]]) / at_risk[period, moments]
            yield (own * hazard[rows]) @ own.T - (means * self._deaths[moments]) @ means.T


def _sums_before(values: np.ndarray) -> np.ndarray:
    """Along the last axis, from zero to the total."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1), values.dtype)
    np.cumsum(values, axis=-1, out=sums[..., 1:])
    return sums


class _Cox:
    """A penalised fit. Its coefficients are the common slopes, then each period's changes to lines."""

    def __init__(self, scales: Floats, periods: int) -> None:
        count, lines = len(scales), np.flatnonzero(scales >= LINE_SCALE)[: MAX_CHANGING if periods > 1 else 0]
        self._to_slopes = np.zeros((periods, count, count + periods * len(lines)))
        self._to_slopes[:, :, :count] = np.eye(count)
        for period in range(periods):
            self._to_slopes[period, lines, count + period * len(lines) + np.arange(len(lines))] = 1
        # A free line would run off to infinity where it parts the events from the rest.
        self._scales = np.append(scales.clip(max=WIDEST_SCALE), np.full(periods * len(lines), SLOPE_CHANGE))
        self._coefficients: Floats = np.zeros(len(self._scales))

    @property
    def slopes(self) -> Floats:
        """Each feature's log hazard ratio in each period."""
        return self._to_slopes @ self._coefficients

    def fit(self, features: Floats, risk: _RiskSets) -> Floats:
        """By Newton's method. Returns the coefficients' information."""
        for _ in range(MAX_STEPS):
            before, log_ratios = self._coefficients, self.slopes @ features
            parts = zip(self._to_slopes, risk.information(features, log_ratios), strict=True)
            information = np.sum([to_slopes.T @ part @ to_slopes for to_slopes, part in parts], axis=0)
            self.step(information, ((risk.events - risk.hazards(log_ratios)) * risk.weights) @ features.T)
            change, moved = self._coefficients - before, (self.slopes @ features - log_ratios).std()
            self._coefficients = before + change * min(LONGEST_STEP / max(moved, 1e-12), 1.0)
            if change @ information @ change < CONVERGED:
                break
        return np.asarray(information)

    def step(self, information: Floats, scores: Floats) -> None:
        """`scores` has a row for each period."""
        moments = information @ self._coefficients + np.einsum("pfc,pf->c", self._to_slopes, scores)
        self._coefficients = Ridge(information, self._scales, math.inf).solve(moments, PENALTY)
