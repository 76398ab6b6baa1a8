"""The procedure of Thorjussen, Liland, Måge and Solberg (2024), as published."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import fraction
from dagcheck.engines.base import Sample
from dagcheck.engines.cci.base import MIN_ROWS, HeldOutEngine, Inspection
from dagcheck.engines.cci.holdout import TRAIN_SHARE, Holdout
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.tail import counted_pvalue
from dagcheck.regress.learners import Learner, classifiable
from dagcheck.stats.result import CIResult


@dataclass(frozen=True)
class CCIPaper(HeldOutEngine):
    """The CCI procedure as published: one fit with X, against many with X shuffled, each on its own split.

    Parameters
    ----------
    learner : {"auto", "xgboost", "forest", "linear"} or scikit-learn estimator
        The regression. An estimator is cloned, seeded and given one thread.
    metric : {"auto", "logloss", "kappa", "rmse", "mae"}, function or Metric
        How forecasts are scored. "auto" is the log loss for categories and the RMSE for numbers.
    predict : str or list of str, optional
        The variables to predict, wherever a statement has one. Otherwise the data choose.
    tune : bool or dict
        True for a small built-in search, or the values to try for each of the learner's parameters.
    tuning_share : float
        The share of the rows that the search uses, and the test then leaves out.
    max_rows : int or None
        Of more rows, this many are drawn at random.
    permutations : int
        The number of fits with X shuffled.
    train_share : float
        The share of each split that the learner is fitted to.

    References
    ----------
    Thorjussen, Liland, Måge and Solberg (2024). Computational test for conditional independence.
    Algorithms 17, 323.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("A1-false", 300, rng=0)
    >>> engine = dagcheck.CCIPaper(learner="linear", permutations=19)
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=engine).pvalue >= 1 / 20
    True
    """

    train_share: float = TRAIN_SHARE

    name: ClassVar[str] = "cci-paper"
    min_rows: ClassVar[int] = MIN_ROWS
    thread_safe: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        fraction("train_share", self.train_share)

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        return self.inspect(sample, 0, rng).result

    def inspect(self, sample: Sample, splits: int, rng: np.random.Generator) -> Inspection:
        sample, details = self.prepared(sample, rng)
        model = self.holdout(self.oriented(sample), details["tuned"])
        observed = float(model.scores(1, rng, shuffled=False)[0])
        null = model.scores(self.permutations, rng, shuffled=True)
        details |= {
            "metric": model.scorer.name,
            "greater_is_better": model.sign > 0,
            "predicted": tuple(variable.name for variable in model.sample.y),
            "permutations": self.permutations,
            "null_mean": float(null.mean()),
        }
        repeats = model.scores(splits, rng, shuffled=False)
        pvalue, *pvalues = (counted_pvalue(model.sign * s, model.sign * null) for s in (observed, *repeats))
        result = CIResult(pvalue, observed, sample.n, details=details)
        return Inspection(result, model.scorer.name, null, null, repeats, np.array(pvalues), model)

    def holdout(self, sample: Sample, parameters: Mapping[str, Any]) -> Holdout:
        """The model that predicts `sample.y`."""
        numeric = not any(map(classifiable, sample.y))
        scorer = Scorer.of("rmse" if self.metric == "auto" and numeric else self.metric)
        return Holdout(sample, self.learner, parameters, scorer, self.train_share)

    def tuning_problem(self, sample: Sample) -> tuple[Learner, Floats, Floats]:
        model = self.holdout(sample, {})
        return model.targets[0].learner, model.features(model.probe), model.targets[0].columns
