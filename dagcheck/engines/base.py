"""What an engine is given, and what it must do."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.graph.statement import Statement
from dagcheck.stats.result import CIResult, Untestable


@dataclass(frozen=True)
class Plan:
    """What the check asks of each test."""

    seed: int = 0
    tolerance: float = 0.0
    # The strictest level that a p-value will face after correction, so the tail must be right down to here.
    level: float = 0.05
    # While confirming: a p-value above this decides nothing, so an engine may stop once it gets there.
    confirm_below: float = 1.0

    def rng(self, *key: object) -> np.random.Generator:
        """A generator fixed by the seed and `key` alone: not by the workers, or by the other statements."""
        digest = hashlib.blake2b(repr(key).encode(), digest_size=8).digest()
        return np.random.default_rng([self.seed, int.from_bytes(digest)])


@dataclass(frozen=True)
class Sample:
    """The complete rows of one statement."""

    x: tuple[Variable, ...]
    y: tuple[Variable, ...]
    given: tuple[Variable, ...] = ()
    weights: Floats | None = None
    clusters: Ints | None = None
    plan: Plan = Plan()

    @property
    def n(self) -> int:
        return len(self.x[0].values)

    @classmethod
    def of(cls, data: Dataset, statement: Statement, plan: Plan) -> "Sample":
        rows = data.complete(statement.names)
        whole = bool(rows.all())

        def pick(names: tuple[str, ...]) -> tuple[Variable, ...]:
            return tuple(data.variables[name] if whole else data.variables[name].take(rows) for name in names)

        weights = None if data.weights is None else data.weights[rows]
        clusters = None if data.clusters is None else data.clusters[rows]
        return cls(pick(statement.x), pick(statement.y), pick(statement.given), weights, clusters, plan)


class Engine(ABC):
    """A conditional independence test. `test` is the only method that a new engine needs."""

    name: ClassVar[str] = "custom"
    # Which of "weights", "cluster", "tolerance" and "curves" the engine honours. The others are refused.
    supports: ClassVar[frozenset[str]] = frozenset()

    @abstractmethod
    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        """Test one statement, or raise `Untestable`."""

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:  # noqa: B027
        """Raise `EngineError`, before any test runs, if the engine does not suit these columns."""

    def screen(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> list[CIResult]:
        """Test statements that have one conditioning set. Override this to share work between them."""
        results = []
        for statement in statements:
            sample = Sample.of(data, statement.canonical(), plan)
            try:
                results.append(self.test(sample, plan.rng(statement.canonical())))
            except Untestable as untestable:
                results.append(untestable.result(sample.n))
        return results

    def confirm(
        self, data: Dataset, statements: Sequence[Statement], screened: Sequence[CIResult], plan: Plan
    ) -> list[CIResult]:
        """Look again at `provisional` results that have one conditioning set. No p-value may fall."""
        return list(screened)
