"""The procedure of Thorjussen, Liland, Måge and Solberg (2024), as published."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from dagcheck.data.dataset import Dataset, Floats
from dagcheck.engines.base import Plan, Sample
from dagcheck.engines.cci.holdout import TRAIN_SHARE, Holdout
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.options import HeldOutEngine, Splits
from dagcheck.engines.learners import Learner, classifiable
from dagcheck.engines.result import CIResult
from dagcheck.errors import EngineError
from dagcheck.options import fraction
from dagcheck.statement import Statement


def paper_pvalue(null: Floats, observed: float, sign: float) -> float:
    """Equation 4: the share of scores at least as good as the observed one, which counts itself."""
    return (np.count_nonzero(sign * null >= sign * observed) + 1) / (len(null) + 1)


@dataclass(frozen=True)
class CCIPaper(HeldOutEngine):
    """One fit with X, against `permutations` fits with X shuffled, each on its own random split.

    The metric "auto" is the log loss for categories and the RMSE for numbers.
    """

    train_share: float = TRAIN_SHARE

    name: ClassVar[str] = "cci-paper"

    def __post_init__(self) -> None:
        super().__post_init__()
        fraction("train_share", self.train_share)

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        super().validate(data, statements, plan)
        if 1 / (self.permutations + 1) > plan.level * (1 + 1e-12):
            raise EngineError(
                f"The {self.name} engine could never reject: its smallest p-value is "
                f"1/{self.permutations + 1}, and the correction asks for {plan.level:.3g}. "
                "Use the cci engine, test fewer statements, or in Python pass "
                f"CCIPaper(permutations={math.ceil(1 / plan.level) - 1}) or more."
            )

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        return self.test_with_splits(sample, 0, rng)[0]

    def test_with_splits(
        self, sample: Sample, count: int, rng: np.random.Generator
    ) -> tuple[CIResult, Splits, Holdout]:
        sample, details = self.prepared(sample, rng)
        model = self.holdout(self.oriented(sample), details["tuned"])
        observed = float(model.scores(1, rng, shuffled=False)[0])
        null = model.scores(self.permutations, rng, shuffled=True)
        details |= {
            "metric": model.scorer.name,
            "greater_is_better": model.sign > 0,
            "predicted": tuple(variable.name for variable in model.sample.y),
            "null": null,
        }
        result = CIResult(paper_pvalue(null, observed, model.sign), observed, sample.n, details=details)
        repeats = model.scores(count, rng, shuffled=False)
        pvalues = np.array([paper_pvalue(null, score, model.sign) for score in repeats])
        return result, Splits(null, repeats, pvalues), model

    def holdout(self, sample: Sample, parameters: Mapping[str, Any]) -> Holdout:
        """The model that predicts `sample.y`."""
        numeric = not any(map(classifiable, sample.y))
        scorer = Scorer.of("rmse" if self.metric == "auto" and numeric else self.metric)
        return Holdout(sample, self.learner, parameters, scorer, self.train_share)

    def tuning_problem(self, sample: Sample) -> tuple[Learner, Floats, Floats]:
        model = self.holdout(sample, {})
        return model.targets[0].learner, model.features(model.probe), model.targets[0].columns
