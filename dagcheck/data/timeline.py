"""Times as whole steps, and the values that a series had some steps earlier."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.relations import Relation
from dagcheck.errors import DataError
from dagcheck.graph.lags import split_lag

# Months and years differ in length, so intervals within this share of a step count as one step.
SLACK = 0.25
# A step is the shortest interval that at least this share of the intervals have.
COMMON = 0.1


def usual_step(intervals: Floats) -> float:
    if not len(intervals := intervals[intervals > 0]):
        return 1.0
    shortest = np.quantile(intervals, COMMON, method="lower")
    return float(np.median(intervals[np.abs(intervals / shortest - 1) <= SLACK]))


def whole_steps(times: Floats) -> Ints:
    """Steps since the first time. Different times are at least one step apart."""
    distinct, codes = np.unique(times, return_inverse=True)
    intervals = np.diff(distinct)
    steps = np.rint(intervals / usual_step(intervals)).clip(1, len(times)).astype(int)
    return np.asarray(np.append(0, steps.cumsum())[codes])


class Timeline:
    """The rows of a declared series or panel, in order. Rows that have no time take no part."""

    def __init__(self, relation: Relation) -> None:
        assert relation.measure is not None
        self._n, dated = len(relation.measure), np.flatnonzero(~np.isnan(relation.measure))
        series = np.zeros(self._n, dtype=int) if relation.series is None else relation.series
        self.order = dated[np.lexsort((relation.measure[dated], series[dated]))]
        self.continues = np.diff(series[self.order]) == 0
        self.intervals = np.diff(relation.measure[self.order])
        self.step = usual_step(self.intervals[self.continues])
        self.mean_length = len(dated) / (1 + int(np.count_nonzero(~self.continues)))

    def earlier(self, lag: int) -> Ints:
        """For each row, the one of its series that is `lag` steps before it, or -1."""
        steps = self.intervals / self.step
        # No lag reaches across the start of a series, or across an interval that is no whole step.
        whole = self.continues & (np.abs(steps - np.rint(steps)) <= SLACK) & (steps > SLACK)
        position = np.append(0, np.where(whole, np.rint(steps).clip(max=lag + 1), lag + 1).cumsum())
        found = np.searchsorted(position, position - lag)
        rows = np.full(self._n, -1)
        rows[self.order] = np.where(position[found] == position - lag, self.order[found], -1)
        return rows

    def is_constant(self, variable: Variable) -> bool:
        """Whether no series ever changes its value, as with a person's sex."""
        if not variable.plain:
            return variable.kind == "survival"
        seen = variable.observed[self.order]
        series = np.append(0, (~self.continues).cumsum())[seen]
        return not np.diff(variable.values[self.order][seen])[np.diff(series) == 0].any()


def with_lags(data: Dataset, names: Iterable[str]) -> Dataset:
    """The table with a variable for each name such as x[t-1]."""
    relation = data.design.timeline
    if relation is None or not (wanted := [name for name in names if name not in data.variables]):
        return data
    if ahead := [name for name in wanted if split_lag(name)[1] < 0]:
        raise DataError(f"{ahead[0]} lies ahead. Write the statement with t as its latest step.")
    variables = dict(data.variables)
    for name in wanted:
        base = split_lag(name)[0]
        if data.variables[base].kind == "survival":
            raise DataError(f"{base} is a censored time, so it has no earlier values.")
        variables[name] = data.variables[base].cached(_lagged, name, relation)
    return replace(data, variables=variables)


def _lagged(variable: Variable, name: str, relation: Relation) -> Variable:
    sources = Timeline(relation).earlier(split_lag(name)[1])
    values = variable.values[sources]
    values[sources < 0] = np.nan
    return replace(variable, name=name, values=values)
