"""How many independent rows two residuals are worth, and a result corrected for that.

A sum of products varies more than its rows suggest only if *both* factors are alike between related rows.
The factor is a sum over classes of pairs: their number, times the two residuals' correlations there
(Bartlett 1935; Clifford, Richardson and Hémon 1989).
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.sampling import SamplingDesign
from dagcheck.stats import effects
from dagcheck.stats.pair_classes import PairClasses
from dagcheck.stats.result import CIResult
from dagcheck.stats.tails import sidak_log

# The standard errors by which close rows must be alike. Both sides have to pass, so the bar can be low.
ALIKE_SCORE = 2.0
# Fewer groups than this have too few totals for a variance.
FEWEST_TOTALS = 15
# A likelihood ratio on this many fewer rows has the tail of a t statistic.
SPENT_ROWS = 1.5


@dataclass(frozen=True)
class ResidualPair:
    """The two columns whose products a test adds up. They are zero outside its `rows`."""

    x: Floats
    y: Floats
    rows: Mask

    @classmethod
    def on(cls, n: int, rows: Ints | Mask, x: Floats, y: Floats) -> "ResidualPair":
        """From residuals on some of `n` rows. Of matrices, it takes the pair that covaries most."""
        if x.ndim > 1:
            left, _, right = np.linalg.svd(x.T @ y)
            x, y = x @ left[:, 0], y @ right[0]
        columns, used = np.zeros((2, n)), np.zeros(n, dtype=bool)
        columns[:, rows], used[rows] = (x, y), True
        return cls(columns[0], columns[1], used)

    @cached_property
    def squared_correlation(self) -> float:
        return float((self.x @ self.y) ** 2 / ((self.x @ self.x) * (self.y @ self.y)))


class Correlogram:
    """Both sides' correlations in each class of pairs, in standard errors."""

    def __init__(self, classes: PairClasses, pair: ResidualPair) -> None:
        counts, self._n = classes.counts(pair.rows), int(np.count_nonzero(pair.rows))
        varies = pair.x.any() and pair.y.any()
        used = (counts > 0) & varies
        self._counts, self._shared = counts[used], pair.squared_correlation if varies else 0.0
        self._x, self._y = (
            classes.sums(side)[used] * self._n / ((side @ side) * np.sqrt(2 * self._counts))
            for side in (pair.x, pair.y)
        )
        # Where the sides go together, so do their sampling errors in each class.
        self._overlap = float(self._x @ self._y) - self._shared * len(self._counts)

    @property
    def inflation(self) -> float:
        """The variance of the sum of products, over what it would be on independent rows."""
        return max(1 + 2 * self._overlap / self._n, 1.0)

    @property
    def closeness(self) -> list[tuple[float, float]]:
        """For each side, the correlation between the closest pairs, about one for each row, and its score."""
        counts = self._counts[self._counts.cumsum() - self._counts < self._n]
        pairs = max(float(counts.sum()), 1.0)
        scores = [float(side[: len(counts)] @ np.sqrt(counts / pairs)) for side in (self._x, self._y)]
        return [(score * math.sqrt(2 / pairs), score) for score in scores]

    @property
    def is_evident(self) -> bool:
        """Whether related rows are alike beyond chance on one side, and in the same pattern on the other."""
        # Sides that go together pass or fail together, and are then one piece of evidence and not two.
        least = ALIKE_SCORE * (1 + self._shared)
        # Any one class, such as the lag of a season, may also stand out from all the others.
        peak = least + math.sqrt(2 * math.log(max(len(self._counts), 1)))
        patterns = [
            np.linalg.norm(side)
            for side, (_, score) in zip((self._x, self._y), self.closeness, strict=True)
            if score > least or np.abs(side).max(initial=0) > peak
        ]
        return bool(patterns and self._overlap > least * max(patterns))


def cluster_inflation(groups: Ints, pair: ResidualPair) -> float:
    """The same from the groups' own totals, which assumes nothing about the pattern inside a group."""
    design = SamplingDesign(int(np.count_nonzero(pair.rows)), clusters=groups[pair.rows])
    products = (pair.x * pair.y)[pair.rows]
    if design.effective_units < FEWEST_TOTALS or not products.var():
        return 1.0
    return max(design.jackknife().variance(products) * design.n / float(products.var()), 1.0)


def widened(result: CIResult, effective_n: float, covered: float, tolerance: float) -> CIResult:
    """The result on so many independent rows. Its own variance was already `covered` times that of all."""
    df = result.df or 1.0
    kept = min(max(effective_n - SPENT_ROWS - df / 2, 0.01) * covered / result.n, 1.0)
    log_pvalue = sidak_log(result.log_pvalue or 0.0, result.level_share)
    statistic = kept * effects.chi_square_quantile(log_pvalue, df)
    log_pvalue = sidak_log(effects.chi_square_log_tail(statistic, df), 1 / result.level_share)
    assert result.effect is not None and result.standard_error is not None and result.effect_interval
    error, beyond, effect = result.standard_error / math.sqrt(kept), None, result.effect
    if result.pvalue_beyond is not None:
        beyond = effects.pvalue_beyond(effect, error, tolerance, df) / result.level_share
        beyond = min(max(beyond, result.pvalue_beyond), 1.0)
    if result.shape == "trend" and abs(effect) < 1:
        own = (result.effect_interval[1] - result.effect_interval[0]) / (2 * effects.Z_95)
        interval = effects.effect_interval(effect, own / math.sqrt(kept))
    else:
        low, high = (effect + (end - effect) / math.sqrt(kept) for end in result.effect_interval)
        interval = (max(low, min(effect, 0.0)), min(high, 1.0))
    return replace(
        result,
        pvalue=math.exp(log_pvalue),
        log_pvalue=log_pvalue,
        pvalue_beyond=beyond,
        effect_interval=interval,
        standard_error=max(effective_n - 3, 0.25) ** -0.5,
        effective_n=effective_n,
    )
