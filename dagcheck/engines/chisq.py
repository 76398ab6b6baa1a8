"""Chi-square and G tests, added up over the strata of the conditioning set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.common.validation import one_of
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines import refusals
from dagcheck.engines.base import Engine, Plan, Sample
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.stats.contingency import SparseNull, expected_counts, g_statistic, pearson_statistic
from dagcheck.stats.effects import chi_square_log_tail
from dagcheck.stats.estimate import Estimate, evidence
from dagcheck.stats.result import CIResult
from dagcheck.stats.transforms import cell_codes, codes_by_frequency

MAX_NUMERIC_LEVELS = 20
MAX_CELLS = 5_000_000
MIN_EXPECTED = 5
MAX_BIAS = 0.25  # of the classical statistic, in standard deviations


@dataclass(frozen=True)
class ChiSquare(Engine):
    """The chi-square or G test of categories, added up over the strata of the conditioning set.

    The chi-square distribution is wrong for both when strata are sparse. Those statements get the G
    statistic, with a tail worked out from the tables' margins.

    Parameters
    ----------
    statistic : {"pearson", "g"}
        The statistic for well-filled tables.

    Examples
    --------
    >>> import dagcheck
    >>> table = {"smoker": [0] * 50 + [1] * 50, "cough": [0] * 40 + [1] * 40 + [0] * 20}
    >>> round(dagcheck.ci_test(table, "smoker", "cough", engine=dagcheck.ChiSquare()).statistic, 2)
    16.67
    """

    statistic: Literal["pearson", "g"] = "pearson"

    name: ClassVar[str] = "chisq"
    min_rows: ClassVar[int] = 10
    thread_safe: ClassVar[bool] = True
    supports: ClassVar[frozenset[str]] = frozenset({"tolerance", "counts"})

    def __post_init__(self) -> None:
        one_of("statistic", self.statistic, ("pearson", "g"))

    def validate(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> None:
        refusals.refuse_columns(
            self.name,
            refusals.variables_of(data, statements),
            _is_continuous,
            f"It needs categories, not continuous columns or counts with over {MAX_NUMERIC_LEVELS} values. "
            "Use the default engine or, if these are codes, set their type to nominal.",
        )

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        strata, x, y = (_cells(part, sample.n) for part in (sample.given, sample.x, sample.y))
        stacks = _tables(strata, x, y, sample.design.counts)
        shapes = np.array([tables.shape for tables in stacks]) - [0, 1, 1]
        df = int(shapes.prod(axis=1).sum())
        sparse = _is_sparse(stacks, df)
        if sparse:
            null = SparseNull(stacks)
            statistic, log_pvalue = null.statistic, null.log_tail()
            mean = null.cumulants(0.0)[1]
        else:
            statistic = sum(map(g_statistic if self.statistic == "g" else pearson_statistic, stacks))
            log_pvalue, mean = chi_square_log_tail(statistic, df), df
        # Cramer's V, pooled over the strata.
        error = sum(float(tables.sum()) * (min(tables.shape[1:]) - 1) for tables in stacks) ** -0.5
        estimate = Estimate(error * math.sqrt(max(statistic - mean + df, 0)), error, error, df)
        details = {
            "statistic": "g" if sparse else self.statistic,
            "sparse": sparse,
            "strata": int(shapes[:, 0].sum()),
        }
        return evidence(
            log_pvalue, statistic, sample.n, estimate, sample.plan.tolerance, "categories", details
        )


def _is_continuous(variable: Variable) -> bool:
    if variable.kind == "count":
        return variable.n_distinct > MAX_NUMERIC_LEVELS
    return variable.kind in ("continuous", "curve")


def _cells(variables: Sequence[Variable], n: int) -> Ints:
    """A code for each combination of levels, from the rarest to the commonest."""
    codes, counts = codes_by_frequency(
        cell_codes([np.zeros(n), *(variable.values for variable in variables)])
    )
    return len(counts) - 1 - codes


def _within(strata: Ints, codes: Ints) -> tuple[Ints, Ints]:
    """Each row's place among the levels that its stratum has, and how many each stratum has."""
    levels = codes.max() + 1
    present, places = np.unique(strata * levels + codes, return_inverse=True)
    counts = np.bincount(present // levels)
    return places - (np.cumsum(counts) - counts)[strata], counts


def _tables(strata: Ints, x: Ints, y: Ints, people: Floats) -> list[Floats]:
    """The strata's tables without empty rows or columns, in a stack for each shape of 2 by 2 or more."""
    (rows, heights), (columns, widths) = _within(strata, x), _within(strata, y)
    sizes = heights * widths
    if sizes[np.minimum(heights, widths) > 1].sum() > MAX_CELLS:
        raise Untestable(f"its tables have more than {MAX_CELLS:,} cells")
    order = np.lexsort([widths, heights])
    starts = np.empty_like(sizes)
    starts[order] = np.cumsum(sizes[order]) - sizes[order]
    counts = (
        np.bincount(starts[strata] + rows * widths[strata] + columns, people, sizes.sum())
        .astype(float)
        .round()
    )
    shapes, repeats = np.unique(np.column_stack([heights, widths]), axis=0, return_counts=True)
    pieces = np.split(counts, np.cumsum(shapes.prod(axis=1) * repeats)[:-1])
    stacks = [
        piece.reshape(-1, *shape) for piece, shape in zip(pieces, shapes, strict=True) if shape.min() > 1
    ]
    if not stacks:
        raise Untestable("the two sides never both vary within a stratum")
    return stacks


def _is_sparse(stacks: list[Floats], df: int) -> bool:
    if any(expected_counts(tables).min() < MIN_EXPECTED for tables in stacks):
        return True
    # Each table's statistic runs high by about df / n, which adds up over very many strata.
    bias = sum(math.prod(np.subtract(t.shape[1:], 1)) * (1 / (t.sum(axis=(1, 2)) - 1)).sum() for t in stacks)
    return bool(bias > MAX_BIAS * math.sqrt(2 * df))
