"""What an engine is given, and what it must do."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.engines.eligibility import too_few_rows
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.canonical import by_content, row_keys, shuffled
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.linalg import COLLINEAR
from dagcheck.stats.result import CIResult

Cost = Literal["low", "high"]


@dataclass(frozen=True)
class Plan:
    """What the check asks of each test."""

    seed: int = 0
    tolerance: float = 0.0
    # While validating: the strictest level that a p-value will face after correction.
    level: float = 0.05
    # While confirming: a p-value above this decides nothing, so an engine may stop once it gets there.
    confirm_below: float = 1.0

    def rng(self, *key: object) -> np.random.Generator:
        """A generator fixed by the seed and `key` alone: not by the workers, or by the other statements."""
        digest = hashlib.blake2b(repr(key).encode(), digest_size=8).digest()
        return np.random.default_rng([self.seed, int.from_bytes(digest)])


@dataclass(frozen=True)
class Sample:
    """The complete rows of one statement, as an engine's `test` gets them.

    Attributes
    ----------
    x, y, given : tuple of Variable
        Each variable has a `name`, a `kind` and float `values`, which are codes for categories.
    weights, clusters : ndarray or None
        Each row's sampling weight and cluster code.
    plan : Plan
        What the check asks of each test, such as its `tolerance`.
    counted : bool
        Whether the weights are counts of people, as they are for a large contingency table.

    Examples
    --------
    >>> import dagcheck
    >>> class Rows:
    ...     def test(self, sample, rng):
    ...         raise dagcheck.Untestable(f"{sample.x[0].name} has {sample.n} rows")
    >>> dagcheck.ci_test({"a": range(50), "b": [1, 2] * 25}, "a", "b", engine=Rows()).reason
    'a has 50 rows'
    """

    x: tuple[Variable, ...]
    y: tuple[Variable, ...]
    given: tuple[Variable, ...] = ()
    weights: Floats | None = None
    clusters: Ints | None = None
    plan: Plan = Plan()
    counted: bool = False

    @classmethod
    def of(cls, data: Dataset, statement: Statement, plan: Plan) -> "Sample":
        parts = (statement.x, statement.y, statement.given)
        x, y, given = (tuple(data.variables[name] for name in part) for part in parts)
        whole, rows = (
            cls(x, y, given, data.design.weights, data.design.clusters, plan, data.design.counted),
            data.complete(statement.names),
        )
        return whole if rows.all() else whole.take(rows)

    @property
    def n(self) -> int:
        return len(self.x[0].values)

    @cached_property
    def design(self) -> SamplingDesign:
        return SamplingDesign(self.n, self.weights, self.clusters, counted=self.counted)

    def take(self, rows: Mask | Ints) -> "Sample":
        x, y, given = (tuple(each.take(rows) for each in part) for part in (self.x, self.y, self.given))
        design = self.design.take(rows)
        return Sample(x, y, given, design.weights, design.clusters, self.plan, self.counted)

    def canonical(self) -> "Sample":
        """Return the sample with its columns and rows in an order that their values alone decide.

        The sides have a say only if the given values repeat, so that statements can share their fits.
        """
        x, y = (tuple(by_content(side)) for side in (self.x, self.y))
        x, y = (x, y) if by_content([x[0], y[0]])[0] is x[0] else (y, x)
        given = tuple(by_content(self.given))
        keys = row_keys(given, self.design)
        if len(np.unique(keys)) < self.n:
            keys = row_keys(given + x + y, self.design)
        return replace(self, x=x, y=y, given=given).take(shuffled(keys, self.plan.rng("rows")))

    def require_rows(self, needed: int) -> None:
        if self.n < needed:
            raise too_few_rows(self.n, needed)

    def require_left_over(self, r_squared: Mapping[str, float]) -> None:
        """Raise `Untestable` if regressions that fit this well leave only rounding error of one side."""
        for side in (self.x, self.y):
            if all(r_squared[variable.name] > 1 - COLLINEAR for variable in side):
                raise Untestable.fixed([each.name for each in side], [each.name for each in self.given])

    def at_most(self, rows: int | None) -> "Sample":
        """A random part. Samples of one size get the same draw, so that they can share fits."""
        if rows is None or self.n <= rows:
            return self
        return self.take(self.design.subsample(rows, self.plan.rng("subsample")))


class Engine(ABC):
    """A conditional independence test. `test` is the only method that a new engine needs.

    Attributes
    ----------
    name : str
        Its label in reports.
    supports : frozenset of str
        Which of "weights", "cluster", "tolerance", "curves" and "survival" it honours. The others are
        refused. With "dependence", its own `residual_pairs` measure how alike related rows are. Otherwise
        those of the default engine do.
    min_rows : int
        A statement with fewer complete rows is skipped.
    cost : {"low", "high"}
        "low" if a screened statement takes about a millisecond. The diagnosis then asks many more questions.
    thread_safe : bool
        Whether it may be called from several threads at once.
    randomized : bool
        Whether it draws folds or permutations. Its sample then comes in an order that the values alone
        decide, so that no result changes with the order of the rows or the names of the columns.

    Examples
    --------
    >>> import dagcheck
    >>> from scipy import stats
    >>> class Spearman(dagcheck.Engine):
    ...     name, cost = "spearman", "low"
    ...     def test(self, sample, rng):
    ...         if sample.given:
    ...             raise dagcheck.Untestable("it cannot condition")
    ...         rho, pvalue = stats.spearmanr(sample.x[0].values, sample.y[0].values)
    ...         return dagcheck.CIResult(pvalue, rho, sample.n, effect=rho)
    >>> frame = dagcheck.simulate.from_graph("a -> b", 500, types=dict.fromkeys("ab", "continuous"), rng=0)
    >>> dagcheck.check("dag { a b }", frame, engine=Spearman()).verdict
    'contradicted'
    """

    name: ClassVar[str] = "custom"
    supports: ClassVar[frozenset[str]] = frozenset()
    min_rows: ClassVar[int] = 1
    cost: ClassVar[Cost] = "high"
    thread_safe: ClassVar[bool] = False
    randomized: ClassVar[bool] = False

    @property
    def shares_work(self) -> bool:
        """Whether the statements with one conditioning set should come in one call, and so on one core."""
        return type(self).screen is not Engine.screen or type(self).confirm is not Engine.confirm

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
                sample.require_rows(self.min_rows)  # a side of several variables may have lost more
                if self.randomized:
                    results.append(self.test(sample.canonical(), plan.rng("test")))
                else:
                    results.append(self.test(sample, plan.rng(statement.canonical())))
            except Untestable as untestable:
                results.append(CIResult.skip(untestable, sample.n))
        return results

    def confirm(
        self, data: Dataset, statements: Sequence[Statement], screened: Sequence[CIResult], plan: Plan
    ) -> list[CIResult]:
        """Look again at `provisional` results that have one conditioning set. No p-value may fall."""
        return list(screened)

    def residual_pairs(
        self, data: Dataset, screened: Mapping[Statement, CIResult], plan: Plan
    ) -> Iterator[tuple[Statement, ResidualPair]]:
        """If it supports "dependence": the columns behind results that have one conditioning set."""
        raise NotImplementedError


def described(result: CIResult, sample: Sample, **details: object) -> CIResult:
    """The result with more details, and with its shape if a side is nominal: a sign means nothing there."""
    nominal = any(variable.kind == "nominal" for variable in sample.x + sample.y)
    return replace(
        result, shape="categories" if nominal else result.shape, details={**result.details, **details}
    )
