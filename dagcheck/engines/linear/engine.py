"""Partial correlation: the classical test, right when every relation is linear."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines import eligibility
from dagcheck.engines.base import Cost, Engine, Plan, Sample
from dagcheck.engines.determinism import is_determined
from dagcheck.engines.linear.cross_products import CrossProducts
from dagcheck.engines.textbook import described
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.crossfit import require_left_over
from dagcheck.regress.least_squares import LeastSquares
from dagcheck.stats.gcm import gcm
from dagcheck.stats.partial_correlation import canonical_test, fisher_z, orthonormal
from dagcheck.stats.result import CIResult

MIN_ROWS = 4
RARE_LEVEL = 5
# Cross-products lose digits as a column's own share of variance falls. Below this, the rows are used.
SMALLEST_PIVOT = 1e-6
# Looking for an exact nonlinear rule costs more than a test, so it waits for one of these signs of one.
CLOSE_FIT = 0.9
NEAR_LEVEL = 100


@dataclass(frozen=True)
class Linear(Engine):
    """Fisher's z for two numbers, and Wilks' lambda for several columns or a nominal side.

    Weights, clusters or rare levels give the same effect, with a jackknife standard error.
    """

    name: ClassVar[str] = "linear"
    cost: ClassVar[Cost] = "low"
    thread_safe: ClassVar[bool] = True
    supports: ClassVar[frozenset[str]] = frozenset({"weights", "cluster", "tolerance"})

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        eligibility.refuse_many_levels(self.name, data, statements)

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        sample = eligibility.testable(sample, MIN_ROWS)
        regression = LeastSquares(sample)
        eligibility.require_rows(sample, regression.rank + 3)
        fits = {variable.name: regression.residuals(variable) for variable in sample.x + sample.y}
        require_left_over(sample, {name: r_squared for name, (_, r_squared) in fits.items()})
        x, y = (
            orthonormal(np.hstack([fits[variable.name][0] for variable in side]) * regression.roots)
            for side in (sample.x, sample.y)
        )
        if not (x.size and y.size):
            raise Untestable("the residuals are all zero")
        tolerance = sample.plan.tolerance
        if sample.design.simple and not _any_rare(sample.x + sample.y):
            return described(canonical_test(x.T @ y, sample.n, regression.rank - 1, tolerance), sample)
        units = sample.design.jackknife(regression.spent(sample.clusters))
        rx, ry = x / regression.roots, y / regression.roots
        return described(gcm(rx, ry, units, tolerance, "quadratic", rng), sample)

    def screen(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> list[CIResult]:
        results = _Shortcut(data, plan).run(statements) if data.design.simple else {}
        rest = [statement for statement in statements if statement not in results]
        results.update(zip(rest, super().screen(data, rest, plan), strict=True))
        return [results[statement] for statement in statements]


def _any_rare(variables: Iterable[Variable]) -> bool:
    """Whether a nominal variable has a level so rare that the F distribution's tail cannot be trusted."""
    counts = (np.bincount(v.values[v.observed].astype(int)) for v in variables if v.kind == "nominal")
    return any(((count > 0) & (count < RARE_LEVEL)).any() for count in counts)


class _Shortcut:
    """Tests from shared cross-products. It leaves out every statement that needs a closer look."""

    def __init__(self, data: Dataset, plan: Plan) -> None:
        self.data, self.plan = data, plan
        self.table = CrossProducts.of(data)
        self.determined = cache(self._determined)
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
        squares = factors[:, -2:] ** 2
        left = squares[:, :, -2:].sum(axis=2)
        correlations = factors[:, -1, -2] / np.sqrt(left[:, 1])
        close = left < (1 - CLOSE_FIT) * squares[:, :, 1:].sum(axis=2)
        kept = (item for item, keep in zip(partners.items(), sound, strict=True) if keep)
        for (partner, statement), correlation, n, (hub_close, partner_close) in zip(
            kept, correlations.tolist(), stack[sound, 0, 0].tolist(), close.tolist(), strict=True
        ):
            result = fisher_z(correlation, round(n), stack.shape[1] - 3, self.plan.tolerance)
            self._keep(statement, result, [hub] * hub_close + [partner] * partner_close)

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
        self._keep(statement, replace(result, shape="categories") if nominal else result, [])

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

    def _keep(self, statement: Statement, result: CIResult, close_fits: Sequence[str]) -> None:
        accuses = result.pvalue < min(NEAR_LEVEL * self.plan.level, max(self.plan.level, 0.05))
        suspects = statement.x + statement.y if accuses else close_fits
        if not (statement.given and any(self.determined(name, statement.given) for name in suspects)):
            self.results[statement] = result

    def _determined(self, name: str, given: tuple[str, ...]) -> bool:
        sample = Sample.of(self.data, Statement((name,), (), given), self.plan)
        return is_determined(sample.x[0], sample.given)
