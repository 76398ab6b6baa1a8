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
from dagcheck.stats.result import CIResult, log_pvalue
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


class Autocorrelation:
    """One column's correlation within each class of pairs. `scores` has them in standard errors."""

    def __init__(self, classes: PairClasses, values: Floats, rows: Mask) -> None:
        counts, self._n = classes.counts(rows), int(np.count_nonzero(rows))
        self._counts = counts[counts > 0]
        variance = max(float(values @ values), 1e-300) / self._n
        self.scores = classes.sums(values)[counts > 0] / (variance * np.sqrt(2 * self._counts))

    def closest(self, least: float = ALIKE_SCORE) -> float:
        """Return the correlation of the closest pairs, about one for each row, or 0 if it may be chance."""
        close = self._counts.cumsum() - self._counts < self._n
        pairs = max(float(self._counts[close].sum()), 1.0)
        score = float(self.scores[close] @ np.sqrt(self._counts[close] / pairs))
        return score * math.sqrt(2 / pairs) if score > least else 0.0

    def most_distant(self) -> float:
        """Return the correlation in the later half of the classes."""
        half = len(self.scores) // 2
        counts = self._counts[half:]
        return float(self.scores[half:] @ np.sqrt(2 * counts) / max(counts.sum(), 1))

    def evident(self, least: float = ALIKE_SCORE) -> float:
        """The same, or more if one class stands out from all the others, as the lag of a season does."""
        sizes = np.abs(self.scores)
        standing = sizes > least + math.sqrt(2 * math.log(max(len(sizes), 1)))
        # A class of few pairs, such as a trend, counts for no more than its share of the rows.
        counts = self._counts[standing]
        peaks = sizes[standing] * np.sqrt(2 * counts) / counts.clip(2 * self._n)
        return max(self.closest(least), float(peaks.max(initial=0)))


class Correlogram:
    """The autocorrelations of both sides of a statement."""

    def __init__(self, classes: PairClasses, pair: ResidualPair) -> None:
        self.sides = [Autocorrelation(classes, side, pair.rows) for side in (pair.x, pair.y)]
        self._n = int(np.count_nonzero(pair.rows))
        self._shared = pair.squared_correlation if pair.x.any() and pair.y.any() else 0.0
        # Where the sides go together, so do their sampling errors in each class.
        x, y = (side.scores for side in self.sides)
        self._overlap = float(x @ y) - self._shared * len(x)

    @property
    def inflation(self) -> float:
        """The design effect: the variance of the sum of products, over that on independent rows."""
        return max(1 + 2 * self._overlap / self._n, 1.0)

    @property
    def is_evident(self) -> bool:
        """Whether related rows are alike beyond chance on one side, and in the same pattern on the other."""
        # Sides that go together pass or fail together, and are then one piece of evidence and not two.
        least = ALIKE_SCORE * (1 + self._shared)
        patterns = [np.linalg.norm(side.scores) for side in self.sides if side.evident(least)]
        return bool(patterns and self._overlap > least * max(patterns))


def cluster_inflation(groups: Ints, pair: ResidualPair) -> float:
    """The same from the groups' own totals, which assumes nothing about the pattern inside a group."""
    design = SamplingDesign(int(np.count_nonzero(pair.rows)), clusters=groups[pair.rows])
    products = (pair.x * pair.y)[pair.rows]
    if design.effective_units < FEWEST_TOTALS or not products.var():
        return 1.0
    return max(design.jackknife().variance(products) * design.n / float(products.var()), 1.0)


def adjust_for_effective_n(
    result: CIResult, effective_n: float, modeled: float, tolerance: float
) -> CIResult:
    """Restate a result for so many independent rows. Its variance already had the design effect `modeled`.

    The p-value is taken back to a chi-square statistic, so this serves for any engine.
    """
    df = result.df or 1.0
    kept = min(max(effective_n - SPENT_ROWS - df / 2, 0.01) * modeled / result.n, 1.0)
    statistic = kept * effects.chi_square_quantile(sidak_log(log_pvalue(result), result.level_share), df)
    log_p = sidak_log(effects.chi_square_log_tail(statistic, df), 1 / result.level_share)
    adjusted = replace(result, pvalue=math.exp(log_p), log_pvalue=log_p, effective_n=effective_n)
    if result.effect is None or not result.standard_error:
        return replace(adjusted, effect_interval=None, standard_error=None)
    # The interval takes its width from the test (Miettinen 1976), so that the two cannot disagree.
    effect, score = float(np.clip(result.effect, -0.9999, 0.9999)), math.sqrt(max(statistic, 1e-12))
    if result.shape == "trend":
        length, usual = abs(effect), max(effective_n - 3, 0.25) ** -0.5
        error = math.atanh(length) / score if score > 1 else max(usual, math.atanh(length))
        low, high = (math.tanh(math.atanh(effect) + z * error) for z in (-effects.Z_95, effects.Z_95))
        adjusted = replace(adjusted, effect_interval=(low, high), standard_error=error)
    else:
        length = math.hypot(effect, math.sqrt(df - 1) * result.standard_error)
        error = max(result.standard_error / math.sqrt(kept), length / max(score, 1))
        low, high = effects.effect_interval(length, error, df, signed=False)
        interval = (min(low, result.effect), max(high, result.effect))
        adjusted = replace(adjusted, effect_interval=interval, standard_error=error)
    if result.pvalue_beyond is None:
        return adjusted
    beyond = effects.pvalue_beyond(length, length / score, tolerance, df) / result.level_share
    return replace(adjusted, pvalue_beyond=min(max(beyond, result.pvalue_beyond), 1.0))
