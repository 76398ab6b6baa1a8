"""The small model that corrects one side's Z-only forecast with what is left over of the other side.

It is linear, with orthogonal predictors and fixed shrinkage. So each row's prediction from all the other rows
has a closed form, and refitting the model under a permutation costs two matrix products.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Rows
from dagcheck.engines.cci import neighbours
from dagcheck.engines.cci.conditioning import Covariates
from dagcheck.engines.cci.forecasts import Baseline
from dagcheck.engines.cci.groups import (
    INTERACTION_WEIGHT,
    LEVELS_INTERACTION_WEIGHT,
    Group,
    column_weights,
    decorrelated,
)
from dagcheck.engines.cci.metrics import Scorer, log_loss
from dagcheck.errors import Untestable

# The share of its least-squares slope that a trend keeps.
SHRINKAGE = 0.6
MAX_INTERACTING = 4


class Corrector:
    """Predicts `targets` from `probes`. Several targets' scores are added up."""

    def __init__(
        self,
        probes: Sequence[Baseline],
        targets: Sequence[Baseline],
        covariates: Covariates,
        blocks: Ints,
        scorer: Scorer,
    ) -> None:
        self.probes, self.targets, self.scorer, n = probes, targets, scorer, covariates.n
        groups = [group for probe in probes for group in probe.predictors]
        groups += _interactions(probes, covariates.modifiers)
        self.predictors = decorrelated(
            [replace(g, columns=neighbours.centred(g.columns, blocks)) for g in groups], n
        )
        if not self.predictors:
            raise Untestable.fixed([p.variable.name for p in probes], [v.name for v in covariates.given])
        self.outcomes = [group for target in targets for group in target.outcomes]
        self._x, self._y = _rows(self.predictors), _rows(self.outcomes)
        self.width = len(self._y)
        shrinkage = SHRINKAGE * np.outer(column_weights(self.outcomes), column_weights(self.predictors))
        # With many slopes, their noise would make even no correction at all look like a good one.
        self._shrinkage = (shrinkage / max(float(np.linalg.norm(shrinkage)), 1) / n).astype(np.float32)
        self._own_share = self._shrinkage @ self._x**2
        self._cuts = np.cumsum([len(column_weights(target.outcomes)) for target in targets])
        self._no_correction = np.zeros_like(self._y[None])
        first = targets[0].forecasts(self._no_correction[:, : self._cuts[0]], slice(None))
        self.sign = scorer.sign(targets[0].in_units(first, slice(None)))

    def corrections(self, shuffles: Ints, inverses: Ints) -> Floats:
        """Each row's outcomes as the other rows predict them, if outcome `shuffle[i]` meets predictor `i`."""
        count, n = shuffles.shape
        y = self._y.take(shuffles, axis=1)
        slopes = (y.reshape(-1, n) @ self._x.T).reshape(self.width, count, -1) * self._shrinkage[:, None]
        predicted = (slopes.reshape(-1, len(self._x)) @ self._x).reshape(y.shape)
        predicted -= y * self._own_share[:, None]
        back = inverses + n * np.arange(count)[:, None]
        return predicted.reshape(self.width, -1).take(back, axis=1).transpose(1, 0, 2)

    def scores(self, corrections: Floats, rows: Rows) -> Floats:
        total = np.zeros(len(corrections))
        parts = np.split(corrections[..., rows], self._cuts[:-1], axis=1)
        for target, part in zip(self.targets, parts, strict=True):
            forecasts = target.forecasts(part, rows)
            if self.scorer.score is not log_loss:
                forecasts = target.in_units(forecasts, rows, standard=len(self.targets) > 1)
            total += self.scorer.score(forecasts)
        return total

    def score_without(self, rows: Rows) -> float:
        return float(self.scores(self._no_correction, rows)[0])

    def strongest(self) -> tuple[Group, Group]:
        """The predictors and outcomes that account for most of the gain."""

        def gain(pair: tuple[Group, Group]) -> float:
            products = pair[0].columns.T @ pair[1].columns
            return float(pair[0].weight * pair[1].weight * (products**2 - len(pair[0].columns)).sum())

        return max(
            ((predictor, outcome) for predictor in self.predictors for outcome in self.outcomes), key=gain
        )


def _interactions(probes: Sequence[Baseline], modifiers: Floats) -> list[Group]:
    main = np.hstack([probe.predictors[0].columns for probe in probes])
    if not modifiers.size or main.shape[1] > MAX_INTERACTING:
        return []
    products = (main[:, :, None] * modifiers[:, None]).reshape(len(main), -1)
    unordered = all(probe.predictors[0].shape == "categories" for probe in probes)
    weight = LEVELS_INTERACTION_WEIGHT if unordered else INTERACTION_WEIGHT
    return [Group("interaction", weight / modifiers.shape[1] ** 0.5, products)]


def _rows(groups: Sequence[Group]) -> Floats:
    return np.vstack([group.columns.T for group in groups]).astype(np.float32, order="C")
