"""The design of a table's rows, declared or seen, and what it adds to the variance of each test."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation
from dagcheck.data.spare import SpareColumn
from dagcheck.graph.lags import split_lag
from dagcheck.graph.statement import Statement
from dagcheck.run.related.candidates import few_subjects, panels, recodes, suggested
from dagcheck.run.related.remainders import Explanatory, crossed, explanatory, remainder, sort_keys
from dagcheck.run.related.repeats import repeated_rows
from dagcheck.stats.effective_size import (
    Autocorrelation,
    Correlogram,
    ResidualPair,
    adjust_for_effective_n,
    cluster_inflation,
)
from dagcheck.stats.pair_classes import Distances, Lags, PairClasses, SharedGroups
from dagcheck.stats.result import CIResult, Doubt, doubted
from dagcheck.stats.transforms import codes_by_frequency, mid_ranks

SpareColumns = Callable[[], Sequence[SpareColumn]]

# A relation counts if it adds this much to the variance. One that may be another over again must add clearly
# more, since two estimates of the same thing differ by chance.
NOTABLE, CLEARLY_MORE = 1.05, 1.3
MAX_FOUND_GROUPINGS = 3
ROWS_PER_MEAN = 40
# Fewer declared clusters than this leave so little power that statements are also tested within them.
FEW_CLUSTERS = 50
# A likeness counts in full if a side's remainder has this autocorrelation, or half of what the side had.
PLAINLY_ALIKE = 0.35
# Series that are this alike at their longest lags have levels of their own.
LASTING = 0.1
# A variable with this autocorrelation is nearly fixed by the relation, as one is that the rows are sorted by.
NEARLY_FIXED = 0.97
# With this much more variance, a test among the related rows is worth half the level.
WORTH_A_SECOND_TEST = 1.5


@dataclass(frozen=True)
class DesignEffect:
    """The variance of a test's sum of products, over what it would be on independent rows."""

    total: float
    declared: float  # This is the part that the declared relations account for.
    modeled: float  # This is the part that the engine's own variance already has.
    relations: tuple[Relation, ...]  # All along which the sides are alike, the most telling first.
    needed: tuple[Dependence, ...]  # Those that account for the total.
    # Whether the given variables drift with the sides. Both fits then follow that drift, and pass its noise on
    # to every row, which no variance can allow for.
    given_drift: bool

    @property
    def residual(self) -> float:
        return self.total / self.modeled


class RowDesign:
    """Without `spare`, only declared relations count. No column is read until a statement is in doubt."""

    def __init__(self, data: Dataset, spare: SpareColumns | None) -> None:
        self._data, self._read_spare, design = data, spare, data.design
        self._declared = list(design.relations)
        if (timeline := design.timeline) and timeline.series is not None:
            self._declared.append(replace(timeline, series=None))  # All series share something at each time.
        self._units = [] if design.clusters is None else [Relation(Dependence("cluster"), design.clusters)]
        self._unmodeled = [each for each in self._declared if each.values is not design.clusters]
        few = design.clusters is not None and design.effective_units < FEW_CLUSTERS and not timeline
        self.few_clusters = design.relations if few else ()
        self._is_declared = bool(self._unmodeled or few)
        self._classes: dict[Relation, PairClasses] = {}
        self._sort_keys: dict[Relation, list[Explanatory]] = {}
        self._likeness: dict[tuple[str, Relation], float] = {}

    def matters_in(self, results: Iterable[CIResult], least: float = 1.0) -> bool:
        """Whether a design was declared that engines do not model, or a result had this design effect."""
        allowed = (each for each in results if each.dependence)
        return self._is_declared or any(
            each.within or each.n >= least * (each.effective_n or 0) for each in allowed
        )

    def is_lagged(self, statement: Statement) -> bool:
        return bool(self._data.design.timeline) and any(split_lag(name)[1] for name in statement.names)

    def has_own_levels(self, statement: Statement) -> bool:
        """Whether a statement is about the lags of a panel in which a variable's series stay apart for good."""
        timeline = self._data.design.timeline
        if not (self.is_lagged(statement) and timeline and timeline.series is not None):
            return False
        present = [self._data.variables[split_lag(name)[0]] for name in statement.names]
        found = (
            Autocorrelation(self._pairs(timeline), each.cached(_centred_column), each.observed)
            for each in present
        )
        return any(each.most_distant() >= LASTING for each in found)

    def may_matter(self, statement: Statement) -> bool:
        """Whether both sides, as they stand, are alike along a declared relation that engines do not model."""
        if not self._unmodeled or self.is_lagged(statement):
            return False
        sides = (statement.x, statement.y)
        return any(all(self._alike(side, relation) for side in sides) for relation in self._unmodeled)

    def spare_on(self, rows: Ints) -> SpareColumns | None:
        return self._read_spare and (lambda: [column.take(rows) for column in self._spare])

    def effect(self, statement: Statement, pair: ResidualPair) -> DesignEffect:
        sizes = {each: self._declared_size(each, statement, pair) for each in self._declared + self._units}
        # Rows that share a fitted mean have opposed residuals, and an engine's degrees of freedom know that.
        given = (self._data.variables[name] for name in statement.given)
        crowded = [
            each for each in given if each.categorical and ROWS_PER_MEAN * len(each.levels) > len(pair.x)
        ]
        means = [each.cached(_as_grouping) for each in crowded[:MAX_FOUND_GROUPINGS]]
        fitted = {each: Correlogram(self._pairs(each), pair).inflation for each in means}
        modeled = _joint(fitted | {each: sizes[each] for each in self._units}, pair)
        declared, seen = _joint(fitted | sizes, pair), self._seen(statement, pair)
        drifts = [each for each in self._declared + self._candidates if self._all_drift(statement, each)]
        # The fits can take so much of the drift along that the residuals no longer show it.
        seen |= {each: max(seen.get(each, 1), WORTH_A_SECOND_TEST) for each in drifts if each not in sizes}
        sizes |= {each: max(sizes[each], WORTH_A_SECOND_TEST) for each in drifts if each in sizes}
        declared = max(declared, *(sizes.get(each, 1) for each in drifts), 1)
        needed, total = _fewest(fitted | sizes, declared, seen, pair)
        sizes = {each: sizes[each] for each in self._declared} | seen
        ranked = sorted(sizes, key=lambda each: -sizes[each] * CLEARLY_MORE**each.is_grouping)
        about = dict.fromkeys(each.about for each in ranked if each in needed and sizes[each] > NOTABLE)
        given_drift = bool(drifts) or (
            bool(ranked)
            and not ranked[0].is_grouping
            and sizes[ranked[0]] >= WORTH_A_SECOND_TEST
            and self._alike(statement.given, ranked[0]) >= PLAINLY_ALIKE
        )
        return DesignEffect(
            max(total, modeled), max(declared, modeled), modeled, tuple(ranked), tuple(about), given_drift
        )

    def _all_drift(self, statement: Statement, relation: Relation) -> bool:
        """Whether both sides and a given variable are plainly alike along a relation, and not by sorting."""
        parts = (statement.given, statement.x, statement.y)
        if relation.is_grouping or self.is_lagged(statement):
            return False
        if not all(self._alike(part, relation) >= PLAINLY_ALIKE for part in parts):
            return False
        grow = all(self._alike(part, relation) >= NEARLY_FIXED for part in parts[1:])
        grow = grow and not self._has_few_levels(statement.x + statement.y)
        return relation.about.declared or grow or not self._keys(relation)

    @cached_property
    def _spare(self) -> Sequence[SpareColumn]:
        return self._read_spare() if self._read_spare else ()

    @cached_property
    def _candidates(self) -> list[Relation]:
        if self._read_spare is None:
            return []
        nodes = [each for each in self._data.variables.values() if each.plain]
        found = [
            *suggested([each for each in self._spare if not recodes(each, nodes)]),
            *few_subjects(self._spare),
        ]
        found += repeated_rows(list(self._data.variables.values()), self._data.complete(()))
        if self._data.design.timeline:
            return [each for each in found if each.is_grouping]
        order = Relation(Dependence("order"), np.arange(self._data.n_rows))
        groupings = [each for each in self._declared + found if each.about.kind == "cluster"]
        return [*found, *panels(self._spare, groupings), order]

    def _pairs(self, relation: Relation) -> PairClasses:
        if relation not in self._classes:
            self._classes[relation] = _pair_classes(relation)
        return self._classes[relation]

    def _alike(self, names: Sequence[str], relation: Relation) -> float:
        """Return the largest autocorrelation that any of these variables has as it stands."""
        for name in names:
            if (name, relation) not in self._likeness:
                variable = self._data.variables[name]
                centred = variable.cached(_centred_column)
                found = Autocorrelation(self._pairs(relation), centred, variable.observed)
                self._likeness[name, relation] = found.evident()
        return max((self._likeness[name, relation] for name in names), default=0.0)

    def _declared_size(self, relation: Relation, statement: Statement, pair: ResidualPair) -> float:
        correlogram = Correlogram(self._pairs(relation), pair)
        # A treatment that is dealt out in turn has a season's pattern, and so has whatever it affects.
        if relation.is_series and self._has_few_levels(statement.x + statement.y):
            return self._given_each_other(relation, correlogram, statement, pair, [])
        return _inflation(relation, correlogram, pair)

    def _seen(self, statement: Statement, pair: ResidualPair) -> dict[Relation, float]:
        """Return the candidates along which both sides are alike, each with its own design effect."""
        if self._read_spare is None:
            return {}
        copies = repeated_rows([self._data.variables[name] for name in statement.names], pair.rows)
        sizes = {}
        likely = [each for each in self._candidates if self._alike(statement.x + statement.y, each)]
        for relation in likely + copies:
            classes = _pair_classes(relation) if relation in copies else self._pairs(relation)
            if not (correlogram := Correlogram(classes, pair)).is_evident:
                continue
            if relation.about.kind == "duplicates":
                sizes[relation] = _inflation(relation, correlogram, pair)
            else:
                sizes[relation] = self._given_each_other(
                    relation, correlogram, statement, pair, self._keys(relation)
                )
        return {each: size for each, size in sizes.items() if size > NOTABLE}

    def _is_fixed(self, names: Sequence[str], relation: Relation, keys: Sequence[Explanatory]) -> bool:
        return any(key.name in names for key in keys) or self._alike(names, relation) >= NEARLY_FIXED

    def _has_few_levels(self, names: Sequence[str]) -> bool:
        return any(self._data.variables[name].cached(explanatory).degree == 0 for name in names)

    def _keys(self, relation: Relation) -> list[Explanatory]:
        """Return the columns whose effects would pass for likeness along a relation."""
        if relation not in self._sort_keys:
            if relation.is_grouping:
                # The effects of ages lie on a curve in their numbers, and those of labels do not.
                keys = [] if relation.measure is None else [Explanatory.of("", relation.measure)]
                keys = [key for key in keys if key.degree]
            else:
                others = [column for column in self._spare if column.name not in relation.about.columns]
                keys = sort_keys(relation.order, list(self._data.variables.values()), others)
            self._sort_keys[relation] = keys
        return self._sort_keys[relation]

    def _given_each_other(
        self,
        relation: Relation,
        correlogram: Correlogram,
        statement: Statement,
        pair: ResidualPair,
        keys: list[Explanatory],
    ) -> float:
        """Return a relation's design effect, as far as a real dependence cannot have caused it."""
        residuals, names = (pair.x, pair.y), (statement.x, statement.y)
        fixed = [self._is_fixed(side, relation, keys) for side in names]
        # Two categories that come in blocks are a table that was sorted, or expanded from its counts.
        if all(fixed) and relation.is_series and all(map(self._has_few_levels, names)):
            return 1.0
        share, left, classes = 1.0, list(residuals), self._pairs(relation)
        for own, other in ((0, 1), (1, 0)):
            if fixed[own] or not (keys or fixed[other]):
                continue
            columns = keys
            if fixed[other]:
                line = residuals[other] / np.linalg.norm(residuals[other])
                left[own] = left[own] - line * (line @ left[own])
                columns = [self._data.variables[name].cached(explanatory) for name in names[other]] + keys
                if self._has_few_levels(names[other]):  # The factors of an experiment interact.
                    columns = crossed(columns)
            left[own] = remainder(left[own], columns, pair.rows)
            # The columns take the slowest part of a real drift along, but not its likeness between neighbours.
            enough = min(PLAINLY_ALIKE, correlogram.sides[own].evident() / 2)
            share = min(
                share, Autocorrelation(classes, left[own], pair.rows).closest() / enough if enough else 0
            )
        whole = _inflation(relation, correlogram, pair)
        if share == 1:
            return whole
        remaining = Correlogram(classes, ResidualPair(left[0], left[1], pair.rows))
        return float(max(whole**share, min(whole, remaining.inflation) if remaining.is_evident else 1.0))


def allowed_for(result: CIResult, effect: DesignEffect, tolerance: float) -> CIResult:
    """Allow for related rows. Relations that were declared are facts, and the others raise a doubt."""

    def restated(design_effect: float) -> CIResult:
        if design_effect < NOTABLE * effect.modeled:
            return result
        return adjust_for_effective_n(result, result.n / design_effect, effect.modeled, tolerance)

    if effect.residual < NOTABLE:
        return result
    adjusted = replace(restated(effect.total), dependence=effect.needed)
    guessed = not all(each.declared for each in effect.needed)
    return doubted(adjusted, restated(effect.declared), Doubt("rows")) if guessed else adjusted


def _centred_column(variable: Variable) -> Floats:
    """Return a variable as one column with mean zero: its ranks, or the indicator of its commonest level."""
    column, seen = np.zeros(len(variable.values)), variable.observed
    values = np.nan_to_num(variable.values[seen].reshape(np.count_nonzero(seen), -1)).sum(axis=1)
    found = codes_by_frequency(values)[0] == 0 if variable.categorical else mid_ranks(values)
    column[seen] = found - found.mean()
    return column


def _as_grouping(variable: Variable) -> Relation:
    return Relation(Dependence("cluster"), np.nan_to_num(variable.values).astype(int))


def _pair_classes(relation: Relation) -> PairClasses:
    if relation.is_grouping:
        return SharedGroups([relation.values])
    return Lags(relation.values, relation.series) if relation.is_series else Distances(relation.values)


def _inflation(relation: Relation, correlogram: Correlogram, pair: ResidualPair) -> float:
    return max(
        correlogram.inflation, cluster_inflation(relation.values, pair) if relation.is_grouping else 1.0
    )


def _fewest(
    known: dict[Relation, float], total: float, seen: dict[Relation, float], pair: ResidualPair
) -> tuple[dict[Relation, float], float]:
    """Add to the known relations those of the seen ones that raise their joint design effect, `total`."""
    needed, least = dict(known), CLEARLY_MORE * total if known else 1.0
    # Of two that explain alike, a column says more than the bare order does.
    for relation in sorted(seen, key=lambda each: -seen[each] * CLEARLY_MORE ** bool(each.about.columns)):
        groupings = sum(each.is_grouping and each not in known for each in needed)
        if relation.is_grouping and groupings == MAX_FOUND_GROUPINGS:
            continue
        joint = _joint(needed | {relation: seen[relation]}, pair)
        overlaps = total > 1 and not relation.about.columns
        if joint > max((CLEARLY_MORE if overlaps else NOTABLE) * total, least):
            needed[relation], total = seen[relation], joint
    return needed, total


def _joint(sizes: dict[Relation, float], pair: ResidualPair) -> float:
    """Relations that join different pairs of rows add up. Of those that may overlap, the largest counts."""
    groupings = {id(each.values): each.values for each in sizes if each.is_grouping}
    shared = (
        Correlogram(SharedGroups(list(groupings.values())), pair).inflation if len(groupings) > 1 else 1.0
    )
    order, dates, others = [1.0], [1.0], [shared]
    for relation, size in sizes.items():
        is_date = relation.about.kind == "time" and relation.series is None
        (order if relation.about.kind == "order" else dates if is_date else others).append(size)
    return max(max(order), max(others) + max(dates) - 1)
