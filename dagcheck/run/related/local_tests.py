"""Running statements within groups of related rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from dagcheck.data.dataset import Dataset
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation
from dagcheck.data.timeline import Timeline
from dagcheck.engines.base import Engine, Plan
from dagcheck.graph.statement import Statement
from dagcheck.run.related.allowance import AllowingRunner, Results
from dagcheck.run.related.clues import Clues
from dagcheck.run.related.within import Strata, strata_of
from dagcheck.run.runner import Runner
from dagcheck.stats.effective_size import widened

# Shorter series cannot be halved, and their own levels cannot be told from their dynamics.
SHORTEST_SERIES = 7
# An estimate less its estimated bias has a standard error this much larger.
JACKKNIFE_ERROR = 1.15


class LocalTests:
    """With `clues`, the rows of one group are searched for further relations."""

    def __init__(self, data: Dataset, engine: Engine, plan: Plan, clues: Clues | None) -> None:
        self._data, self._engine, self._plan, self._clues = data, engine, plan, clues
        self._runners: dict[object, list[tuple[Strata, Runner]]] = {}

    def run(self, asked: Mapping[Statement, Sequence[Relation]], confirm_below: float) -> Results:
        """Each statement within the first of its relations. Those that cannot be tested so are left out."""
        groups = defaultdict(list)
        for key, relations in asked.items():
            groups[_identity(relations)].append(key)
        results: Results = {}
        for identity, keys in groups.items():
            if identity not in self._runners:
                relations = asked[keys[0]]
                self._runners[identity] = [
                    (each, self._runner(each, relations)) for each in strata_of(relations)
                ]
            for strata, runner in self._runners[identity]:
                keys = [key for key in keys if key not in results]
                for key, result in zip(keys, runner.run(map(strata.given, keys), confirm_below), strict=True):
                    if not result.skipped:
                        modifier = result.modifier if result.modifier in key.given else None
                        results[key] = replace(result, within=strata.about, modifier=modifier)
        return results

    def _runner(self, strata: Strata, relations: Sequence[Relation]) -> Runner:
        rows = strata.rows(self._data.design, self._plan.rng("within"))
        table = strata.table(self._data, relations, rows)
        return AllowingRunner(table, self._engine, self._plan, self._clues and self._clues.take(rows))

    def within_series(self, keys: Sequence[Statement], confirm_below: float) -> Results:
        """Statements about a panel's lags, apart from each series' own level.

        Taking out the series' means biases a lagged trend (Nickell 1981), and twice as much in series half
        as long. So the difference of the two estimates is the bias (Dhaene and Jochmans 2015).
        """
        design = self._data.design
        if not (keys and design.timeline and self._halves):
            return {}
        results = self.run(dict.fromkeys(keys, (design.relations[0], design.timeline)), confirm_below)
        for key, half in self.run(dict.fromkeys(results, (self._halves,)), 0.0).items():
            whole = results[key]
            if half.effect and whole.effect and half.shape == whole.shape == "trend":
                kept = float(np.clip(2 - half.effect / whole.effect, 0.01, 1))
                results[key] = widened(
                    whole, (kept / JACKKNIFE_ERROR) ** 2 * whole.n, 1.0, self._plan.tolerance
                )
        return results

    @cached_property
    def _halves(self) -> Relation | None:
        """Each series of a panel in two parts."""
        timeline = self._data.design.timeline
        if timeline is None or timeline.series is None or Timeline(timeline).mean_length < SHORTEST_SERIES:
            return None
        rows, series = self._data.complete(self._data.variables), timeline.series
        middles = np.bincount(series, timeline.values * rows) / np.bincount(series, rows).clip(1)
        return Relation(Dependence("cluster"), 2 * series + (timeline.values > middles[series]))


def _identity(relations: Sequence[Relation]) -> tuple[object, ...]:
    """Statements whose relations differ only in order, after the first, share their tables."""
    marks = [
        each if each.about.kind == "duplicates" else (each.about, each.series is None) for each in relations
    ]
    return (marks[0], frozenset(marks))
