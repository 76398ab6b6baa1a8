"""The paper's building block: fit a learner to a stratified share of the rows, and score it on the rest."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.dataset import Variable
from dagcheck.engines.base import Sample
from dagcheck.engines.cci.metrics import Classes, Forecasts, Numbers, Scorer
from dagcheck.engines.cci.tuning import with_parameters
from dagcheck.errors import Untestable
from dagcheck.regress.encoding import design_matrix, polynomial_design
from dagcheck.regress.learners import Learner, fit_estimator, make_learner
from dagcheck.stats.transforms import indicators, standardised

TRAIN_SHARE = 0.825
# A regressor's estimate of a probability can leave the unit interval.
SMALLEST_CHANCE = 1e-6


def paper_learner(learner: Learner, classify: bool) -> Learner:
    """A name as an estimator. XGBoost has its default settings, but for 120 trees at rate 0.1."""
    if not isinstance(learner, str):
        return learner
    model = make_learner(learner, np.random.default_rng(0), classify=classify)
    if learner in ("auto", "xgboost"):
        return type(model)(n_estimators=120, learning_rate=0.1)
    return model


@dataclass(frozen=True)
class _Target:
    variable: Variable
    classes: bool
    columns: Floats  # what is regressed: an indicator for each class, or one standardised column
    learner: Learner
    own_units: bool

    def forecasts(self, fitted: Floats, rows: Mask) -> Forecasts:
        if self.classes:
            chances = fitted.clip(SMALLEST_CHANCE)
            chances /= chances.sum(axis=1, keepdims=True)
            return Classes(self.columns[rows].argmax(axis=1), chances.T[None])
        values = self.variable.values if self.own_units else self.columns[:, 0]
        unit = float(np.ptp(values) / np.ptp(self.columns))
        errors = fitted[:, 0] - self.columns[rows, 0]
        spread = unit * max(math.sqrt(np.mean(errors**2)), 1e-9)
        return Numbers(values[rows], (values[rows] + unit * errors)[None], spread)


class Holdout:
    """Predicts `sample.y` from `sample.x` and the conditioning set. Several targets' scores are averaged."""

    def __init__(
        self,
        sample: Sample,
        learner: Learner,
        parameters: Mapping[str, object],
        scorer: Scorer,
        train_share: float = TRAIN_SHARE,
    ) -> None:
        self.sample, self.scorer, self.train_share = sample, scorer, train_share
        self.targets = [self._target(variable, learner, parameters) for variable in sample.y]
        self.probe = design_matrix(sample.x, sample.n)
        self.conditioning = polynomial_design(sample.given, sample.n)
        first = self.targets[0]
        self.sign = scorer.sign(first.forecasts(first.columns, np.ones(sample.n, dtype=bool)))
        # Numbers are stratified by quartile, as caret's createDataPartition does.
        values = first.variable.values
        strata = values if first.classes else np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
        self._strata = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]

    def _target(self, variable: Variable, learner: Learner, parameters: Mapping[str, object]) -> _Target:
        classes = self.scorer.as_classes(variable)
        columns = indicators(variable.values) if classes else standardised(variable.values)[:, None]
        model = with_parameters(paper_learner(learner, classes), parameters)
        # An average over several targets must not depend on their units.
        return _Target(variable, classes, columns, model, own_units=len(self.sample.y) == 1)

    def features(self, probe: Floats) -> Floats:
        return np.hstack([probe, self.conditioning])

    def split(self, rng: np.random.Generator) -> Mask:
        """The training rows."""
        train = np.zeros(self.sample.n, dtype=bool)
        for rows in self._strata:
            train[rng.permutation(rows)[: math.ceil(self.train_share * len(rows))]] = True
        if np.count_nonzero(~train) < 2:
            raise Untestable(f"{self.sample.n} rows leave too few to hold out")
        return train

    def fit(self, features: Floats, rng: np.random.Generator) -> Callable[[Floats], list[Forecasts]]:
        """Fit on a new split. The result forecasts that split's held-out rows from any such `features`."""
        train = self.split(rng)
        fits = [(t, fit_estimator(t.learner, features[train], t.columns[train], rng)) for t in self.targets]
        return lambda given: [target.forecasts(fit(given[~train]), ~train) for target, fit in fits]

    def forecasts(self, rng: np.random.Generator, *, shuffled: bool) -> list[Forecasts]:
        features = self.features(rng.permutation(self.probe) if shuffled else self.probe)
        return self.fit(features, rng)(features)

    def score(self, forecasts: list[Forecasts]) -> float:
        return float(np.mean([self.scorer.score(each) for each in forecasts]))

    def scores(self, count: int, rng: np.random.Generator, *, shuffled: bool) -> Floats:
        return np.array([self.score(self.forecasts(rng, shuffled=shuffled)) for _ in range(count)])

    def contributions(self, repeats: int, rng: np.random.Generator) -> Mapping[str, float]:
        """For each predictor, how much worse the held-out score gets when its values are shuffled."""
        sample, losses = self.sample, {}
        features = self.features(self.probe)
        fits = [self.fit(features, rng) for _ in range(repeats)]
        intact = [self.score(forecast(features)) for forecast in fits]
        for shuffled in sample.x + sample.given:
            scores = [self.score(forecast(self._with_shuffled(shuffled, rng))) for forecast in fits]
            losses[shuffled.name] = self.sign * float(np.mean(intact) - np.mean(scores))
        return dict(sorted(losses.items(), key=lambda item: -item[1]))

    def _with_shuffled(self, shuffled: Variable, rng: np.random.Generator) -> Floats:
        n = self.sample.n
        x, given = (
            tuple(v.take(rng.permutation(n)) if v is shuffled else v for v in part)
            for part in (self.sample.x, self.sample.given)
        )
        return np.hstack([design_matrix(x, n), polynomial_design(given, n)])
