"""How alike a table's rows are along a relation, measured so that a real dependence cannot inflate it.

Rows that are sorted by y are alike in y, and so in whatever depends on y. That looks like autocorrelation
just when a statement is false. But a regression of x on y is valid if its errors are independent, whatever y
does. So a relation counts only as far as each side stays alike along it once everything that the relation
fixes has been taken out: the other side, and the columns by which the table is sorted or stacked.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.relations import Relation
from dagcheck.data.spare import SpareColumn
from dagcheck.graph.statement import Statement
from dagcheck.run.related.sort_keys import Explanatory, crossed, explanatory, remainder, sort_keys
from dagcheck.stats.effective_size import Autocorrelation, Correlogram, ResidualPair, cluster_inflation
from dagcheck.stats.pair_classes import Distances, Lags, PairClasses, SharedGroups
from dagcheck.stats.transforms import codes_by_frequency, mid_ranks

# An autocorrelation of this size is plain. One of that size nearly fixes a variable, as sorting by it does.
PLAINLY_ALIKE, NEARLY_FIXED = 0.35, 0.97


class Likeness:
    """For one relation in one table. `spare` reads the table's other columns."""

    def __init__(self, relation: Relation, data: Dataset, spare: Callable[[], Sequence[SpareColumn]]) -> None:
        self._relation, self._variables, self._spare = relation, data.variables, spare
        self._classes = _pair_classes(relation)
        self._columns: dict[str, tuple[float, float]] = {}

    def of(self, names: Sequence[str]) -> float:
        """Return the largest autocorrelation that any of these variables has as it stands."""
        return max((self._column(name)[0] for name in names), default=0.0)

    def lasting(self, name: str) -> float:
        """Return a variable's autocorrelation at the longest lags."""
        return self._column(name)[1]

    def correlogram(self, pair: ResidualPair) -> Correlogram:
        return Correlogram(self._classes, pair)

    def design_effect(self, statement: Statement, pair: ResidualPair) -> float:
        """Return the relation's own design effect. One that was not declared must first be evident."""
        relation, correlogram = self._relation, self.correlogram(pair)
        is_known = relation.about.declared
        if not (is_known or correlogram.is_evident):
            return 1.0
        whole = max(
            correlogram.inflation, cluster_inflation(relation.values, pair) if relation.is_grouping else 1
        )
        # A treatment that is dealt out in turn has a season's pattern, and so has whatever it affects.
        may_be_dealt = relation.is_series and self._has_few_levels(statement.x + statement.y)
        if relation.about.kind == "duplicates" or (is_known and not may_be_dealt):
            return whole
        share, left = self._remainders(statement, pair, correlogram)
        if share == 1:
            return whole
        remaining = self.correlogram(left)
        return float(max(whole**share, min(whole, remaining.inflation) if remaining.is_evident else 1.0))

    def drifts_in_all(self, statement: Statement) -> bool:
        """Whether both sides and a given variable are plainly alike, and sorting does not explain it."""
        sides = (statement.x, statement.y)
        if self._relation.is_grouping or any(
            self.of(part) < PLAINLY_ALIKE for part in (statement.given, *sides)
        ):
            return False
        both_grow = all(self.of(side) >= NEARLY_FIXED and not self._has_few_levels(side) for side in sides)
        return both_grow or not self._keys

    def _remainders(
        self, statement: Statement, pair: ResidualPair, before: Correlogram
    ) -> tuple[float, ResidualPair]:
        """Return the share of the likeness that stands once what is fixed is out, and what is left then."""
        names, residuals, keys = (statement.x, statement.y), (pair.x, pair.y), self._keys
        fixed = [any(key.name in side for key in keys) or self.of(side) >= NEARLY_FIXED for side in names]
        # Two categories that come in blocks are a table that was sorted, or expanded from its counts.
        if all(fixed) and self._relation.about.kind == "order" and all(map(self._has_few_levels, names)):
            return 0.0, ResidualPair(0 * pair.x, pair.y, pair.rows)
        share, left = 1.0, list(residuals)
        for own, other in ((0, 1), (1, 0)):
            if fixed[own] or not (keys or fixed[other]):
                continue
            columns = keys
            if fixed[other]:
                line = residuals[other] / np.linalg.norm(residuals[other])
                left[own] = left[own] - line * (line @ left[own])
                columns = [self._variables[name].cached(explanatory) for name in names[other]] + keys
                if self._has_few_levels(names[other]):  # The factors of an experiment interact.
                    columns = crossed(columns)
            left[own] = remainder(left[own], columns, pair.rows)
            # These columns take the slowest part of a real drift along, but neighbours stay alike.
            alike = Autocorrelation(self._classes, left[own], pair.rows).closest()
            enough = min(PLAINLY_ALIKE, before.sides[own].evident() / 2)
            share = min(share, alike / enough if enough else 0.0)
        return share, ResidualPair(left[0], left[1], pair.rows)

    @cached_property
    def _keys(self) -> list[Explanatory]:
        """The columns whose effects would pass for likeness along a relation that was not declared."""
        relation = self._relation
        if relation.about.declared:
            return []
        if relation.is_grouping:  # The effects of ages lie on a curve, and those of labels do not.
            keys = [] if relation.measure is None else [Explanatory.of("", relation.measure)]
            return [key for key in keys if key.degree]
        others = [column for column in self._spare() if column.name not in relation.about.columns]
        return sort_keys(relation.order, list(self._variables.values()), others)

    def _column(self, name: str) -> tuple[float, float]:
        if name not in self._columns:
            variable = self._variables[name]
            found = Autocorrelation(self._classes, variable.cached(_centred_column), variable.observed)
            self._columns[name] = found.evident(), found.most_distant()
        return self._columns[name]

    def _has_few_levels(self, names: Sequence[str]) -> bool:
        return any(self._variables[name].cached(explanatory).degree == 0 for name in names)


def _centred_column(variable: Variable) -> Floats:
    """Return a variable as one column with mean zero: its ranks, or the indicator of its commonest level."""
    column, seen = np.zeros(len(variable.values)), variable.observed
    values = np.nan_to_num(variable.values[seen].reshape(np.count_nonzero(seen), -1)).sum(axis=1)
    found = codes_by_frequency(values)[0] == 0 if variable.categorical else mid_ranks(values)
    column[seen] = found - found.mean()
    return column


def _pair_classes(relation: Relation) -> PairClasses:
    if relation.is_grouping:
        return SharedGroups([relation.values])
    return Lags(relation.values, relation.series) if relation.is_series else Distances(relation.values)
