"""Held-out scores. Each takes a stack of forecasts, so that many permutations are scored in one call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.common.validation import one_of
from dagcheck.data.dataset import Variable
from dagcheck.errors import EngineError
from dagcheck.regress.learners import classifiable

METRICS = ("auto", "logloss", "kappa", "rmse", "mae")
# The ratio of a logistic distribution's scale to its standard deviation.
LOGISTIC_SCALE = 3**0.5 / np.pi


@dataclass(frozen=True)
class Classes:
    """Forecasts of a categorical variable."""

    truth: Ints  # codes from 0
    probabilities: Floats  # forecast, class, row

    @property
    def predicted(self) -> Ints:
        return np.asarray(self.probabilities.argmax(axis=1))


@dataclass(frozen=True)
class Numbers:
    """Forecasts of a number."""

    truth: Floats
    predicted: Floats  # forecast, row
    spread: Floats | float = 1.0  # the forecast standard deviation, which only the log loss reads


Forecasts = Classes | Numbers


def log_loss(forecasts: Forecasts) -> Floats:
    """Minus the log of the probability of what happened. A number is forecast by a logistic density."""
    if isinstance(forecasts, Classes):
        chances = forecasts.probabilities[:, forecasts.truth, np.arange(len(forecasts.truth))]
        return np.asarray(-np.log(np.maximum(chances, 1e-15)).mean(axis=1, dtype=float))
    scale = LOGISTIC_SCALE * forecasts.spread
    error = np.abs(forecasts.truth - forecasts.predicted) / scale
    return np.asarray((error + np.log(scale * (1 + np.exp(-error)) ** 2)).mean(axis=1, dtype=float))


def kappa(forecasts: Forecasts) -> Floats:
    """Cohen's kappa: agreement beyond chance, which is 0 where chance alone agrees fully."""
    predicted = forecasts.predicted.astype(int)
    truth = forecasts.truth.astype(int)
    shares = np.bincount(truth, minlength=predicted.max() + 1) / len(truth)
    agreed, chance = (predicted == truth).mean(axis=1), shares[predicted].mean(axis=1)
    return np.asarray((agreed - chance) / np.where(chance < 1, 1 - chance, np.inf))


def rmse(forecasts: Forecasts) -> Floats:
    errors = forecasts.truth - forecasts.predicted
    # Dividing first keeps the squares of 1e200 finite.
    unit = max(float(np.abs(errors).max()), np.finfo(float).tiny)
    return np.asarray(unit * np.sqrt(((errors / unit) ** 2).mean(axis=1)))


def mae(forecasts: Forecasts) -> Floats:
    return np.asarray(np.abs(forecasts.truth - forecasts.predicted).mean(axis=1))


BUILT_IN = {"logloss": log_loss, "kappa": kappa, "rmse": rmse, "mae": mae}


@dataclass(frozen=True)
class Metric:
    """Your own score for the CCI engines. Whether higher is better is found by trying it.

    Parameters
    ----------
    function : callable
        Takes the truth and the forecast, as those in `sklearn.metrics` do. Classes are coded 0, 1, ...
    probabilities : bool
        Whether the forecast of a class is its chance: a column for each class, or that of class 1 if there
        are two. Ordinal variables count as classes only then.

    Examples
    --------
    >>> import dagcheck
    >>> from sklearn.metrics import roc_auc_score
    >>> dagcheck.CCI(metric=dagcheck.Metric(roc_auc_score, probabilities=True)).name
    'cci'
    """

    function: Callable[[Any, Any], float]
    probabilities: bool = False

    def __call__(self, forecasts: Forecasts) -> Floats:
        stack: Any = forecasts.predicted
        if self.probabilities and isinstance(forecasts, Classes):
            chances = forecasts.probabilities.astype(float)
            chances /= chances.sum(axis=1, keepdims=True)
            stack = chances[:, 1] if chances.shape[1] == 2 else chances.transpose(0, 2, 1)
        try:
            scores = np.array([float(self.function(forecasts.truth, predicted)) for predicted in stack])
        except (ValueError, TypeError) as error:
            raise EngineError(f"The metric {self.name} failed: {error}") from error
        if not np.isfinite(scores).all():
            raise EngineError(f"The metric {self.name} returned a value that is not finite.")
        return scores

    @property
    def name(self) -> str:
        return getattr(self.function, "__name__", type(self.function).__name__)


MetricOption = str | Metric | Callable[[Any, Any], float]


@dataclass(frozen=True)
class Scorer:
    """A metric, applied to the variables that are being predicted."""

    name: str
    score: Callable[[Forecasts], Floats]

    @classmethod
    def of(cls, metric: MetricOption) -> "Scorer":
        if callable(metric):
            own = metric if isinstance(metric, Metric) else Metric(metric)
            return cls(own.name, own)
        name = "logloss" if one_of("metric", metric, METRICS) == "auto" else metric
        return cls(name, BUILT_IN[name])

    def as_classes(self, variable: Variable) -> bool:
        """Whether the variable is forecast as classes, and not as a number."""
        if isinstance(self.score, Metric) and not self.score.probabilities:
            return variable.categorical
        return classifiable(variable) and self.score not in (rmse, mae)

    def suits(self, variable: Variable) -> bool:
        needs_classes = self.score is kappa or (isinstance(self.score, Metric) and self.score.probabilities)
        return self.as_classes(variable) or not (needs_classes or variable.kind == "nominal")

    def sign(self, like: Forecasts) -> float:
        """1 if a higher score is better, else -1. A user's metric is tried on a good and a bad forecast."""
        if not isinstance(self.score, Metric):
            return 1.0 if self.score is kappa else -1.0
        good, bad = self.score(_good_and_bad(like))
        if good == bad:
            raise EngineError(f"The metric {self.name} scores a right and a wrong forecast the same.")
        return 1.0 if good > bad else -1.0


def _good_and_bad(like: Forecasts) -> Forecasts:
    if isinstance(like, Numbers):
        values = np.sort(like.truth)
        return Numbers(values, np.stack([values, values[::-1]]))
    count = like.probabilities.shape[1]
    codes = np.arange(count)
    sure = 0.9 * np.eye(count) + 0.1 / count
    return Classes(codes, np.stack([sure, np.roll(sure, 1, axis=0)]))
