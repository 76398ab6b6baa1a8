"""How much the relations between rows add to the variance of one test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np

from dagcheck.common.arrays import Ints
from dagcheck.data.dataset import Dataset
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation, group_count
from dagcheck.graph.statement import Statement
from dagcheck.run.related.clues import Clues
from dagcheck.run.related.repeats import repeated_rows
from dagcheck.run.related.sorting import Sorting, keeps_direction
from dagcheck.stats.effective_size import ALIKE_SCORE, Correlogram, ResidualPair, cluster_inflation
from dagcheck.stats.pair_classes import Distances, Lags, PairClasses, SharedGroups
from dagcheck.stats.transforms import mid_ranks, without_curves

# A relation counts if it adds this much to the variance. One that may be another over again must add clearly
# more, since two estimates of the same thing differ by chance.
NOTABLE, CLEARLY_MORE = 1.05, 1.3
MAX_FOUND_GROUPINGS = 3
ROWS_PER_MEAN = 40
# Numbers are labels, and no quantity, if a curve in them leaves at least this share of the groups' effect.
ROUGH_SHARE, LEVELS_PER_PIECE, MAX_PIECES = 0.05, 12, 8

# What a sort key leaves counts in full if neighbours correlate this much. Its curves take the slower part.
PLAINLY_A_SERIES = 0.35
# For a side that grows steadily this much will do, since sorting seldom makes a second column do that.
GROWING_SERIES = 0.15

_CLASSES: "WeakKeyDictionary[Relation, PairClasses]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Likeness:
    total: float  # the variance of the sum of products, over that on independent rows
    covered: float  # the part of that which the engine's own variance has
    relations: tuple[Relation, ...]  # all along which the sides are alike, the most telling first
    needed: tuple[Dependence, ...]  # those that account for the total
    evident: tuple[Relation, ...]  # the declared ones along which the sides are alike beyond chance

    @property
    def excess(self) -> float:
        return self.total / self.covered


def classes_of(relation: Relation) -> PairClasses:
    if relation not in _CLASSES:
        if relation.is_grouping:
            _CLASSES[relation] = SharedGroups([relation.values])
        elif relation.about.kind == "space":
            _CLASSES[relation] = Distances(relation.values)
        else:
            _CLASSES[relation] = Lags(relation.values, relation.series)
    return _CLASSES[relation]


class Relatedness:
    """For one table. Without `clues`, only the declared relations count."""

    def __init__(self, data: Dataset, clues: Clues | None) -> None:
        self._data, self._clues, design = data, clues, data.design
        self._declared = list(design.relations)
        if (timeline := design.timeline) and timeline.series is not None:
            self._declared.append(replace(timeline, series=None))  # what all series share at each time
        self._units = [] if design.clusters is None else [Relation(Dependence("cluster"), design.clusters)]

    def of(self, statement: Statement, pair: ResidualPair) -> Likeness:
        correlograms = {each: Correlogram(classes_of(each), pair) for each in self._declared + self._units}
        sizes = {each: self._size(each, correlograms[each], statement, pair) for each in correlograms}
        # Rows that share a fitted mean have opposed residuals, and an engine's degrees of freedom know that.
        fitted = {
            each: Correlogram(classes_of(each), pair).inflation for each in self._fitted_means(statement)
        }
        covered = _joint(fitted | {each: sizes[each] for each in self._units}, pair)
        found = self._found(statement, pair)
        needed, total = _fewest(fitted | sizes, found, pair)
        sizes = {each: sizes[each] for each in self._declared} | found
        ranked = sorted(sizes, key=lambda each: -sizes[each] * CLEARLY_MORE**each.is_grouping)
        about = dict.fromkeys(each.about for each in ranked if each in needed and sizes[each] > NOTABLE)
        evident = tuple(each for each in self._declared if correlograms[each].is_evident)
        return Likeness(max(total, covered), covered, tuple(ranked), tuple(about), evident)

    def _fitted_means(self, statement: Statement) -> list[Relation]:
        """The conditioning categories whose levels have so few rows that this matters."""
        given = (self._data.variables[name] for name in statement.given)
        crowded = [
            each for each in given if each.categorical and ROWS_PER_MEAN * len(each.levels) > len(each.values)
        ]
        for each in crowded:
            if "relation" not in each.memo:
                each.memo["relation"] = Relation(
                    Dependence("cluster"), np.nan_to_num(each.values).astype(int)
                )
        return [each.memo["relation"] for each in crowded[:MAX_FOUND_GROUPINGS]]

    def _found(self, statement: Statement, pair: ResidualPair) -> dict[Relation, float]:
        if self._clues is None:
            return {}
        own = [self._data.variables[name] for name in statement.names]
        candidates = self._clues.relations + repeated_rows(own, pair.rows)
        found = self._passing(candidates, statement, pair)
        # A conditioning variable that grows too can hide the likeness of two growing series.
        order = next((each for each in candidates if each.about.kind == "order"), None)
        parts = (statement.x, statement.y, statement.given)
        if order and not found and all(self._grows(part, order.values) for part in parts):
            found[order] = CLEARLY_MORE
        # Groups and dates together may be a panel.
        ranked = self._declared + sorted(found, key=lambda each: -found[each])
        groups = [each for each in ranked if each.about.kind == "cluster"]
        dates = [each for each in candidates if each.about.kind == "time"]
        panels = [replace(each, series=group.values) for group in groups[:1] for each in dates[:1]]
        return found | self._passing(panels, statement, pair)

    def _grows(self, names: Sequence[str], order: Ints) -> bool:
        return any(keeps_direction(self._data.variables[name], order) for name in names)

    def _passing(
        self, candidates: Sequence[Relation], statement: Statement, pair: ResidualPair
    ) -> dict[Relation, float]:
        correlograms = {each: Correlogram(classes_of(each), pair) for each in candidates}
        sizes = {
            each: self._size(each, correlogram, statement, pair)
            for each, correlogram in correlograms.items()
            if correlogram.is_evident and not _is_a_quantity(each, correlogram, pair)
        }
        return {each: size for each, size in sizes.items() if size > NOTABLE}

    def _size(
        self, relation: Relation, correlogram: Correlogram, statement: Statement, pair: ResidualPair
    ) -> float:
        """The inflation from one relation alone."""
        size = correlogram.inflation
        if relation.is_grouping:
            return max(size, cluster_inflation(relation.values, pair))
        if size > NOTABLE and relation.about.kind != "space" and relation.series is None and self._clues:
            sorting = self._clues.sorting(relation)
            return (
                self._beyond_keys(size, classes_of(relation), sorting, statement, pair)
                if sorting.keys
                else size
            )
        return size

    def _beyond_keys(
        self, size: float, classes: PairClasses, sorting: Sorting, statement: Statement, pair: ResidualPair
    ) -> float:
        """How much of an order's inflation stands, once the columns that it fixes have been allowed for."""
        sides = (statement.x, statement.y)
        if not any(free := [sorting.keys.isdisjoint(names) for names in sides]):
            return 1.0
        x, y = (
            sorting.unexplained(each, pair.rows) if is_free else each
            for each, is_free in zip((pair.x, pair.y), free, strict=True)
        )
        left, share = Correlogram(classes, ResidualPair(x, y, pair.rows)), 1.0
        for names, (correlation, score) in compress(zip(sides, left.closeness, strict=True), free):
            if self._grows(names, sorting.order):
                share = min(share, correlation > GROWING_SERIES)
            else:
                share = min(share, (score > ALIKE_SCORE) * correlation / PLAINLY_A_SERIES)
        # However the other side drifts, its spectrum at a cycle's frequency is under half the period. More
        # than that is a cycle of its own in step with this one, which is the very dependence in question.
        periods = [
            sorting.periods[names[0]] for names in sides if len(names) == 1 and names[0] in sorting.periods
        ]
        drift = min([size**share, *(period / 2 for period in periods)])
        return float(max(drift, min(size, left.inflation) if left.is_evident else 1.0))


def _is_a_quantity(relation: Relation, whole: Correlogram, pair: ResidualPair) -> bool:
    """Whether the groups' effects lie on a curve in their numbers, as those of ages do and not of labels."""
    if not relation.is_grouping or relation.measure is None:
        return False
    ranks = mid_ranks(relation.measure)
    count = np.clip(group_count(relation.values) // LEVELS_PER_PIECE, 1, MAX_PIECES)
    x, y = (without_curves(each, (count * ranks).astype(int), ranks, pair.rows) for each in (pair.x, pair.y))
    left = Correlogram(classes_of(relation), ResidualPair(x, y, pair.rows))
    return not left.is_evident or left.inflation - 1 < ROUGH_SHARE * (whole.inflation - 1)


def _fewest(
    known: dict[Relation, float], found: dict[Relation, float], pair: ResidualPair
) -> tuple[dict[Relation, float], float]:
    """The known relations with those of the found ones that add something, and their joint inflation."""
    needed, total = dict(known), _joint(known, pair)
    least = CLEARLY_MORE * total if known else 1.0
    # Of two that explain alike, a column says more than the bare order does.
    for relation in sorted(found, key=lambda each: -found[each] * CLEARLY_MORE ** bool(each.about.columns)):
        groupings = sum(each.is_grouping and each not in known for each in needed)
        if relation.is_grouping and groupings == MAX_FOUND_GROUPINGS:
            continue
        joint = _joint(needed | {relation: found[relation]}, pair)
        overlaps = total > 1 and not relation.about.columns
        if joint > max((CLEARLY_MORE if overlaps else NOTABLE) * total, least):
            needed[relation], total = found[relation], joint
    return needed, total


def _joint(sizes: dict[Relation, float], pair: ResidualPair) -> float:
    """Relations that join different pairs add up. Of those that may overlap, the largest counts."""
    groupings = {id(each.values): each.values for each in sizes if each.is_grouping}
    shared = (
        Correlogram(SharedGroups(list(groupings.values())), pair).inflation if len(groupings) > 1 else 1.0
    )
    order, dates, others = [1.0], [1.0], [shared]
    for relation, size in sizes.items():
        is_date = relation.about.kind == "time" and relation.series is None
        (order if relation.about.kind == "order" else dates if is_date else others).append(size)
    return max(max(order), max(others) + max(dates) - 1)
