"""The columns that the order of the rows fixes: those by which they are sorted, and those that cycle.

Such a key makes rows alike along the order, in itself and in whatever depends on it. That looks like
autocorrelation just when a statement is false, so the order counts only for what the keys leave unexplained.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Variable
from dagcheck.data.matching import loose
from dagcheck.data.spare import TIME_NAME, SpareColumn
from dagcheck.stats.transforms import cell_codes, without_curves

FEW_LEVELS = 9
# The share of its changes in which a sorted number may turn back, a growing series fall, and a cycle break.
TURNS, GROWING, BREAKS = 0.02, 0.2, 0.1
# Labels take turns if neighbours agree this share as often as by chance, and so many standard errors less.
TAKING_TURNS, TURNS_SCORE = 0.6, 4.0
FEWEST_CHANGES, LONGEST_CYCLE, GROWTH_ROWS = 8, 60, 5000
# A key's effect is followed in this many curved pieces, and no block averages fewer rows than this.
PIECES, ROWS_PER_BLOCK = 8, 15


@dataclass(frozen=True)
class _Column:
    name: str
    codes: Ints  # in order of value, for the rows in their order
    categorical: bool

    @cached_property
    def steps(self) -> Ints:
        return np.diff(self.codes, prepend=self.codes[0])

    @cached_property
    def runs(self) -> int:
        return 1 + int(np.count_nonzero(self.steps))

    @property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def is_label(self) -> bool:
        return self.categorical or self.levels <= FEW_LEVELS

    @property
    def turns(self) -> Mask:
        return min(self.steps > 0, self.steps < 0, key=np.count_nonzero)

    @property
    def alternates(self) -> bool:
        """As the two sexes of pairs do, or cases and their controls, in whichever order each pair stands."""
        n = len(self.codes)
        by_chance = float(np.sum(np.bincount(self.codes) ** 2)) / n
        return self.is_label and n - self.runs < min(
            TAKING_TURNS * by_chance, by_chance - TURNS_SCORE * by_chance**0.5
        )

    @property
    def period(self) -> int | None:
        """Of a column that cycles, as treatments do that are dealt out in turn, and the days of the week."""
        starts = np.flatnonzero(self.steps)
        returns = starts[self.codes[starts] == self.codes[starts[:1]]] if len(starts) else starts
        if len(returns) < 2 or not (self.categorical or self.levels <= LONGEST_CYCLE):
            return None
        period = int(np.median(np.diff(returns)))
        breaks = np.count_nonzero(self.codes[period:] != self.codes[:-period])
        return (
            period
            if self.alternates or (2 * period <= len(self.codes) and breaks <= BREAKS * self.runs)
            else None
        )


class Sorting:
    """Labels that come in blocks, within those at most one number that keeps its direction, and cycles."""

    def __init__(self, order: Ints, nodes: Sequence[Variable], spare: Sequence[SpareColumn]) -> None:
        def column(name: str, values: np.ndarray, categorical: bool) -> _Column:
            return _Column(name, np.unique(values, return_inverse=True)[1][order], categorical)

        n, own = len(order), [column(each.name, each.values, each.categorical) for each in nodes]
        # Many labels outside the graph are clusters, and a counter of rows is the order itself.
        others = [
            column(each.name, each.codes, False)
            for each in spare
            if each.codes.max() < FEW_LEVELS
            or (each.numbers is not None and not _counts(each.numbers[order]))
        ]
        candidates = own + [other for other in others if other.is_label]
        self.periods = {each.name: period for each in candidates if (period := each.period)}
        cycling, self.keys = [each for each in candidates if each.name in self.periods], set(self.periods)
        starts, blocks = np.zeros(n, dtype=bool), 1
        for each in sorted(own + others, key=lambda each: each.runs):
            if each.is_label and 1 < each.runs <= min(2 * each.levels * blocks, n / ROWS_PER_BLOCK):
                starts |= each.steps != 0
                self.keys.add(each.name)
                blocks = each.runs
        numbers = {
            each.name: each for each in own + others if not each.is_label and each.runs > FEWEST_CHANGES
        }
        turns = {name: np.count_nonzero(each.turns & ~starts) / each.runs for name, each in numbers.items()}
        self._degree = 0
        if turns and turns[key := min(turns, key=turns.__getitem__)] <= TURNS and key not in self.keys:
            self.keys.add(key)
            starts |= numbers[key].turns | (np.arange(n) % max(-(-n // PIECES), 2 * ROWS_PER_BLOCK) == 0)
            self._degree = 2
        self.order = order
        self._place = np.argsort(order)
        # The factors of an experiment interact, and their cells may hold one row each. A calendar's do not.
        calendar = [each.codes for each in cycling if TIME_NAME.fullmatch(loose(each.name))]
        factors = [each.codes for each in cycling if not TIME_NAME.fullmatch(loose(each.name))]
        self._pieces = cell_codes([starts.cumsum(), *factors])[self._place]
        self._cycles = [codes[self._place] for codes in calendar]

    def unexplained(self, values: Floats, rows: Mask) -> Floats:
        position = self._place / len(values)
        for codes in self._cycles:
            values = without_curves(values, codes, position, rows, degree=0)
        return without_curves(values, self._pieces, position, rows, self._degree)


def keeps_direction(variable: Variable, order: Ints) -> bool:
    """As a series does that grows steadily. Sorting does this to one number only."""
    if variable.kind == "curve" or variable.categorical:
        return False
    steps = np.diff(variable.values[order[:GROWTH_ROWS]])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(rises + falls > FEWEST_CHANGES and min(rises, falls) <= GROWING * (rises + falls))


def _counts(numbers: Floats) -> bool:
    return bool((np.abs(np.diff(numbers)) == 1).mean() > 1 - BREAKS)
