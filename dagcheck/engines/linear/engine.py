"""Partial correlation: the classical test, right when every relation is linear."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines import refusals
from dagcheck.engines.base import Cost, Engine, Plan, Sample, described
from dagcheck.engines.linear.cross_products import CrossProducts
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.encoding import require_room
from dagcheck.regress.hazard import comparable
from dagcheck.regress.least_squares import LeastSquares
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.gcm import gcm
from dagcheck.stats.linalg import orthonormal
from dagcheck.stats.partial_correlation import canonical_test, fisher_z
from dagcheck.stats.result import CIResult

RARE_LEVEL = 5
# Cross-products lose digits as a column's own share of variance falls. Below this, the rows are used.
SMALLEST_PIVOT = 1e-6
# Residuals of a standardised column that are shorter than this are rounding error.
SHORTEST_RESIDUAL = 1e-10


@dataclass(frozen=True)
class Linear(Engine):
    """The test of partial correlation, which is right when every relation is linear. It has no settings.

    Two numbers get Fisher's z, and several columns or a nominal side Wilks' lambda. Weights, clusters or rare
    levels give the same effect, with a jackknife standard error.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("linear", 2000, rng=0)
    >>> engine = dagcheck.Linear()
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=engine).pvalue < 0.05
    True
    """

    name: ClassVar[str] = "linear"
    cost: ClassVar[Cost] = "low"
    min_rows: ClassVar[int] = 4
    thread_safe: ClassVar[bool] = True
    supports: ClassVar[frozenset[str]] = frozenset(
        {"weights", "cluster", "tolerance", "dependence", "survival"}
    )

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        refusals.refuse_many_levels(self.name, data, statements)

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        regression = LeastSquares(sample.given, sample.design)
        require_room(sample.n, sample.x + sample.y)
        sample.require_rows(regression.rank + 3)
        x, y = (_residual_basis(regression, side, sample.given) for side in (sample.x, sample.y))
        tolerance = sample.plan.tolerance
        sides = sample.x + sample.y
        if sample.design.simple and not _any_rare(sides) and all(v.kind != "survival" for v in sides):
            return described(canonical_test(x.T @ y, sample.n, regression.rank - 1, tolerance), sample)
        units = sample.design.jackknife(regression.fitted_df)
        rx, ry = x / regression.roots, y / regression.roots
        return described(gcm(rx, ry, units, tolerance, "quadratic", rng), sample)

    def screen(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> list[CIResult]:
        results = _Shortcut(data, plan).run(statements) if data.design.simple else {}
        if rest := [statement for statement in statements if statement not in results]:
            results.update(zip(rest, super().screen(_comparable(data, rest), rest, plan), strict=True))
        return [results[statement] for statement in statements]

    def residual_pairs(
        self, data: Dataset, screened: Mapping[Statement, CIResult], plan: Plan
    ) -> Iterator[tuple[Statement, ResidualPair]]:
        """The first canonical pair of each statement."""
        data, fitted_on = _comparable(data, list(screened)), None
        for statement in screened:
            sample, rows = Sample.of(data, statement, plan), data.complete(statement.names)
            if fitted_on is None or not np.array_equal(rows, fitted_on):
                regression, fitted_on = LeastSquares(sample.given, sample.design), rows
            x, y = (_residual_basis(regression, side, sample.given) for side in (sample.x, sample.y))
            left, _, right = np.linalg.svd(x.T @ y)
            columns = np.zeros((2, data.n_rows))
            columns[:, rows] = x @ left[:, 0], y @ right[0]
            yield statement, ResidualPair(columns[0], columns[1], rows)


def _comparable(data: Dataset, statements: Sequence[Statement]) -> Dataset:
    names, given = {name for each in statements for name in each.x + each.y}, statements[0].given
    sides = {name: comparable(data, name, given, smooth=False) for name in names}
    return replace(data, variables={**data.variables, **sides})


def _residual_basis(regression: LeastSquares, side: Sequence[Variable], given: Sequence[Variable]) -> Floats:
    residuals = np.hstack([regression.residuals(variable) for variable in side])
    lengths = np.linalg.norm(residuals, axis=0)
    if not (left := lengths > SHORTEST_RESIDUAL).any():
        raise Untestable.fixed([each.name for each in side], [each.name for each in given])
    return orthonormal(residuals[:, left] / lengths[left])


def _any_rare(variables: Iterable[Variable]) -> bool:
    """Whether a nominal variable has a level so rare that the F distribution's tail cannot be trusted."""
    counts = (np.bincount(v.values[v.observed].astype(int)) for v in variables if v.kind == "nominal")
    return any(((count > 0) & (count < RARE_LEVEL)).any() for count in counts)


class _Shortcut:
    """Tests from shared cross-products. It leaves out every statement that needs a closer look."""

    def __init__(self, data: Dataset, plan: Plan) -> None:
        self.data, self.plan = data, plan
        self.table = CrossProducts.of(data)
        self.results: dict[Statement, CIResult] = {}

    def run(self, statements: Sequence[Statement]) -> dict[Statement, CIResult]:
        columns = self.table.columns
        numbers = {name for name in columns if self.data.variables[name].kind != "nominal"}
        # Each name's pairs, for each conditioning set. The name with the most is worked out for all at once.
        pairs: dict[tuple[str, tuple[str, ...]], dict[str, Statement]] = defaultdict(dict)
        for statement in statements:
            x, y, given = statement.x, statement.y, statement.given
            if not all(name in columns for name in statement.names):
                continue
            if len(x) == len(y) == 1 and x[0] in numbers and y[0] in numbers:
                pairs[x[0], given][y[0]] = pairs[y[0], given][x[0]] = statement
            else:
                self._test_sets(statement)
        done: set[tuple[str, tuple[str, ...]]] = set()
        for (hub, given), partners in sorted(pairs.items(), key=lambda item: (-len(item[1]), item[0])):
            if left := {name: s for name, s in partners.items() if (name, given) not in done}:
                self._test_pairs(hub, given, left)
            done.add((hub, given))
        return self.results

    def _test_pairs(self, hub: str, given: tuple[str, ...], partners: dict[str, Statement]) -> None:
        stack = self.table.with_each([*given, hub], list(partners))
        factors, sound = self._factorised(stack)
        factors = factors[sound]
        correlations = factors[:, -1, -2] / np.hypot(factors[:, -1, -2], factors[:, -1, -1])
        kept = compress(partners.values(), sound)
        for statement, correlation, n in zip(
            kept, correlations.tolist(), stack[sound, 0, 0].tolist(), strict=True
        ):
            self.results[statement] = fisher_z(correlation, round(n), stack.shape[1] - 3, self.plan.tolerance)

    def _test_sets(self, statement: Statement) -> None:
        sides = [self.data.variables[name] for name in statement.x + statement.y]
        nominal = any(variable.kind == "nominal" for variable in sides)
        # Missing values in other columns can make a level rare too.
        if nominal and (_any_rare(sides) or not self.table.complete.issuperset(statement.names)):
            return
        products = self.table.joint(statement.given + statement.x + statement.y)
        (factor,), (sound,) = self._factorised(products[None])
        if not sound:
            return
        x_start, y_start = (len(self.table.positions(statement.given + more)) for more in ((), statement.x))
        y_rows = factor[y_start:, x_start:]
        cross = np.linalg.solve(np.linalg.cholesky(y_rows @ y_rows.T), y_rows[:, : y_start - x_start])
        result = canonical_test(cross, round(products[0, 0]), x_start - 1, self.plan.tolerance)
        self.results[statement] = replace(result, shape="categories") if nominal else result

    def _factorised(self, stack: Floats) -> tuple[Floats, np.ndarray]:
        """Cholesky factors, and which of them have the digits and the rows for a test."""
        try:
            factors = np.linalg.cholesky(stack)
        except np.linalg.LinAlgError:
            if len(stack) == 1:
                return stack, np.zeros(1, dtype=bool)
            factors, sound = zip(*(self._factorised(products[None]) for products in stack), strict=True)
            return np.concatenate(factors), np.concatenate(sound)
        pivots = np.diagonal(factors, axis1=1, axis2=2) ** 2
        return factors, (pivots.min(axis=1) > SMALLEST_PIVOT * self.table.n) & (
            stack[:, 0, 0] > stack.shape[1]
        )
