"""The Z-only fits of one conditioning set on one set of rows, made once for all statements that need them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dagcheck.data.dataset import Variable
from dagcheck.engines.base import Sample
from dagcheck.engines.cci.conditioning import Covariates, Learned
from dagcheck.engines.cci.forecasts import Baseline, ClassBaseline, NumberBaseline
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.permutation import Contest
from dagcheck.engines.cci.tuning import with_parameters
from dagcheck.regress.boosting import boosted_trees
from dagcheck.regress.learners import Learner, classifiable, is_classifier


def fast_learner(learner: Learner) -> Learner:
    """Plain trees will do, because the smoother that is stacked on them does the smooth part."""
    return boosted_trees() if isinstance(learner, str) and learner in ("auto", "xgboost") else learner


class Fits:
    """Every fit has the same seed, so no result depends on which other statements are tested."""

    def __init__(
        self, sample: Sample, learner: Learner, parameters: Mapping[str, Any], scorer: Scorer
    ) -> None:
        self._plan, self._given = sample.plan, sample.given
        self._learner, self._parameters, self._scorer = learner, parameters, scorer
        self.covariates = Covariates(sample.given, sample.n)
        self._smooth: dict[str, Baseline] = {}
        self._learned: dict[str, Learned] = {}

    def serves(self, sample: Sample) -> bool:
        """Whether another statement's sample has the same values in every column that was fitted."""
        fitted = {
            each.name: each for each in (*self._given, *(old.variable for old in self._smooth.values()))
        }
        return sample.n == self.covariates.n and all(
            np.array_equal(each.values, fitted[each.name].values)
            for each in sample.given + sample.x + sample.y
            if each.name in fitted
        )

    def contest(self, sample: Sample, *, either: bool, with_learner: bool) -> Contest:
        baselines = [self._smoothed(variable) for variable in sample.x + sample.y]
        if with_learner:
            stacked = self.covariates.stacked([self._learn(baseline) for baseline in baselines])
            baselines = [self._kind(first.variable)(first.variable, stacked, first) for first in baselines]
        cut = len(sample.x)
        return Contest(baselines[:cut], baselines[cut:], self.covariates, self._scorer, either)

    def _kind(self, variable: Variable) -> type[ClassBaseline | NumberBaseline]:
        classes = variable.kind == "nominal" or self._scorer.as_classes(variable)
        return ClassBaseline if classes else NumberBaseline

    def _smoothed(self, variable: Variable) -> Baseline:
        if variable.name not in self._smooth:
            self._smooth[variable.name] = self._kind(variable)(variable, self.covariates.smoother)
        return self._smooth[variable.name]

    def _learn(self, baseline: Baseline) -> Learned:
        name = baseline.variable.name
        if name not in self._learned:
            learner = with_parameters(fast_learner(self._learner), self._parameters)
            if is_classifier(learner) and not classifiable(baseline.variable):
                learner = fast_learner("auto")
            rng = self._plan.rng("learner")
            self._learned[name] = self.covariates.learn(learner, baseline, rng)
        return self._learned[name]
