"""The columns of the sampling design. A gap in one is an error, since every test would lose that row."""

from collections.abc import Mapping, Sequence

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.common.wording import counted
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation, group_count, lies_within
from dagcheck.data.sampling import SamplingDesign
from dagcheck.data.table import Raw, Times
from dagcheck.data.timeline import Timeline, whole_steps
from dagcheck.data.values.cells import as_categories, as_numbers, interpret
from dagcheck.data.values.column import SourceColumn

MANY_SERIES = 30
MOST_PEOPLE = 10**11
UNEVEN_WEIGHTS = 0.1  # Kish's effective sample size, as a share of the rows


def read_weights(column: SourceColumn, raw: Raw, empty: Mask) -> Floats:
    """Sampling weights. The `empty` rows, which no test can use, need none."""
    weights = as_numbers(column, raw)
    absent = np.isnan(weights)
    if (gaps := absent & ~empty).any():
        raise column.error(
            f"the weight is missing or infinite ({counted(int(gaps.sum()), 'such row')}). "
            "Fill it in. A weight of 0 leaves a row out.",
            gaps,
        )
    if (negative := weights < 0).any():
        raise column.error(f"the weight {weights[negative][0]:g} is negative.", negative)
    if not (weights > 0).any():
        raise column.error("no weight is above zero.")
    if zeros := int((weights == 0).sum()):
        column.note(f"{counted(zeros, 'row')} with a weight of zero left out.")
    weights = np.where(absent, 0.0, weights) if absent.any() else weights
    if (
        worth := round(SamplingDesign(len(weights), weights).effective_units)
    ) < UNEVEN_WEIGHTS * np.count_nonzero(weights):
        column.note(f"the weights are so uneven that the rows are worth about {worth:,} of equal weight.")
    return weights


def read_counts(column: SourceColumn, raw: Raw, unused: Mask) -> Floats:
    """Read how many people each row stands for. The `unused` rows need no count."""
    counts = as_numbers(column, raw)
    _refuse_gaps(column, np.isnan(counts) & ~unused, "count")
    counts = np.nan_to_num(counts)
    if (wrong := (counts < 0) | (counts % 1 > 0) | (counts > MOST_PEOPLE)).any():
        raise column.error(
            f"{counts[wrong][0]:g} is not a number of people from 0 to {MOST_PEOPLE:,}. "
            "Percentages must be turned back into counts, and sampling weights go to --weights.",
            wrong,
        )
    if not counts.any():
        raise column.error("no count is above zero.")
    return counts


def read_clusters(column: SourceColumn, raw: Raw, unused: Mask) -> Ints:
    """Codes 0, 1, ... in the order of the clusters' names. The `unused` rows need no cluster."""
    coded = as_categories(column, raw)
    _refuse_gaps(column, (coded.codes < 0) & ~unused, "cluster")
    if len(coded.cells) < 2:
        raise column.error("all rows are in one cluster. Clustered tests need several, best 15 or more.")
    return np.maximum(coded.codes, 0)


def _refuse_gaps(column: SourceColumn, gaps: Mask, what: str) -> None:
    if gaps.any():
        rows = counted(int(gaps.sum()), "such row")
        raise column.error(f"the {what} is missing ({rows}). Fill it in, or remove the row.", gaps)


def read_positions(column: SourceColumn, raw: Raw, unused: Mask, what: str) -> Floats:
    """Times or coordinates. The `unused` rows need none."""
    values = as_numbers(column, raw)
    _refuse_gaps(column, np.isnan(values) & ~unused, what)
    return values


def read_timeline(column: SourceColumn, raw: Raw, unused: Mask, series: Ints | None) -> Relation:
    raw = interpret(column, raw)
    times = read_positions(column, raw, unused, "time")
    about = Dependence("time", (column.name,), declared=True)
    relation = Relation(
        about,
        whole_steps(np.nan_to_num(times, nan=float(np.nanmin(times)))),
        series,
        times,
        isinstance(raw, Times),
    )
    timeline, repeated = Timeline(relation), np.zeros(len(times), dtype=bool)
    repeated[timeline.order[1:]] = timeline.continues & (timeline.intervals == 0)
    if repeated.any():
        fix = (
            "If the table holds several series, name the column that tells them apart with --cluster."
            if series is None
            else "The first --cluster column must tell the series apart, and each has one row for each time."
        )
        raise column.error(
            f"this time is repeated in one series ({counted(int(repeated.sum()), 'such row')}). {fix}",
            repeated,
        )
    return relation


def read_places(columns: Sequence[tuple[SourceColumn, Raw]], unused: Mask) -> Relation:
    """Degrees of longitude are shortened to their length at the middle latitude."""
    axes = [read_positions(*each, unused, "coordinate") for each in columns]
    axes = [np.nan_to_num(axis, nan=float(np.nanmin(axis))) for axis in axes]
    names = tuple(column.name for column, _ in columns)
    latitudes = [at for at, name in enumerate(names) if name.casefold() in ("lat", "latitude")]
    if latitudes and np.abs(north := axes[latitudes[0]]).max() <= 90:
        axes[1 - latitudes[0]] *= np.cos(np.radians(np.median(north)))
    if not any(map(np.ptp, axes)):
        raise columns[0][0].error("all rows are at one place.")
    return Relation(Dependence("space", names, declared=True), np.column_stack(axes))


def read_design(columns: Mapping[str, Sequence[tuple[SourceColumn, Raw]]], unused: Mask) -> SamplingDesign:
    """From the columns of each option. The `unused` rows have no value of any node."""
    weights = None
    for each in columns["weights"]:
        weights = read_weights(*each, unused)
        unused = unused | (weights == 0)
    relations = [
        Relation(Dependence("cluster", (column.name,), declared=True), read_clusters(column, raw, unused))
        for column, raw in columns["cluster"]
    ]
    clusters = _outermost([each.values for each in relations])
    for each in columns["time"]:
        relations.append(read_timeline(*each, unused, relations[0].values if relations else None))
        if clusters is not None and group_count(clusters) < MANY_SERIES:
            clusters = None  # a few long series say more through their lags than through their totals
    if columns["space"]:
        relations.append(read_places(columns["space"], unused))
    return SamplingDesign(len(unused), weights, clusters, tuple(relations))


def _outermost(groupings: Sequence[Ints]) -> Ints | None:
    """Of the groupings that lie within no coarser one, that with the most groups."""
    outer = [
        inner
        for inner in groupings
        if not any(lies_within(inner, other) and not lies_within(other, inner) for other in groupings)
    ]
    return max(outer, key=group_count, default=None)
