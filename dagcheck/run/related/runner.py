"""The runner of every check. On related rows it adds two things to the allowance.

Before it accuses, it tests a statement given time or place. Where the allowance leaves little power, it also
tests the statement within the related rows.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from dagcheck.data.dataset import Dataset
from dagcheck.data.relations import Relation, group_count
from dagcheck.engines.base import Engine, Plan
from dagcheck.engines.gcm.tuning import DECISIVE
from dagcheck.graph.lags import split_lag
from dagcheck.graph.statement import Statement
from dagcheck.run.related.allowance import AllowingRunner, Results
from dagcheck.run.related.clues import Clues
from dagcheck.run.related.local_tests import LocalTests
from dagcheck.run.related.within import clustered, thinned, with_position
from dagcheck.run.runner import Runner
from dagcheck.run.task import Task
from dagcheck.stats.result import CIResult, no_smaller, strongest

# With this much more variance, a test within the groups is worth half the level.
WORTH_A_LOCAL_TEST = 1.5
# Declared clusters that are fewer than this always get one.
FEW_CLUSTERS = 50
# A confirmation that raises a p-value this many times has overturned it.
OVERTURNED = 100
# Groups whose rows are worth less than this are little more than copies of one row.
COPIES = 1.5


class RelatedRowsRunner(AllowingRunner):
    def __init__(
        self, data: Dataset, engine: Engine, plan: Plan, clues: Clues | None, **options: Any
    ) -> None:
        super().__init__(data, engine, plan, clues, **options)
        design = data.design
        few = design.clusters is not None and design.effective_units < FEW_CLUSTERS and not design.timeline
        self._few_clusters = design.relations if few and self._able else ()
        self._local = LocalTests(data, engine, plan, clues if few else None)
        self._variants: dict[tuple[object, Relation], Runner | None] = {}
        self.most_excess = math.inf if self._few_clusters else self.most_excess

    def run(self, statements: Iterable[Statement], confirm_below: float = 0.0) -> list[CIResult]:
        keys = [statement.canonical() for statement in statements]
        results = dict(zip(keys, super().run(keys, confirm_below), strict=True))
        if not self.rows_related:
            return [results[key] for key in keys]
        asked = {
            key: found for key, result in results.items() if (found := self._local_relations(key, result))
        }
        screened = dict(zip(asked, super().run(asked), strict=True))
        for key, local in self._local.run(asked, confirm_below).items():
            results[key] = _either(results[key], replace(local, n=screened[key].n))
            # A look within groups that nobody declared brings no accusation that the plain test lacks.
            if not self._few_clusters:
                results[key] = no_smaller(results[key], screened[key])
        if confirm_below and self._series_have_levels:
            lagged = [key for key, r in results.items() if r.pvalue <= confirm_below and self._is_lagged(key)]
            for key, local in self._local.within_series(lagged, confirm_below).items():
                results[key] = no_smaller(results[key], local)
        return [results[key] for key in keys]

    def _local_relations(self, key: Statement, result: CIResult) -> Sequence[Relation]:
        """The relations within the first of which a statement is to be tested again, if it is."""
        if result.determined or (
            max(result.pvalue, result.pvalue_beyond or 0) <= DECISIVE and not result.provisional
        ):
            return ()
        if self._few_clusters:
            return self._few_clusters
        likeness = self._likeness.get(key) if result.effective_n else None
        if likeness is None or likeness.excess < WORTH_A_LOCAL_TEST or self._is_lagged(key):
            return ()
        return likeness.relations

    def _is_lagged(self, key: Statement) -> bool:
        return bool(self.data.design.timeline) and any(split_lag(name)[1] for name in key.names)

    @property
    def _series_have_levels(self) -> bool:
        """In a panel, a series' own level ties its past to its present.

        A regression on the past hides much of a level, so one test that shows levels speaks for all.
        """
        design = self.data.design
        if not (self._able and design.timeline and design.timeline.series is not None):
            return False
        return any(
            likeness and design.relations[0] in likeness.evident for likeness in self._likeness.values()
        )

    def _confirmed(self, results: Results, confirm_below: float) -> Results:
        positioned = self._given_position(results)
        left = {key: r for key, r in results.items() if positioned.get(key, r).pvalue <= confirm_below}
        confirmed = super()._confirmed(left, confirm_below)
        # A confirmation may take related rows for fitting error, so it is repeated with them set apart.
        lost = {
            key: r
            for key, r in left.items()
            if confirmed[key].skipped or confirmed[key].pvalue > max(OVERTURNED * r.pvalue, DECISIVE)
        }
        for relation, keys in self._by_relation(lost, WORTH_A_LOCAL_TEST).items():
            worth = max(left[key].effective_n or 0 for key in keys)
            copies = relation.is_grouping and worth <= COPIES * group_count(relation.values)
            if runner := self._runner_on(thinned if copies else clustered, relation):
                again = zip(keys, runner.run(keys, confirm_below), strict=True)
                confirmed |= {key: result for key, result in again if not result.skipped}
        return positioned | {key: no_smaller(r, positioned.get(key, r)) for key, r in confirmed.items()}

    def _given_position(self, results: Results) -> Results:
        """Where the conditioning set drifts too, both fits follow its drift, and err alike in every row."""
        found: Results = {}
        for relation, related in self._by_relation(results).items():
            keys = [key for key in related if key.given and not self._is_lagged(key)]
            if not keys or relation.is_grouping:
                continue
            table, position = with_position(self.data, relation)
            # The engine is asked directly: a review would call a growing series fixed by its time.
            for given in {key.given for key in keys}:
                batch = [key for key in keys if key.given == given]
                asked = tuple(
                    replace(self.tested_as(key), given=position + given).canonical() for key in batch
                )
                found.update(zip(batch, Task(self.engine, self.plan, asked).run(table), strict=True))
        found = {key: result for key, result in found.items() if not result.skipped}
        return {key: self._widened(result, self._likeness[key]) for key, result in found.items()}

    def _by_relation(self, results: Results, least_excess: float = 1.0) -> dict[Relation, list[Statement]]:
        """The statements that needed an allowance, by the relation that counted most."""
        related = defaultdict(list)
        for key, result in results.items():
            if result.effective_n and (likeness := self._likeness[key]) and likeness.excess >= least_excess:
                related[likeness.relations[0]].append(key)
        return related

    def _runner_on(
        self, make: Callable[[Dataset, Relation], Dataset | None], relation: Relation
    ) -> Runner | None:
        if (make, relation) not in self._variants:
            table = make(self.data, relation)
            self._variants[make, relation] = None if table is None else Runner(table, self.engine, self.plan)
        return self._variants[make, relation]


def _either(overall: CIResult, local: CIResult) -> CIResult:
    """The stronger of the two tests, with the power of the more powerful."""
    _, best = strongest([overall, local])
    effective_n = overall.effective_n or local.effective_n
    of_trends = [each for each in (overall, local) if each.effective_n or each.df == 1]
    errors = [
        each.standard_error for each in of_trends if each.standard_error and (effective_n or best.df == 1)
    ]
    return replace(
        best,
        standard_error=min(errors, default=best.standard_error),
        dependence=overall.dependence or local.dependence,
        effective_n=effective_n,
    )
