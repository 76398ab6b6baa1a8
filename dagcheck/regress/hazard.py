"""A censored time as a number that can be tested: its martingale residual under a Cox model.

The residual is the hazard that a row has built up, less its event. If the hazard depends on the conditioning
set alone, its mean is zero whatever the other variables are, even if they decide when follow-up ends.
"""

from collections.abc import Sequence

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.regress import basis
from dagcheck.regress.basis import Basis, Term
from dagcheck.regress.encoding import design_matrix, encode
from dagcheck.regress.ridge import Ridge
from dagcheck.regress.row_blocks import RowBlocks

# Hazards need not be proportional: each line may have another slope in each period of follow-up.
MAX_PERIODS, EVENTS_PER_PERIOD, SLOPE_CHANGE = 4, 40, 1.5
MAX_CHANGING, LINE_SCALE, WIDEST_SCALE = 40, 5.0, 30.0
# With a term's own scale, this allows a log hazard ratio of about 0.3 for each of its features.
PENALTY = 10.0
# The fit uses at most this many rows, and the baseline hazard all of them.
FITTED_ROWS = 20_000
MAX_STEPS, CONVERGED, LONGEST_STEP = 30, 1e-3, 2.0
LARGEST_LOG_RATIO = 15.0


def comparable(data: Dataset, name: str, given: Sequence[str], *, smooth: bool) -> Variable:
    """A variable as it is, or a censored time as a residual that is large where the event came late.

    Unless `smooth`, the hazard is log-linear and proportional.
    """
    variable, key = data.variables[name], repr(("martingale", sorted(given), smooth))
    if variable.events is None:
        return variable
    if key not in variable.memo:
        rows = data.complete([name, *given])
        values = np.where(variable.observed, 0.0, np.nan)
        if variable.events[rows].any():
            values[rows] = _martingale_residuals(data.take(rows, [name, *given]), name, given, smooth)
        variable.memo[key] = Variable(name, "survival", values)
    return variable.memo[key]


def _martingale_residuals(data: Dataset, name: str, given: Sequence[str], smooth: bool) -> Floats:
    variable, n, weights = data.variables[name], data.n_rows, data.design.shares * data.n_rows
    assert variable.events is not None
    times, events = variable.values, variable.events
    periods = int(np.clip(events.sum() // EVENTS_PER_PERIOD, 1, MAX_PERIODS)) if smooth else 1
    starts = np.unique(np.quantile(times[events], np.arange(1, periods) / periods))
    if not given:
        return _RiskSets(times, events, weights, starts[:0]).hazards(np.zeros((1, n)))[0] - events
    terms = _terms(data, given, smooth)
    some = data.design.subsample(FITTED_ROWS, np.random.default_rng(0))
    model = _Cox(terms, some, _RiskSets(times[some], events[some], weights[some], starts))
    blocks = np.array_split(np.arange(n), -(-n // FITTED_ROWS))
    log_ratios = np.hstack([model.slopes @ basis.features_of(terms, rows, len(rows)) for rows in blocks])
    return np.asarray(_RiskSets(times, events, weights, starts).hazards(log_ratios).sum(axis=0) - events)


def _terms(data: Dataset, given: Sequence[str], smooth: bool) -> list[Term]:
    variables = [data.variables[name] for name in given]
    if not smooth:
        return [basis.linear(column) for column in design_matrix(variables, data.n_rows).T]
    layout = RowBlocks(SamplingDesign(data.n_rows), np.ones(data.n_rows, dtype=bool))
    return Basis([encode(variable) for variable in variables], layout).terms()[1:]


class _RiskSets:
    """Who was still followed at each time. Arrays have a row for each period, from each of `starts` on."""

    def __init__(self, times: Floats, events: Mask, weights: Floats, starts: Floats) -> None:
        distinct, self._rank = np.unique(times, return_inverse=True)
        self.weights, self._deaths = weights, np.bincount(self._rank, weights * events)
        self._in_period = np.searchsorted(starts, distinct) == np.arange(len(starts) + 1)[:, None]
        self.events = self._in_period[:, self._rank] * events

    def hazards(self, log_ratios: Floats) -> Floats:
        """What each row built up in each period, with Breslow's baseline."""
        ratios = np.exp((log_ratios - np.median(log_ratios)).clip(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO))
        leaving = np.array([np.bincount(self._rank, self.weights * each) for each in ratios])
        at_risk = leaving[:, ::-1].cumsum(axis=1)[:, ::-1]
        return np.asarray(ratios * (self._in_period * self._deaths / at_risk).cumsum(axis=1)[:, self._rank])


class _Cox:
    """A penalised fit. `slopes` has each feature's log hazard ratio in each period."""

    def __init__(self, terms: Sequence[Term], rows: Ints, risk: _RiskSets) -> None:
        features, scales = basis.features_of(terms, rows, len(rows)), basis.scales_of(terms)
        periods, lines = len(risk.events), np.flatnonzero(scales >= LINE_SCALE)
        lines = lines[: MAX_CHANGING if periods > 1 else 0]
        # From the coefficients, which are the common ones and then each period's changes, to its slopes.
        maps = np.zeros((periods, len(scales), len(scales) + periods * len(lines)))
        maps[:, :, : len(scales)] = np.eye(len(scales))
        for period in range(periods):
            maps[period, lines, len(scales) + period * len(lines) + np.arange(len(lines))] = 1
        # A free line would run off to infinity where it parts the events from the rest.
        scales = np.append(scales.clip(max=WIDEST_SCALE), np.full(periods * len(lines), SLOPE_CHANGE))
        coefficients = np.zeros(len(scales))
        for _ in range(MAX_STEPS):
            hazards = risk.hazards(maps @ coefficients @ features) * risk.weights
            gram, score = np.zeros((len(scales), len(scales))), np.zeros(len(scales))
            for to_slopes, hazard, events in zip(maps, hazards, risk.events, strict=True):
                # Centring stands in for the baseline, which moves with the slopes.
                at = np.flatnonzero(hazard)
                centred = features[:, at] - (features @ hazard / max(hazard.sum(), 1e-12))[:, None]
                gram += to_slopes.T @ ((centred * hazard[at]) @ centred.T) @ to_slopes
                score += to_slopes.T @ (features @ (events * risk.weights - hazard))
            step = Ridge(gram, scales, len(rows)).solve(gram @ coefficients + score, PENALTY) - coefficients
            coefficients += step * min(LONGEST_STEP / max((maps @ step @ features).std(), 1e-12), 1.0)
            if step @ gram @ step < CONVERGED:
                break
        self.slopes = maps @ coefficients
