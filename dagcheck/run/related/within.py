"""Tables in which a statement is tested among related rows only.

Few groups, or a slow drift, leave few independent rows in all. Yet differences between the rows of one
group, or between neighbours, are free of what those rows share, and a real dependence shows in them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dagcheck.common.arrays import Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.relations import Dependence, Relation, group_count, lies_within
from dagcheck.data.sampling import SamplingDesign
from dagcheck.graph.statement import Statement
from dagcheck.stats.effective_size import FEWEST_TOTALS
from dagcheck.stats.transforms import cell_codes

# Rows that are compared with each other in a series or a map. Two would lose half the rows to their means.
RUN = 4
# Slopes are alike between nearby runs of a map, so that variance is taken from this many regions.
REGIONS = 40
MOST_ROWS = 20_000
STRATUM = "\0stratum"  # no node has this name


@dataclass(frozen=True, eq=False)
class Strata:
    about: Dependence
    codes: Ints
    clusters: Ints | None  # the independent units, once each stratum has its own mean

    def table(
        self, data: Dataset, relations: Sequence[Relation], rng: np.random.Generator
    ) -> tuple[Dataset, Relation]:
        """With the strata as a variable, and as a relation. A large table keeps some whole strata."""
        count, design = int(self.codes.max()) + 1, data.design
        design = SamplingDesign(design.n, design.weights, self.clusters, tuple(relations))
        stratum = Variable(STRATUM, "nominal", self.codes.astype(float), tuple(map(str, range(count))))
        table, relation = (
            Dataset({**data.variables, STRATUM: stratum}, design),
            Relation(Dependence("cluster"), self.codes),
        )
        if design.n <= MOST_ROWS:
            return table, relation
        if count * MOST_ROWS < REGIONS * design.n:
            rows = design.subsample(MOST_ROWS, rng)
        else:
            rows = np.flatnonzero((rng.random(count) < MOST_ROWS / design.n)[self.codes])
        return table.take(rows, table.variables), relation.take(rows)


def given_strata(statement: Statement) -> Statement:
    return replace(statement, given=(*statement.given, STRATUM)).canonical()


def strata_of(relations: Sequence[Relation]) -> Iterator[Strata]:
    """For the first of the relations, in the order in which to try them: a variable may not vary in some."""
    first = relations[0]
    if first.about.kind == "cluster":
        yield from _groups([each for each in relations if each.about.kind == "cluster"])
    elif first.about.kind == "space":
        from scipy.spatial import KDTree  # slow to import

        place = np.argsort(KDTree(first.values, leafsize=RUN).indices) // RUN
        yield Strata(first.about, place, place * REGIONS // (place.max() + 1))
    elif first.about.kind != "duplicates":
        series = np.zeros_like(first.values) if first.series is None else first.series
        place = np.argsort(np.lexsort((first.values, series)))
        runs = cell_codes([series, (place - np.searchsorted(np.sort(series), series)) // RUN])
        yield Strata(first.about, runs, _if_many(runs))


def _groups(groupings: Sequence[Relation]) -> Iterator[Strata]:
    """From the finest to the coarsest. Labels may be reused in each outer group, as tree 1 is in each site."""
    declared = [each for each in groupings if each.about.declared]
    ordered = declared if groupings[0].about.declared else [groupings[0]]
    ordered.sort(key=lambda each: -group_count(each.values))
    levels = [(each.about, each.values) for each in ordered]
    cells = cell_codes([codes for _, codes in levels])
    if group_count(levels[0][1]) < group_count(cells) <= len(cells) / 2:
        columns = tuple(name for each in ordered for name in each.about.columns)
        levels.insert(0, (replace(ordered[0].about, columns=columns), cells))
    for at, (about, codes) in enumerate(levels):
        inner = [finer for _, finer in levels[:at] if lies_within(finer, codes)]
        yield Strata(about, codes, inner[-1] if inner else _if_many(codes))


def _if_many(codes: Ints) -> Ints | None:
    return codes if group_count(codes) >= FEWEST_TOTALS else None
