"""The gain in held-out score from knowing the other side: as observed, and with like rows permuted."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import ALL_ROWS, Floats, Ints, Rows
from dagcheck.data.sampling import SamplingDesign, variance_inflation
from dagcheck.engines.cci import neighbours
from dagcheck.engines.cci.conditioning import Covariates
from dagcheck.engines.cci.corrector import Corrector
from dagcheck.engines.cci.forecasts import Baseline
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.tail import sequential_test
from dagcheck.stats.gcm import gcm
from dagcheck.stats.result import CIResult

CHUNK_CELLS = 60_000  # keeps a batch of permutations in the processor's cache
# In the search for like rows, the weight of the conditioning columns themselves against the forecasts.
POINT_DISTANCE = 0.2
# Above this p-value the strongest shape is a matter of chance, so the effect is that of the plain residuals.
SHAPE_LEVEL = 0.05
# A forecast that got no better is no evidence, even if permutations do worse still. They do where the two
# sides err in different rows. Otherwise over a quarter of them gain, and this floor changes nothing.
NO_GAIN_PVALUE = 0.25
# Looking for many shapes, it finds a trend about as often as a trend test at this share of the level.
TREND_LEVEL_SHARE = 0.07


class Contest:
    """Predicts `y` from `x`. With `either`, also `x` from `y`, and the larger gain counts every time."""

    def __init__(
        self,
        x: Sequence[Baseline],
        y: Sequence[Baseline],
        covariates: Covariates,
        scorer: Scorer,
        either: bool,
    ) -> None:
        self.n, self.scorer = covariates.n, scorer
        if covariates.cells is None:
            positions = [baseline.embedding for baseline in (*x, *y)]
            strata = neighbours.shared_strata(covariates.given, _residuals(x), _residuals(y))
            blocks = neighbours.like_rows(np.hstack([*positions, POINT_DISTANCE * covariates.points]), strata)
            self._inflation = _inflation(x, y, self.n)
        else:
            blocks, self._inflation = covariates.cells, 1.0
        pairs = [(x, y), (y, x)] if either else [(x, y)]
        self.directions = [Corrector(*pair, covariates, blocks, scorer) for pair in pairs]
        self._shuffler = neighbours.Shuffler(blocks)

    def observed(self, rows: Rows = ALL_ROWS) -> Floats:
        """The gain in each direction."""
        return self._merits(np.arange(self.n)[None], rows)[:, 0] - self._merits_without(rows)

    def null(self, count: int, rng: np.random.Generator, rows: Rows = ALL_ROWS) -> Floats:
        step = max(CHUNK_CELLS // (self.n * max(direction.width for direction in self.directions)), 1)
        sizes = [min(step, count - done) for done in range(0, count, step)]
        merits = np.hstack([self._merits(self._shuffler.draw(size, rng), rows) for size in sizes])
        gains = (merits.T - self._merits_without(rows)).max(axis=1)
        return np.where(gains > 0, self._inflation * gains, gains)

    def _merits(self, shuffles: Ints, rows: Rows) -> Floats:
        """Scores, signed so that higher is better, by direction and permutation."""
        inverses = np.empty_like(shuffles)
        inverses.ravel()[shuffles + self.n * np.arange(len(shuffles))[:, None]] = np.arange(self.n)
        merits = []
        for direction in self.directions:
            merits.append(direction.sign * direction.scores(direction.corrections(shuffles, inverses), rows))
            # Seen from the other side, the same pairing of rows is the inverse permutation.
            shuffles, inverses = inverses, shuffles
        return np.array(merits)

    def _merits_without(self, rows: Rows) -> Floats:
        return np.array([direction.sign * direction.score_without(rows) for direction in self.directions])

    def test(self, permutations: int, rng: np.random.Generator) -> tuple[CIResult, Floats]:
        """The result, and the null gains behind it."""
        gains = self.observed()
        gain, direction = float(gains.max()), self.directions[gains.argmax()]
        log_pvalue, null, fitted = sequential_test(gain, lambda count: self.null(count, rng), permutations)
        if gain <= 0:
            log_pvalue, fitted = max(log_pvalue, math.log(NO_GAIN_PVALUE)), False
        pvalue, without = math.exp(log_pvalue), direction.score_without(ALL_ROWS)
        effect = _effect(direction, pvalue, rng)
        details = {
            "metric": self.scorer.name,
            "predicted": tuple(target.variable.name for target in direction.targets),
            "score_without": without,
            "score_with": without + direction.sign * gain,
            "permutations": len(null),
            "fitted_tail": fitted,
        }
        return replace(
            effect,
            pvalue=pvalue,
            log_pvalue=log_pvalue,
            statistic=gain,
            details=details,
            level_share=TREND_LEVEL_SHARE,
        ), null


def _residuals(side: Sequence[Baseline]) -> Floats:
    return np.hstack([baseline.plain_residuals for baseline in side])


def _inflation(x: Sequence[Baseline], y: Sequence[Baseline], n: int) -> float:
    """How much more the observed gain varies than the permuted ones.

    Both sides' leftovers lack the directions that were fitted, which a permutation forgets. And distrusting
    the rows that hold the errors must not make the small remainder look precise.
    """
    fitted_df = math.sqrt(math.prod(max(baseline.fit.fitted_df for baseline in side) for side in (x, y)))
    return float(variance_inflation(n, fitted_df)) * math.prod(
        max(baseline.concentration for baseline in side) for side in (x, y)
    )


def _effect(direction: Corrector, pvalue: float, rng: np.random.Generator) -> CIResult:
    """The size and shape of the dependence, on the scale of a correlation, and whose shape it is."""
    probes, targets = direction.probes, direction.targets
    units = SamplingDesign(probes[0].n).jackknife()
    predictor, outcome = direction.strongest()
    if pvalue > SHAPE_LEVEL or (predictor.weight == outcome.weight == 1):
        plain = gcm(_residuals(probes), _residuals(targets), units, 0.0, "quadratic", rng)
        nominal = any(each.variable.kind == "nominal" for each in (*probes, *targets))
        return replace(plain, shape="categories" if nominal else plain.shape)
    group, side = (outcome, targets) if outcome.weight < 1 else (predictor, probes)
    found = gcm(predictor.columns, outcome.columns, units, 0.0, "quadratic", rng)
    assert found.effect is not None and found.effect_interval is not None
    low, high = sorted(math.copysign(1, found.effect) * end for end in found.effect_interval)
    unsigned = replace(
        found, effect=abs(found.effect), effect_interval=(max(low, 0.0), high), shape=group.shape
    )
    return replace(unsigned, side=side[0].variable.name) if len(side) == 1 else unsigned
