"""The options that both CCI engines take, and what they do to a sample before it is tested."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import as_names, fraction, whole_number
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines import refusals
from dagcheck.engines.base import Engine, Plan, Sample
from dagcheck.engines.cci.holdout import Holdout
from dagcheck.engines.cci.metrics import MetricOption, Scorer
from dagcheck.engines.cci.tuning import Grid, check_grid, grid_of, search
from dagcheck.errors import EngineError, UsageError
from dagcheck.graph.statement import Statement
from dagcheck.regress.encoding import require_room
from dagcheck.regress.learners import Learner, check_learner, classifiable, is_classifier
from dagcheck.regress.sides import Side, preferred_side
from dagcheck.stats.result import CIResult

MIN_ROWS = 20


@dataclass(frozen=True)
class Inspection:
    """A test with the distributions behind it, and the same on repeated random sets of held-out rows."""

    result: CIResult
    label: str  # what the statistic is
    null: Floats
    split_null: Floats
    split_statistics: Floats
    split_pvalues: Floats
    model: Holdout  # of the side that was predicted


@dataclass(frozen=True)
class HeldOutEngine(Engine):
    """What the two tests that compare held-out scores share. `CCI` explains the settings."""

    learner: Learner = "auto"
    metric: MetricOption = "auto"
    predict: str | Sequence[str] | None = None
    tune: bool | Grid = False
    tuning_share: float = 0.25
    max_rows: int | None = 10_000
    permutations: int = 1000

    randomized: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_learner(self.learner)
        check_grid(self.learner, self.tune)
        Scorer.of(self.metric)
        fraction("tuning_share", self.tuning_share)
        if whole_number("permutations", self.permutations) < 1:
            raise UsageError("permutations must be at least 1.")
        if self.max_rows is not None and whole_number("max_rows", self.max_rows) < MIN_ROWS:
            raise UsageError(f"max_rows must be at least {MIN_ROWS}, or None for all rows.")

    @abstractmethod
    def inspect(self, sample: Sample, splits: int, rng: np.random.Generator) -> Inspection:
        """Test the sample, and then score it on `splits` random splits."""

    @abstractmethod
    def tuning_problem(self, sample: Sample) -> tuple[Learner, Floats, Floats]:
        """The learner, predictors and targets on which parameters are compared."""

    def smallest_pvalue(self) -> float:
        return 1 / (self.permutations + 1)

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        if self.smallest_pvalue() > plan.level * (1 + 1e-12):
            raise EngineError(
                f"The {self.name} engine could never reject: its smallest p-value is "
                f"1/{self.permutations + 1}, and the correction asks for {plan.level:.3g}. "
                "Use the cci engine with its defaults, test fewer statements, or in Python pass "
                f"{type(self).__name__}(permutations={math.ceil(1 / plan.level) - 1})."
            )
        if unknown := [name for name in as_names(self.predict) if name not in data.variables]:
            raise UsageError(f"predict names {', '.join(unknown)}, which is not among the variables.")
        refusals.refuse_many_levels(self.name, data, statements)
        for statement in statements:
            x, y = (tuple(data.variables[name] for name in side) for side in (statement.x, statement.y))
            self.candidates(x, y)

    def candidates(self, x: Side, y: Side) -> list[Side]:
        """The sides that may be predicted. Raises `EngineError` if the metric or learner suits neither."""
        named = [side for side in (x, y) if {v.name for v in side} & set(as_names(self.predict))]
        sides, scorer = named or [x, y], Scorer.of(self.metric)
        if suited := [side for side in sides if all(self._can_predict(v, scorer) for v in side)]:
            return suited
        names = " or ".join(", ".join(variable.name for variable in side) for side in sides)
        raise EngineError(
            f"The {self.name} engine cannot predict {names} with this learner and the metric {scorer.name}. "
            "Kappa and classifiers need categories, RMSE and MAE need numbers, and logloss takes either."
        )

    def _can_predict(self, variable: Variable, scorer: Scorer) -> bool:
        return scorer.suits(variable) and (classifiable(variable) or not is_classifier(self.learner))

    def oriented(self, sample: Sample) -> Sample:
        """The sample with the side to predict as `y`."""
        y = preferred_side(self.candidates(sample.x, sample.y), sample.given)
        return sample if y is sample.y else replace(sample, x=sample.y, y=sample.x)

    def prepared(self, sample: Sample, rng: np.random.Generator) -> tuple[Sample, dict[str, Any]]:
        """The rows to test, and details that account for the others. `tuned` has the learner's parameters."""
        details: dict[str, Any] = {"complete_rows": sample.n, "tuning_rows": 0, "tuned": {}}
        if self.tune:
            sample.require_rows(math.ceil(MIN_ROWS / min(self.tuning_share, 1 - self.tuning_share)))
            aside, kept = np.split(rng.permutation(sample.n), [round(self.tuning_share * sample.n)])
            tuning, sample = sample.take(np.sort(aside[: self.max_rows])), sample.take(np.sort(kept))
            _require_room(tuning)
            learner, features, targets = self.tuning_problem(self.oriented(tuning))
            chosen = search(learner, grid_of(self.learner, self.tune), features, targets, rng)
            details |= {"tuning_rows": tuning.n, "tuned": chosen}
        details["subsampled"] = self.max_rows is not None and sample.n > self.max_rows
        sample = sample.at_most(self.max_rows)
        sample.require_rows(MIN_ROWS)
        _require_room(sample)
        return sample, details


def _require_room(sample: Sample) -> None:
    require_room(sample.n, sample.x + sample.y + sample.given)
