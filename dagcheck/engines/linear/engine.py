"""Partial correlation: the classical test, right when every relation is linear."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import ClassVar

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import Jackknife, SamplingDesign
from dagcheck.engines import refusals
from dagcheck.engines.base import Cost, Engine, Plan, Sample, described
from dagcheck.engines.linear.cross_products import CrossProducts
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.encoding import require_room
from dagcheck.regress.hazard import column_to_test
from dagcheck.regress.least_squares import LeastSquares
from dagcheck.regress.row_blocks import CACHED_NUMBERS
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
        return _Residuals(sample.given, sample.design).test(sample, rng)

    def screen(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> list[CIResult]:
        results = _Shortcut(data, plan).run(statements) if data.design.simple else {}
        rest = [statement for statement in statements if statement not in results]
        for statement, sample, _, residuals in _samples(data, rest, plan):
            try:
                sample.require_rows(self.min_rows)
                results[statement] = residuals.test(sample, plan.rng(statement.canonical()))
            except Untestable as untestable:
                results[statement] = CIResult.skip(untestable, sample.n)
        return [results[statement] for statement in statements]

    def residual_pairs(
        self, data: Dataset, screened: Mapping[Statement, CIResult], plan: Plan
    ) -> Iterator[tuple[Statement, ResidualPair]]:
        """The first canonical pair of each statement."""
        for statement, sample, rows, residuals in _samples(data, list(screened), plan):
            x, y = residuals.basis(sample.x), residuals.basis(sample.y)
            yield statement, ResidualPair.on(data.n_rows, rows, x, y)


class _Residuals:
    """Of any variables, on one conditioning set and one set of rows."""

    def __init__(self, given: Sequence[Variable], design: SamplingDesign) -> None:
        self._given, self._design = given, design
        self._bases: dict[tuple[str, ...], Floats] = {}

    @cached_property
    def _regression(self) -> LeastSquares:
        return LeastSquares(self._given, self._design)

    @cached_property
    def _units(self) -> Jackknife:
        return self._design.jackknife(self._regression.fitted_df)

    def basis(self, side: Sequence[Variable]) -> Floats:
        if (names := tuple(each.name for each in side)) not in self._bases:
            residuals = np.hstack([self._regression.residuals(variable) for variable in side])
            lengths = np.linalg.norm(residuals, axis=0)
            if not (left := lengths > SHORTEST_RESIDUAL).any():
                raise Untestable.fixed(names, [each.name for each in self._given])
            if sum(each.size for each in self._bases.values()) > CACHED_NUMBERS:
                self._bases.clear()
            self._bases[names] = orthonormal(residuals[:, left] / lengths[left])
        return self._bases[names]

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        regression, sides, tolerance = self._regression, sample.x + sample.y, sample.plan.tolerance
        require_room(sample.n, sides)
        sample.require_rows(regression.rank + 3)
        x, y = self.basis(sample.x), self.basis(sample.y)
        if self._design.simple and not _any_rare(sides) and all(each.kind != "survival" for each in sides):
            return described(canonical_test(x.T @ y, sample.n, regression.rank - 1, tolerance), sample)
        rx, ry = x / regression.roots, y / regression.roots
        return described(gcm(rx, ry, self._units, tolerance, "quadratic", rng), sample)


def _samples(
    data: Dataset, statements: Sequence[Statement], plan: Plan
) -> Iterator[tuple[Statement, Sample, Mask, _Residuals]]:
    """For statements with one conditioning set. Those with the same complete rows share a regression."""
    sides = {name: each.given for each in statements for name in each.x + each.y}
    ready = {name: column_to_test(data, name, given, smooth=False) for name, given in sides.items()}
    data, fitted_on = replace(data, variables={**data.variables, **ready}), None
    for statement in statements:
        sample, rows = Sample.of(data, statement.canonical(), plan), data.complete(statement.names)
        if fitted_on is None or not np.array_equal(rows, fitted_on):
            residuals, fitted_on = _Residuals(sample.given, sample.design), rows
        yield statement, sample, rows, residuals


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
