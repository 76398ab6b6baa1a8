"""Tests of a statement among related rows only.

Few groups, or a smooth map, leave few independent rows in all. Yet differences between the rows of one
group, or between neighbouring places, are free of what those rows share, and a real dependence shows in them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dagcheck.common.arrays import Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation, group_count, lies_within
from dagcheck.data.sampling import SamplingDesign
from dagcheck.data.timeline import Timeline
from dagcheck.graph.statement import Statement
from dagcheck.run.engine_runs import EngineRuns, Results
from dagcheck.run.related.design import RowDesign
from dagcheck.run.testing import StageFunction, Testing
from dagcheck.stats.effective_size import FEWEST_TOTALS, adjust_for_effective_n
from dagcheck.stats.result import CIResult
from dagcheck.stats.transforms import cell_codes

# Rows that are compared with each other on a map. Two would lose half the rows to their means.
RUN = 4
# Slopes are alike between nearby runs of a map, so that variance is taken from this many regions.
REGIONS = 20
MAX_CROSSED_LEVELS = 100
# Shorter series cannot be halved, and their own levels cannot be told from their dynamics.
SHORTEST_SERIES = 7
# An estimate less its estimated bias has a standard error this much larger.
JACKKNIFE_ERROR = 1.15
MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Strata:
    about: Dependence
    codes: Ints
    clusters: Ints | None  # the independent units, once each stratum has its own mean
    crossed: tuple[Ints, ...] = ()  # further groupings that get their own means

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
        design = replace(data.design, clusters=self.clusters, relations=tuple(relations))
        variables = dict(data.variables)
        for name, codes in zip(self._names, (self.codes, *self.crossed), strict=True):
            variables[name] = Variable(name, "nominal", codes.astype(float), ("",) * (codes.max() + 1))
        table = Dataset(variables, design)
        return table if len(rows) == design.n else table.take(rows, variables)


def within_groups(
    testing: Testing,
    asked: Mapping[Statement, tuple[Relation, ...]],
    stages: Sequence[StageFunction],
    level: float,
) -> Results:
    """Test each statement with a mean for each group of its first relation, if it varies within them."""
    by_relations = defaultdict(list)
    for key, relations in asked.items():
        by_relations[relations].append(key)
    found: Results = {}
    for relations, keys in by_relations.items():
        for strata, inner in testing.once(relations, partial(_stratified, testing, relations)):
            left = {strata.given(key): key for key in keys if key not in found}
            for stratified, result in inner.run(stages, left, level).items():
                if not result.skipped:
                    modifier = result.modifier if result.modifier in left[stratified].given else None
                    found[left[stratified]] = replace(result, within=strata.about, modifier=modifier)
    return found


def _stratified(testing: Testing, relations: tuple[Relation, ...]) -> list[tuple[Strata, Testing]]:
    """Within a few declared clusters, the rows are searched for further relations."""
    found, reference = [], testing.reference
    for strata in strata_of(relations):
        rows = strata.rows(testing.data.design, testing.plan.rng("within"))
        table = strata.table(reference.data, relations, rows)
        design = RowDesign(table, testing.design.spare_on(rows) if testing.design.few_clusters else None)
        found.append((strata, Testing(EngineRuns(table, reference.engine, testing.plan), design)))
    return found


def halves_of(data: Dataset) -> Relation | None:
    """Return each series of a panel in two parts, if they are long enough."""
    timeline = data.design.timeline
    if timeline is None or timeline.series is None or Timeline(timeline).mean_length < SHORTEST_SERIES:
        return None
    rows, series = data.complete(data.variables), timeline.series
    middles = np.bincount(series, timeline.values * rows) / np.bincount(series, rows).clip(1)
    return Relation(Dependence("cluster"), 2 * series + (timeline.values > middles[series]))


def less_nickell_bias(whole: CIResult, half: CIResult, tolerance: float) -> CIResult:
    """Weaken a test within whole series by its bias, which the same test within their halves shows.

    Taking out the series' means biases a lagged trend (Nickell 1981), and twice as much in series half as
    long. So the difference of the two estimates is the bias (Dhaene and Jochmans 2015).
    """
    if not (half.effect and whole.effect and half.shape == whole.shape == "trend"):
        return whole
    kept = float(np.clip(2 - half.effect / whole.effect, 0.01, 1))
    return adjust_for_effective_n(whole, (kept / JACKKNIFE_ERROR) ** 2 * whole.n, 1.0, tolerance)


def strata_of(relations: Sequence[Relation]) -> Iterator[Strata]:
    """For the first of the relations, in the order in which to try them: a variable may not vary in some."""
    first = relations[0]
    if first.about.kind == "cluster":
        groupings = (each for each in relations if each.about.kind == "cluster")
        yield from _groups([each for each in groupings if each.about.declared == first.about.declared][:3])
    else:
        from scipy.spatial import KDTree  # slow to import

        runs = np.argsort(KDTree(first.values, leafsize=RUN).indices) // RUN
        yield Strata(first.about, runs, runs * REGIONS // (runs.max() + 1))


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
