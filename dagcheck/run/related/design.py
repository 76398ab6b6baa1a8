"""The design of a table's rows: the relations that were declared, and those that the table suggests."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation
from dagcheck.data.spare import SpareColumn
from dagcheck.graph.lags import split_lag
from dagcheck.graph.statement import Statement
from dagcheck.run.related.candidates import column_of_counts, few_subjects, panels, recodes, suggested
from dagcheck.run.related.design_effect import (
    CLEARLY_MORE,
    MAX_GROUPINGS,
    NOTABLE,
    WORTH_A_SECOND_TEST,
    DesignEffect,
    Sizes,
    fewest_needed,
    joint_effect,
)
from dagcheck.run.related.likeness import PLAINLY_ALIKE, Likeness
from dagcheck.run.related.repeats import repeated_rows
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.result import CIResult

SpareColumns = Callable[[], Sequence[SpareColumn]]

# A given category with fewer rows than this to a level makes its rows' residuals opposed.
ROWS_PER_MEAN = 40
# Fewer declared clusters than this leave so little power that statements are also tested within them.
FEW_CLUSTERS = 50
# Series that are this alike at their longest lags have levels of their own.
LASTING = 0.1


class RowDesign:
    """Without `spare`, only declared relations count. No column is read until a statement is in doubt."""

    def __init__(self, data: Dataset, spare: SpareColumns | None) -> None:
        self._data, self._searches, design = data, spare is not None, data.design
        self._spare: SpareColumns = spare or tuple
        self._declared = list(design.relations)
        if (timeline := design.timeline) and timeline.series is not None:
            self._declared.append(replace(timeline, series=None))  # All series share something at each time.
        units = Dependence("cluster", declared=True)
        self._units = [] if design.clusters is None else [Relation(units, design.clusters)]
        self._unmodeled = [each for each in self._declared if each.values is not design.clusters]
        few = design.clusters is not None and design.effective_units < FEW_CLUSTERS and not timeline
        self.few_clusters = design.relations if few else ()
        self._likeness: dict[Relation, Likeness] = {}

    def effect(self, statement: Statement, pair: ResidualPair) -> DesignEffect:
        """Measure the design effect of a statement from the residuals behind its result."""
        known = {
            each: self._along(each).design_effect(statement, pair) for each in self._declared + self._units
        }
        fitted, seen = self._fitted_means(statement, pair), self._seen(statement, pair)
        modeled = joint_effect(fitted | {each: known[each] for each in self._units}, pair)
        # The fits can take so much of a drift along that the residuals no longer show it.
        drifts = [] if self.is_lagged(statement) else self._declared + self._candidates
        drifts = [each for each in drifts if self._along(each).drifts_in_all(statement)]
        for relation in drifts:
            sizes = known if relation in known else seen
            sizes[relation] = max(sizes.get(relation, 1.0), WORTH_A_SECOND_TEST)
        declared = max(joint_effect(fitted | known, pair), modeled)
        needed, total = fewest_needed(fitted | known, declared, seen, pair)
        sizes = {each: known[each] for each in self._declared} | seen
        ranked = sorted(sizes, key=lambda each: -sizes[each] * CLEARLY_MORE**each.is_grouping)
        about = dict.fromkeys(each.about for each in ranked if each in needed and sizes[each] > NOTABLE)
        strong = [each for each in ranked[:1] if not each.is_grouping and sizes[each] >= WORTH_A_SECOND_TEST]
        drifts += [each for each in strong if self._along(each).of(statement.given) >= PLAINLY_ALIKE]
        return DesignEffect(total, declared, modeled, tuple(ranked), tuple(about), bool(drifts))

    def may_matter(self, statement: Statement) -> bool:
        """Whether both sides are alike along a declared relation that the engines do not model."""
        if not self._unmodeled or self.is_lagged(statement):
            return False
        return any(
            each.of(statement.x) and each.of(statement.y) for each in map(self._along, self._unmodeled)
        )

    def matters_in(self, results: Iterable[CIResult], least: float = 1.0) -> bool:
        """Whether a design was declared that engines do not model, or a result had this design effect."""
        sizes = (each.n / (each.effective_n or 1) for each in results if each.dependence)
        return bool(self._unmodeled or self.few_clusters) or any(size >= least for size in sizes)

    def is_lagged(self, statement: Statement) -> bool:
        return bool(self._data.design.timeline) and any(split_lag(name)[1] for name in statement.names)

    def has_own_levels(self, statement: Statement) -> bool:
        """Whether a statement is about the lags of a panel whose series stay apart for good."""
        timeline = self._data.design.timeline
        if not (self.is_lagged(statement) and timeline and timeline.series is not None):
            return False
        return any(self._along(timeline).lasting(split_lag(name)[0]) >= LASTING for name in statement.names)

    @cached_property
    def undeclared_counts(self) -> str | None:
        """The column that makes this a contingency table, whose bare rows would pass every test."""
        return column_of_counts(self._data, self._spare) if self._data.design.simple else None

    def spare_on(self, rows: Ints) -> SpareColumns | None:
        return (lambda: [column.take(rows) for column in self._spare()]) if self._searches else None

    def _along(self, relation: Relation) -> Likeness:
        if relation not in self._likeness:
            self._likeness[relation] = Likeness(relation, self._data, self._spare)
        return self._likeness[relation]

    @cached_property
    def _candidates(self) -> list[Relation]:
        if not self._searches:
            return []
        spare, nodes = self._spare(), [each for each in self._data.variables.values() if each.plain]
        found = [*suggested([each for each in spare if not recodes(each, nodes)]), *few_subjects(spare)]
        found += repeated_rows(list(self._data.variables.values()), self._data.complete(()))
        if self._data.design.timeline:
            return [each for each in found if each.is_grouping]
        groupings = [each for each in self._declared + found if each.about.kind == "cluster"]
        return [
            *found,
            *panels(spare, groupings),
            Relation(Dependence("order"), np.arange(self._data.n_rows)),
        ]

    def _seen(self, statement: Statement, pair: ResidualPair) -> Sizes:
        """Return the candidates along which both sides are alike. Copies may show in these alone."""
        if not self._searches:
            return {}
        likely = {each: self._along(each) for each in self._candidates}
        likely = {each: along for each, along in likely.items() if along.of(statement.x + statement.y)}
        for copies in repeated_rows([self._data.variables[name] for name in statement.names], pair.rows):
            likely[copies] = Likeness(copies, self._data, tuple)
        sizes = {each: along.design_effect(statement, pair) for each, along in likely.items()}
        return {each: size for each, size in sizes.items() if size > NOTABLE}

    def _fitted_means(self, statement: Statement, pair: ResidualPair) -> Sizes:
        """Rows that share a fitted mean have opposed residuals, which an engine already allows for."""
        given = (self._data.variables[name] for name in statement.given)
        crowded = [
            each for each in given if each.categorical and ROWS_PER_MEAN * len(each.levels) > len(pair.x)
        ]
        groupings = (each.cached(_as_grouping) for each in crowded[:MAX_GROUPINGS])
        return {each: self._along(each).correlogram(pair).inflation for each in groupings}


def _as_grouping(variable: Variable) -> Relation:
    return Relation(Dependence("cluster"), np.nan_to_num(variable.values).astype(int))
