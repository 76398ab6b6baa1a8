"""A likelihood-ratio test between multinomial logistic regressions with and without the other side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines import refusals
from dagcheck.engines.base import Engine, Plan, Sample
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.encoding import polynomial_design, require_room
from dagcheck.regress.learners import classifiable
from dagcheck.regress.sides import Side, preferred_side
from dagcheck.stats.effects import chi_square_log_tail
from dagcheck.stats.estimate import Estimate, evidence
from dagcheck.stats.linalg import orthonormal
from dagcheck.stats.result import CIResult
from dagcheck.stats.transforms import cell_codes, indicators, standardised

MAX_COEFFICIENTS = 1000
ROWS_PER_COEFFICIENT = 3
MAX_STEPS = 200
# Keeps the coefficients finite where the classes can be told apart perfectly.
PENALTY = 1e-6
CONVERGED = 1e-7


@dataclass(frozen=True)
class Multinomial(Engine):
    """A likelihood-ratio test between two multinomial logistic regressions of a categorical side.

    Each conditioning number enters with its square and its cube. It has no settings.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("A1-false", 800, rng=0)
    >>> engine = dagcheck.Multinomial()
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=engine).pvalue < 0.05
    True
    """

    name: ClassVar[str] = "multinomial"
    min_rows: ClassVar[int] = 10
    thread_safe: ClassVar[bool] = True

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        refusals.refuse_many_levels(self.name, data, statements)
        numeric = [
            s for s in statements if not _categorical(*([data.variables[n] for n in p] for p in (s.x, s.y)))
        ]
        refusals.refuse_columns(
            self.name,
            refusals.variables_of(data, numeric, sides_only=True),
            lambda variable: not classifiable(variable),
            "One side of each statement must be categorical. Set a column's type, or use the default engine.",
        )

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        n = sample.n
        require_room(n, sample.x + sample.y + sample.given)
        outcome = preferred_side(_categorical(sample.x, sample.y), sample.given)
        other = sample.x if outcome == sample.y else sample.y
        codes = cell_codes([variable.values for variable in outcome])
        conditioning = np.column_stack([np.ones(n), polynomial_design(sample.given, n)])
        without, with_other = (
            _spanning(conditioning),
            _spanning(np.hstack([conditioning, *map(_terms, other)])),
        )
        free, added = int(codes.max()), with_other.shape[1] - without.shape[1]
        if added == 0:
            raise Untestable.fixed([v.name for v in other], [v.name for v in sample.given])
        if (count := free * with_other.shape[1]) > min(MAX_COEFFICIENTS, n / ROWS_PER_COEFFICIENT):
            raise Untestable(f"{count:,} coefficients are too many for this engine on {n:,} rows")
        classes = indicators(codes.astype(float))
        statistic = max(deviance(without, classes) - deviance(with_other, classes), 0.0)
        # The root of Cox and Snell's R squared, scaled like Cramér's V.
        df, rank = free * added, min(free, added)
        error = 1 / math.sqrt(n * rank)
        estimate = Estimate(math.sqrt(-math.expm1(-statistic / (n * rank))), error, error, df)
        details = {"predicted": tuple(variable.name for variable in outcome)}
        return evidence(
            chi_square_log_tail(statistic, df), statistic, n, estimate, 0.0, "categories", details
        )


def _categorical(*sides: Sequence[Variable]) -> list[Side]:
    return [tuple(side) for side in sides if all(map(classifiable, side))]


def _terms(variable: Variable) -> Floats:
    """Ordinal levels get indicators too, so that codes with no real order are safe."""
    return indicators(variable.values) if classifiable(variable) else standardised(variable.values)[:, None]


def _spanning(columns: Floats) -> Floats:
    """Uncorrelated columns with mean square 1 that span the same space."""
    return orthonormal(columns / np.maximum(np.linalg.norm(columns, axis=0), 1)) * math.sqrt(len(columns))


def deviance(design: Floats, classes: Floats) -> float:
    """Of the best multinomial logit for the indicators `classes`, by Newton's method with step halving."""

    def evaluate(coefficients: Floats) -> tuple[float, Floats]:
        logs = special.log_softmax(np.column_stack([np.zeros(len(design)), design @ coefficients.T]), axis=1)
        return float(PENALTY * (coefficients**2).sum() - 2 * (logs * classes).sum()), np.exp(logs[:, 1:])

    coefficients = np.zeros((classes.shape[1] - 1, design.shape[1]))
    value, chances = evaluate(coefficients)
    for _ in range(MAX_STEPS):
        slope = (classes[:, 1:] - chances).T @ design - PENALTY * coefficients
        step = np.linalg.solve(_information(design, chances), slope.ravel()).reshape(slope.shape)
        if (step * slope).sum() < CONVERGED:
            return value
        while (trial := evaluate(coefficients + step))[0] > value:
            step /= 2
        coefficients, (value, chances) = coefficients + step, trial
    raise Untestable("the multinomial regression did not converge")


def _information(design: Floats, chances: Floats) -> Floats:
    count, size = chances.shape[1], design.shape[1]
    blocks = np.empty((count, size, count, size))
    for j in range(count):
        for k in range(j + 1):
            weights = chances[:, j] * ((j == k) - chances[:, k])
            blocks[j, :, k] = blocks[k, :, j] = design.T @ (design * weights[:, None])
    return blocks.reshape(count * size, -1) + PENALTY * np.eye(count * size)
