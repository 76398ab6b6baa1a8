"""A runner that allows for related rows before it accuses.

An allowance only raises a p-value, so it is made only for those that are small enough to matter.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation
from dagcheck.data.timeline import Timeline
from dagcheck.engines.base import Engine, Plan
from dagcheck.engines.gcm.engine import GCM
from dagcheck.engines.gcm.tuning import DECISIVE
from dagcheck.errors import Untestable
from dagcheck.graph.lags import split_lag
from dagcheck.graph.statement import Statement
from dagcheck.run.related.clues import Clues
from dagcheck.run.related.likeness import NOTABLE, Likeness, Relatedness
from dagcheck.run.related.within import Strata, apart, strata_of
from dagcheck.run.runner import Runner
from dagcheck.run.threads import single_threaded
from dagcheck.stats.effective_size import ResidualPair, widened
from dagcheck.stats.result import CIResult, no_smaller, strongest

Results = dict[Statement, CIResult]

# With this much more variance, a test within the groups is worth half the level.
WORTH_A_LOCAL_TEST = 1.5
# Declared clusters that are fewer than this always get one.
FEW_CLUSTERS = 50
# An engine that cannot allow for this much more variance does not accuse.
TOO_MUCH = 1.25
# Shorter series cannot be halved, and their own levels cannot be told from their dynamics.
SHORTEST_SERIES = 7
# An estimate less its estimated bias has a standard error this much larger.
JACKKNIFE_ERROR = 1.15


class AllowingRunner(Runner):
    """Corrects each result that would accuse for its effective number of rows."""

    def __init__(
        self, data: Dataset, engine: Engine, plan: Plan, relatedness: Relatedness, **options: Any
    ) -> None:
        super().__init__(data, engine, plan, **options)
        self._relatedness, self._able = relatedness, "dependence" in engine.supports
        self._likeness: dict[Statement, Likeness | None] = {}
        self.rows_related = len(data.design.relations) > (data.design.clusters is not None)

    def run(self, statements: Iterable[Statement], confirm_below: float = 0.0) -> list[CIResult]:
        keys = [statement.canonical() for statement in statements]
        screened = dict(zip(keys, super().run(keys), strict=True))
        results = screened | self._allowed(screened, confirm_below) if confirm_below else screened
        results = self._joined(screened, results, confirm_below)
        return [results[key] for key in keys]

    def _joined(self, screened: Results, allowed: Results, confirm_below: float) -> Results:
        return allowed

    def _allowed(self, screened: Results, confirm_below: float) -> Results:
        doubtful = {key: result for key, result in screened.items() if result.pvalue <= confirm_below}
        self._measure({key: result for key, result in doubtful.items() if key not in self._likeness})
        results = {key: self._widened(result, self._likeness[key]) for key, result in doubtful.items()}
        left = {key: result for key, result in results.items() if result.pvalue <= confirm_below}
        for key, confirmed in self._confirmed(left, confirm_below).items():
            if results[key] is screened[key] or confirmed.skipped:
                results[key] = confirmed
            else:
                results[key] = replace(no_smaller(results[key], confirmed), provisional=confirmed.provisional)
        return results

    def _confirmed(self, results: Results, confirm_below: float) -> Results:
        return dict(zip(results, super().run(results, confirm_below), strict=True))

    def _widened(self, result: CIResult, likeness: Likeness | None) -> CIResult:
        if likeness is None or likeness.excess < (NOTABLE if self._able else TOO_MUCH):
            return result
        self.rows_related = True
        if self._able:
            result = widened(result, result.n / likeness.total, likeness.covered, self.plan.tolerance)
        else:
            why = f"the rows are not independent, and the {self.engine.name} engine cannot allow for that"
            result = CIResult.skip(Untestable(f"{why}. Use gcm or linear"), result.n)
        return replace(result, dependence=likeness.needed)

    def _measure(self, doubtful: Results) -> None:
        self._likeness |= dict.fromkeys(doubtful)
        for key, pair in self._residual_pairs(doubtful):
            self._likeness[key] = self._relatedness.of(key, pair)

    def _residual_pairs(self, doubtful: Results) -> Iterator[tuple[Statement, ResidualPair]]:
        runner: Runner = self
        if doubtful and not self._able:
            runner = self._stand_in
            doubtful = dict(zip(doubtful, runner.run(doubtful), strict=True))
        batches: dict[tuple[str, ...], dict[Statement, list[Statement]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for key, result in doubtful.items():
            if not result.skipped:
                batches[key.given][runner.tested_as(key)].append(key)
        for batch in batches.values():
            screened = {tested: doubtful[keys[0]] for tested, keys in batch.items()}
            with single_threaded():
                for tested, pair in runner.engine.residual_pairs(runner.data, screened, self.plan):
                    yield from ((key, pair) for key in batch[tested])

    @cached_property
    def _stand_in(self) -> Runner:
        """The default engine, whose residuals show how rows are related where another engine's cannot."""
        variables = {name: _as_number(variable) for name, variable in self.data.variables.items()}
        return Runner(replace(self.data, variables=variables), GCM(), self.plan)


class RelatedRowsRunner(AllowingRunner):
    """Also tests within the related rows, where the allowance alone would leave little power."""

    def __init__(
        self, data: Dataset, engine: Engine, plan: Plan, clues: Clues | None, **options: Any
    ) -> None:
        super().__init__(data, engine, plan, Relatedness(data, clues), **options)
        self._local: dict[tuple[object, ...], list[tuple[Strata, Runner]]] = {}
        self._apart: dict[Relation, tuple[AllowingRunner, tuple[str, ...]]] = {}
        design = data.design
        few = design.clusters is not None and design.effective_units < FEW_CLUSTERS and not design.timeline
        self._few_clusters = design.relations if few and self._able else ()

    def _confirmed(self, results: Results, confirm_below: float) -> Results:
        related: dict[Relation, list[Statement]] = defaultdict(list)
        for key, result in results.items():
            if result.effective_n and (likeness := self._likeness[key]):
                related[likeness.relations[0]].append(key)
        confirmed: Results = {}
        for relation, keys in related.items():
            if relation not in self._apart:
                table, given = apart(self.data, relation)
                runner = AllowingRunner(table, self.engine, self.plan, Relatedness(table, None))
                self._apart[relation] = runner, given
            runner, given = self._apart[relation]
            asked = [replace(key, given=key.given + given) for key in keys]
            confirmed |= {
                key: r for key, r in zip(keys, runner.run(asked, confirm_below), strict=True) if not r.skipped
            }
        rest = {key: result for key, result in results.items() if key not in confirmed}
        return confirmed | super()._confirmed(rest, confirm_below)

    def _joined(self, screened: Results, allowed: Results, confirm_below: float) -> Results:
        groups: dict[tuple[object, ...], tuple[Sequence[Relation], list[Statement]]] = {}
        for key, result in allowed.items():
            if relations := self._local_relations(key, result):
                groups.setdefault(_identity(relations), (relations, []))[1].append(key)
        results = dict(allowed)
        for relations, keys in groups.values():
            for key, local in self._within(relations, keys, confirm_below).items():
                results[key] = _either(allowed[key], replace(local, n=screened[key].n))
                # Rows that were not declared to be related get no accusation that the plain test lacks.
                if not self._few_clusters:
                    results[key] = no_smaller(results[key], screened[key])
        if confirm_below and self._able and (timeline := self.data.design.timeline):
            results |= self._beyond_series_effects(timeline, results, confirm_below)
        return results

    def _local_relations(self, key: Statement, result: CIResult) -> Sequence[Relation]:
        """The relations within the first of which a statement is to be tested again, if it is."""
        if max(result.pvalue, result.pvalue_beyond or 0) <= DECISIVE and not result.provisional:
            return ()
        likeness = self._likeness.get(key) if result.effective_n else None
        if self._few_clusters:
            others = [each for each in likeness.relations if not each.about.declared] if likeness else []
            return () if result.determined else (*self._few_clusters, *others)
        if likeness is None or likeness.excess < WORTH_A_LOCAL_TEST or self._is_lagged(key):
            return ()
        return likeness.relations

    def _is_lagged(self, key: Statement) -> bool:
        return bool(self.data.design.timeline) and any(split_lag(name)[1] for name in key.names)

    def _within(self, relations: Sequence[Relation], keys: list[Statement], confirm_below: float) -> Results:
        """The results of those statements that can be tested within the first relation."""
        if (identity := _identity(relations)) not in self._local:
            self._local[identity] = [
                (each, self._runner_within(each, relations)) for each in strata_of(relations)
            ]
        results: Results = {}
        for strata, runner in self._local[identity]:
            keys = [key for key in keys if key not in results]
            for key, result in zip(keys, runner.run(map(strata.given, keys), confirm_below), strict=True):
                if not result.skipped:
                    modifier = result.modifier if result.modifier in key.given else None
                    results[key] = replace(result, within=strata.about, modifier=modifier)
        return results

    def _runner_within(self, strata: Strata, relations: Sequence[Relation]) -> Runner:
        table, covered = strata.table(self.data, relations, self.plan.rng("within"))
        return AllowingRunner(table, self.engine, self.plan, Relatedness(table, None, covered))

    def _beyond_series_effects(self, timeline: Relation, results: Results, confirm_below: float) -> Results:
        """In a panel, a series' own level ties its past to its present. A lag must show within series too.

        Taking out the series' means biases a lagged trend (Nickell 1981), and twice as much in series half
        as long. So the difference of the two estimates is the bias (Dhaene and Jochmans 2015).
        """
        series = self.data.design.relations[0]
        keys = [
            key for key, result in results.items() if result.pvalue <= confirm_below and self._is_lagged(key)
        ]
        # A regression on the past hides much of a level, so one test that shows levels speaks for all.
        levels = any(likeness and series in likeness.evident for likeness in self._likeness.values())
        if not (keys and levels) or self._halves is None:
            return {}
        whole = self._within([series, timeline], keys, confirm_below)
        halves, beyond = self._within([self._halves], list(whole), 0.0), {}
        for key, local in whole.items():
            half = halves.get(key)
            if half and half.effect and local.effect and half.shape == local.shape == "trend":
                kept = float(np.clip(2 - half.effect / local.effect, 0.01, 1))
                local = widened(local, (kept / JACKKNIFE_ERROR) ** 2 * local.n, 1.0, self.plan.tolerance)
            beyond[key] = no_smaller(results[key], local)
        return beyond

    @cached_property
    def _halves(self) -> Relation | None:
        """Each series of a panel in two parts."""
        timeline = self.data.design.timeline
        if timeline is None or timeline.series is None or Timeline(timeline).mean_length < SHORTEST_SERIES:
            return None
        rows, series = self.data.complete(self.data.variables), timeline.series
        middles = np.bincount(series, timeline.values * rows) / np.bincount(series, rows).clip(1)
        return Relation(Dependence("cluster"), 2 * series + (timeline.values > middles[series]))


def _identity(relations: Sequence[Relation]) -> tuple[object, ...]:
    """Statements whose relations differ only in order, after the first, share their tables."""
    marks = [
        each if each.about.kind == "duplicates" else (each.about, each.series is None) for each in relations
    ]
    return (marks[0], frozenset(marks))


def _either(overall: CIResult, local: CIResult) -> CIResult:
    _, best = strongest([overall, local])
    of_trends = [each for each in (overall, local) if each.effective_n or each.df == 1]
    errors = [
        each.standard_error
        for each in of_trends
        if each.standard_error and (overall.effective_n or best.df == 1)
    ]
    return replace(
        best,
        standard_error=min(errors, default=best.standard_error),
        dependence=overall.dependence,
        effective_n=overall.effective_n,
    )


def _as_number(variable: Variable) -> Variable:
    if variable.kind != "curve":
        return variable
    means = np.nansum(variable.values, axis=1) / (~np.isnan(variable.values)).sum(axis=1).clip(1)
    return Variable(variable.name, "continuous", np.where(variable.observed, means, np.nan))
