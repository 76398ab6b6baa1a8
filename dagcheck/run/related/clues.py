"""What a table itself shows about its rows: their order, and columns that group or date them.

These are only candidates. One counts for a statement if the residuals of both sides are alike along it.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.matching import loose
from dagcheck.data.relations import Relation, lies_within
from dagcheck.data.sampling import SamplingDesign
from dagcheck.data.spare import ID_NAME, TIME_NAME, SpareColumn
from dagcheck.data.timeline import whole_steps
from dagcheck.run.related.repeats import repeated_rows
from dagcheck.run.related.sorting import FEW_LEVELS, Sorting

# A column groups the rows if at least this share of them repeat an earlier value.
REPEATING = 0.1
# An identifier is seldom missing, and no few of its values take most of the rows, as a count's zeros do.
MOST_MISSING, FEWEST_EQUAL_GROUPS = 0.1, 6
# Of the logs of a histogram: their spread, and their correlation from one value to the next.
UNEVEN, SHAPED = 0.5, 0.5
FINE_GROUPS = 50
# Numbers are times if they are named so, and this share of their intervals are single steps.
REGULAR = 0.7

_RELATIONS: "WeakKeyDictionary[SpareColumn, Relation | None]" = WeakKeyDictionary()


class Clues:
    """Nothing is read until a statement is in doubt."""

    def __init__(self, data: Dataset, spare: Callable[[], Sequence[SpareColumn]]) -> None:
        self._data, self._read = data, spare
        self._sortings: dict[Relation, Sorting] = {}

    def take(self, rows: Ints) -> "Clues":
        if len(rows) == self._data.n_rows:
            return self
        return Clues(
            self._data.take(rows, self._data.variables), lambda: [each.take(rows) for each in self._spare]
        )

    @cached_property
    def _spare(self) -> Sequence[SpareColumn]:
        return self._read()

    @cached_property
    def relations(self) -> list[Relation]:
        for column in self._spare:
            if column not in _RELATIONS:
                _RELATIONS[column] = _relation_of(column)
        found = [each for column in self._spare if (each := _RELATIONS[column])]
        found = [each for each in found if not any(_relabels(each, node) for node in self._nodes)]
        found += repeated_rows(self._nodes, self._data.complete(()))
        if self._data.design.timeline:
            return [each for each in found if each.is_grouping]
        return [*found, Relation(Dependence("order"), np.arange(self._data.n_rows))]

    def sorting(self, relation: Relation) -> Sorting:
        """Of the rows in the order of a series."""
        if relation not in self._sortings:
            spare = [column for column in self._spare if not _dates_rows(column) or _has_few_levels(column)]
            spare = [column for column in spare if not column.names_subjects]
            self._sortings[relation] = Sorting(np.argsort(relation.values, kind="stable"), self._nodes, spare)
        return self._sortings[relation]

    @property
    def _nodes(self) -> list[Variable]:
        return [variable for variable in self._data.variables.values() if variable.kind != "curve"]


def _has_few_levels(column: SpareColumn) -> bool:
    """What drives both sides at only a few levels is a common cause, and no cluster."""
    return bool(column.codes.max() < (1 if column.names_subjects else FEW_LEVELS))


def _dates_rows(column: SpareColumn) -> bool:
    if column.numbers is None or not (column.is_date or TIME_NAME.fullmatch(loose(column.name))):
        return False
    distinct = np.unique(column.numbers[column.codes >= 0])
    return len(distinct) > 1 and (column.is_date or np.mean(np.diff(whole_steps(distinct)) == 1) >= REGULAR)


def _relation_of(column: SpareColumn) -> Relation | None:
    missing, levels = column.codes < 0, int(column.codes.max()) + 1
    if _has_few_levels(column) or missing.mean() > MOST_MISSING:
        return None
    numbers = (
        None
        if column.numbers is None
        else np.nan_to_num(column.numbers, nan=float(np.nanmin(column.numbers)))
    )
    if numbers is not None and _dates_rows(column):
        return Relation(Dependence("time", (column.name,)), whole_steps(numbers))
    if np.count_nonzero(~missing) - levels < REPEATING * len(missing):
        return None
    groups = SamplingDesign(len(missing), clusters=column.codes + 1).effective_units
    if groups < FEWEST_EQUAL_GROUPS and not column.names_subjects:
        return None
    if (
        numbers is not None
        and not ID_NAME.search(loose(column.name))
        and _is_measured(column.codes, numbers, groups)
    ):
        return None
    codes = np.where(missing, levels + missing.cumsum() - 1, column.codes)  # each is a group of its own
    return Relation(Dependence("cluster", (column.name,)), codes, measure=numbers)


def _is_measured(codes: Ints, numbers: Floats, groups: float) -> bool:
    """Measurements have fractions, or a histogram with a shape. The sizes of numbered groups have none.

    A fine measurement that repeats does mark groups, such as the copies of a row.
    """
    sizes = np.log(np.bincount(codes[codes >= 0]))
    shaped = sizes.std() > UNEVEN and np.corrcoef(sizes[1:], sizes[:-1])[0, 1] > SHAPED
    return bool(shaped or ((numbers % 1).any() and groups < FINE_GROUPS))


def _relabels(relation: Relation, node: Variable) -> bool:
    """Whether a column is a node's levels over again, as a name is beside its code."""
    if node.kind == "continuous" and (node.values[:100] % 1 > 0).any():
        return False
    codes = relation.values[node.observed]
    if len(np.unique(codes)) != node.n_distinct:
        return False
    return lies_within(codes, node.values[node.observed])
