"""The relations between rows that a table suggests. A column's name alone suggests none.

These are only candidates. `design.RowDesign` decides for each statement whether one counts.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.matching import loose
from dagcheck.data.relations import Relation, group_count
from dagcheck.data.sampling import SamplingDesign
from dagcheck.data.spare import TIME_NAME, SpareColumn
from dagcheck.data.timeline import whole_steps
from dagcheck.stats.transforms import cell_codes

# What drives both sides at no more levels than this is a common cause, and no cluster.
FEW_LEVELS = 9
# A column groups the rows if at least this share of them repeat an earlier value.
REPEATING = 0.1
# An identifier is seldom missing, and no few of its values take most of the rows, as a count's zeros do.
MOST_MISSING, FEWEST_EQUAL_GROUPS = 0.1, 6
# These are the spread of the logs of a histogram, and their correlation from one value to the next.
UNEVEN, SHAPED = 0.5, 0.5
FINE_GROUPS = 50
# Numbers can be times if this share of their intervals are single steps.
REGULAR = 0.7


def suggested(spare: Sequence[SpareColumn]) -> Iterator[Relation]:
    """Yield the columns that group the rows, and those that date them or number them one by one."""
    for column in spare:
        missing, levels = column.codes < 0, int(column.codes.max()) + 1
        if levels <= FEW_LEVELS or missing.mean() > MOST_MISSING:
            continue
        repeats = np.count_nonzero(~missing) - levels >= REPEATING * len(missing)
        if (column.is_date or not repeats) and (times := _as_times(column)):
            if column.is_date or not _numbers_rows(column):
                yield times
        elif repeats and _may_be_groups(column):
            yield _as_groups(column)


def recodes(column: SpareColumn, nodes: Sequence[Variable]) -> bool:
    """Whether a column is a node on another scale, as a wage is beside its log."""
    known = np.flatnonzero(column.codes >= 0)
    order = known[np.argsort(column.codes[known])] if column.numbers is not None else known[:0]
    steps = np.sign(np.diff(column.codes[order]))
    twins = (node for node in nodes if len(order) and node.n_distinct == column.codes.max() + 1)
    return not column.is_date and any(
        np.array_equal(np.sign(np.diff(node.values[order])), steps) for node in twins
    )


def panels(spare: Sequence[SpareColumn], groupings: Sequence[Relation]) -> Iterator[Relation]:
    """Yield a series within each group, where a column of times has one row for each group and time."""
    times = [each for column in spare if (column.codes >= 0).all() and (each := _as_times(column))]
    for groups in groupings:
        count, n = group_count(groups.values), len(groups.values)
        for each in times:
            steps = int(each.values.max()) + 1
            if steps < n <= count * steps <= 2 * n and group_count(groups.values * steps + each.values) == n:
                yield replace(each, series=groups.values)
                break


def few_subjects(spare: Sequence[SpareColumn]) -> Iterator[Relation]:
    """Yield the columns of few values that tell the series of a panel apart, and so are its subjects."""
    few = [_as_groups(column) for column in spare if 0 < column.codes.max() < FEW_LEVELS]
    long = [column for column in spare if column.codes.max() >= FEW_LEVELS]
    series = [panel.series for panel in panels(long, few)] if few else []
    return (groups for groups in few if any(groups.values is each for each in series))


def _numbers_rows(column: SpareColumn) -> bool:
    """Whether it says no more than the order of the rows does, or is the number that they once had."""
    assert column.numbers is not None
    from_the_start = np.nanmin(column.numbers) in (0, 1) and not TIME_NAME.fullmatch(loose(column.name))
    return from_the_start or bool((np.diff(column.codes) > 0).all())


def _filled(column: SpareColumn) -> Floats | None:
    return (
        None
        if column.numbers is None
        else np.nan_to_num(column.numbers, nan=float(np.nanmin(column.numbers)))
    )


def _as_times(column: SpareColumn) -> Relation | None:
    if column.codes.max() < 2 or (numbers := _filled(column)) is None:
        return None
    if not column.is_date and np.mean(np.diff(whole_steps(np.unique(numbers))) == 1) < REGULAR:
        return None
    return Relation(Dependence("time", (column.name,)), whole_steps(numbers))


def _as_groups(column: SpareColumn) -> Relation:
    """A row that lacks a value is a group of its own."""
    missing = column.codes < 0
    codes = np.where(missing, column.codes.max() + missing.cumsum(), column.codes)
    return Relation(Dependence("cluster", (column.name,)), codes, measure=_filled(column))


def _may_be_groups(column: SpareColumn) -> bool:
    groups = SamplingDesign(len(column.codes), clusters=column.codes + 1).effective_units
    numbers = _filled(column)
    return groups >= FEWEST_EQUAL_GROUPS and (
        numbers is None or not _is_measured(column.codes, numbers, groups)
    )


def _is_measured(codes: Ints, numbers: Floats, groups: float) -> bool:
    """Measurements have fractions, or a histogram with a shape. The sizes of numbered groups have none.

    A fine measurement that repeats does mark groups, such as the copies of a row.
    """
    sizes = np.log(np.bincount(codes[codes >= 0]))
    shaped = sizes.std() > UNEVEN and np.corrcoef(sizes[1:], sizes[:-1])[0, 1] > SHAPED
    return bool(shaped or ((numbers % 1).any() and groups < FINE_GROUPS))


def column_of_counts(data: Dataset, spare: Callable[[], Sequence[SpareColumn]]) -> str | None:
    """Return the column that seems to count each row's cases, if the nodes only list their combinations."""
    nodes = list(data.variables.values())
    if len(nodes) < 2 or not all(
        (each.levels or each.kind == "ordinal") and not each.n_missing for each in nodes
    ):
        return None
    cells = math.prod(each.n_distinct for each in nodes)
    if (
        data.n_rows % cells
        or (np.bincount(cell_codes([each.values for each in nodes])) != data.n_rows // cells).any()
    ):
        return None
    numbers = (
        (column, column.numbers)
        for column in spare()
        if column.numbers is not None and (np.diff(column.codes) != 1).any()
    )
    return next(
        (
            column.name
            for column, values in numbers
            if (values % 1 == 0).all() and values.min() >= 0 and values.max() > FEW_LEVELS
        ),
        None,
    )
