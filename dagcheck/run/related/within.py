"""Tables in which a statement is tested among related rows only.

Few groups, or a slow drift, leave few independent rows in all. Yet differences between the rows of one
group, or between neighbours, are free of what those rows share, and a real dependence shows in them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dagcheck.common.arrays import Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation, group_count, lies_within
from dagcheck.data.sampling import SamplingDesign
from dagcheck.graph.statement import Statement
from dagcheck.stats.effective_size import FEWEST_TOTALS
from dagcheck.stats.transforms import cell_codes

# Rows that are compared with each other in a series or a map. Two would lose half the rows to their means.
RUN = 4
# Slopes are alike between nearby runs of a map, so that variance is taken from this many regions.
REGIONS = 20
MAX_CROSSED_LEVELS = 100
# For a confirmation, a series or a map is cut into this many clusters. Fewer than the least cost much power.
BLOCKS, FEWEST_BLOCKS = 100, 50
MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Strata:
    about: Dependence
    codes: Ints
    clusters: Ints | None  # the independent units, once each stratum has its own mean
    crossed: tuple[Ints, ...] = ()  # further groupings that get their own means
    along: tuple[Relation, ...] = ()  # the order that runs were cut from, in which a drift repeats

    @property
    def _names(self) -> list[str]:
        return [f"\0stratum {at}" for at in range(1 + len(self.crossed))]  # no node has such a name

    def given(self, statement: Statement) -> Statement:
        return replace(statement, given=(*statement.given, *self._names)).canonical()

    def rows(self, design: SamplingDesign, rng: np.random.Generator) -> Ints:
        """All of a small table. Of a large one, some whole strata, or random rows if the strata are few."""
        count = int(self.codes.max()) + 1
        if design.n <= MOST_ROWS or count * MOST_ROWS < REGIONS * design.n:
            return design.subsample(MOST_ROWS, rng)
        return np.flatnonzero((rng.random(count) < MOST_ROWS / design.n)[self.codes])

    def table(self, data: Dataset, relations: Sequence[Relation], rows: Ints) -> Dataset:
        """These rows, with the strata as variables."""
        design = SamplingDesign(data.n_rows, data.design.weights, self.clusters, (*relations, *self.along))
        variables = dict(data.variables)
        for name, codes in zip(self._names, (self.codes, *self.crossed), strict=True):
            variables[name] = Variable(name, "nominal", codes.astype(float), ("",) * (codes.max() + 1))
        table = Dataset(variables, design)
        return table if len(rows) == design.n else table.take(rows, variables)


def blocks(relation: Relation, size: int) -> Ints:
    """Groups of about so many rows that are close in a series or on a map. A grouping has its own."""
    if relation.is_grouping:
        return relation.values
    if relation.about.kind == "space":
        from scipy.spatial import KDTree  # slow to import

        return np.argsort(KDTree(relation.values, leafsize=RUN).indices) // size
    series = np.zeros_like(relation.values) if relation.series is None else relation.series
    place = np.argsort(np.lexsort((relation.values, series)))
    return cell_codes([series, (place - np.searchsorted(np.sort(series), series)) // size])


def clustered(data: Dataset, relation: Relation) -> Dataset | None:
    """The table with related rows as its clusters, if it has none and there would be enough."""
    design = replace(data.design, clusters=blocks(relation, max(data.n_rows // BLOCKS, 1)))
    usable = data.design.clusters is None and design.effective_units >= FEWEST_BLOCKS
    return replace(data, design=design) if usable else None


def thinned(data: Dataset, relation: Relation) -> Dataset:
    """The table with one row of each group."""
    return data.take(np.sort(np.unique(relation.values, return_index=True)[1]), data.variables)


def with_position(data: Dataset, relation: Relation) -> tuple[Dataset, tuple[str, ...]]:
    """The table with each row's time or coordinates as further variables, and their names."""
    axes = {f"\0axis {at}": axis for at, axis in enumerate(relation.values.reshape(data.n_rows, -1).T)}
    position = {name: Variable(name, "continuous", axis.astype(float)) for name, axis in axes.items()}
    return replace(data, variables={**data.variables, **position}), tuple(position)


def strata_of(relations: Sequence[Relation]) -> Iterator[Strata]:
    """For the first of the relations, in the order in which to try them: a variable may not vary in some."""
    first = relations[0]
    if first.about.kind == "cluster":
        groupings = (each for each in relations if each.about.kind == "cluster")
        yield from _groups([each for each in groupings if each.about.declared == first.about.declared][:3])
    elif first.about.kind == "space":
        runs = blocks(first, RUN)
        yield Strata(first.about, runs, runs * REGIONS // (runs.max() + 1))
    elif first.about.kind != "duplicates":
        runs = blocks(first, RUN)
        yield Strata(
            first.about, runs, _if_many(runs), along=(Relation(Dependence("order"), blocks(first, 1)),)
        )


def _groups(groupings: Sequence[Relation]) -> Iterator[Strata]:
    """From the finest to the coarsest. Labels may be reused, as tree 1 is in each site."""
    ordered = sorted(groupings, key=lambda each: -group_count(each.values))
    levels = [(each.about, each.values) for each in ordered]
    both = replace(ordered[0].about, columns=tuple(name for each in ordered for name in each.about.columns))
    cells = cell_codes([codes for _, codes in levels])
    if group_count(levels[0][1]) < group_count(cells) <= len(cells) / 2:
        levels.insert(0, (both, cells))
    finest = levels[0][1]
    crossed = [
        codes for _, codes in levels if not lies_within(finest, codes) and codes.max() < MAX_CROSSED_LEVELS
    ]
    if crossed:
        yield Strata(both, finest, _if_many(finest), tuple(crossed))
    for at, (about, codes) in enumerate(levels):
        inner = [finer for _, finer in levels[:at] if lies_within(finer, codes)]
        yield Strata(about, codes, inner[-1] if inner else _if_many(codes))


def _if_many(codes: Ints) -> Ints | None:
    return codes if group_count(codes) >= FEWEST_TOTALS else None
