"""What engines refuse before they start, and the samples about which they can say nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from dagcheck.data.dataset import Dataset, Variable
from dagcheck.engines.base import Sample
from dagcheck.engines.determinism import is_determined
from dagcheck.errors import EngineError, Untestable
from dagcheck.graph.statement import Statement

MIN_ROWS = 10
MAX_LEVELS = 200  # of a nominal variable that is tested: each level needs its own regression
MAX_PREDICTORS = 1000  # columns of an encoded conditioning set
MAX_DESIGN_CELLS = 250_000_000
NAMES_SHOWN = 8


def variables_of(
    data: Dataset, statements: Sequence[Statement], *, sides_only: bool = False
) -> list[Variable]:
    """The variables that the statements use, in order of name."""
    names = {name for s in statements for name in (s.x + s.y if sides_only else s.names)}
    return [data.variables[name] for name in sorted(names)]


def refuse_columns(
    engine: str, variables: Iterable[Variable], unsuitable: Callable[[Variable], bool], why: str
) -> None:
    """Raise `EngineError` with the names of the unsuitable variables. `why` is a sentence with the remedy."""
    if names := [variable.name for variable in variables if unsuitable(variable)]:
        more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
        raise EngineError(f"The {engine} engine cannot use {', '.join(names[:NAMES_SHOWN])}{more}. {why}")


def refuse_many_levels(engine: str, data: Dataset, statements: Sequence[Statement]) -> None:
    refuse_columns(
        engine,
        variables_of(data, statements, sides_only=True),
        lambda variable: variable.kind == "nominal" and len(variable.levels) > MAX_LEVELS,
        f"It tests categories of at most {MAX_LEVELS} levels. Merge rare levels, or use the default engine.",
    )


def distinct_count(variable: Variable) -> int:
    if "distinct_count" not in variable.memo:
        variable.memo["distinct_count"] = len(np.unique(variable.values[variable.observed]))
    return int(variable.memo["distinct_count"])


def width(variable: Variable) -> int:
    """How many columns `design_matrix` gives a variable that is no curve."""
    return distinct_count(variable) if variable.kind == "nominal" else 1


def is_constant(variable: Variable) -> bool:
    """Whether all rows are the same. Curves are compared where both were measured."""
    return not (np.fmax.reduce(variable.values) > np.fmin.reduce(variable.values)).any()


def require_rows(sample: Sample, min_rows: int = MIN_ROWS) -> None:
    if sample.n < min_rows:
        raise Untestable(f"only {sample.n} complete rows; this test needs {min_rows}")


def require_room(n: int, columns: int) -> None:
    """Raise `Untestable` if a matrix of predictors would be too large to fit."""
    if columns > MAX_PREDICTORS or n * columns > MAX_DESIGN_CELLS:
        raise Untestable(f"{columns:,} encoded columns by {n:,} rows are too many for this engine")


def fixed_error(names: Sequence[str], given: Sequence[str]) -> Untestable:
    verb = "is" if len(names) == 1 else "are"
    return Untestable(f"{', '.join(names)} {verb} fixed by {', '.join(given)}", tuple(names))


def testable(sample: Sample, min_rows: int = MIN_ROWS) -> Sample:
    """The sample without any tested variable that is constant, or that the conditioning set fixes.

    Raises `Untestable` if that empties a side, if there are too few rows, or if a conditioning category
    differs in every row.
    """
    require_rows(sample, min_rows)
    for variable in sample.given:
        if variable.kind == "nominal" and distinct_count(variable) == sample.n:
            raise Untestable(f"{variable.name} differs in every row, so no two rows can be compared")
    return replace(sample, x=_free(sample.x, sample.given), y=_free(sample.y, sample.given))


def _free(side: tuple[Variable, ...], given: tuple[Variable, ...]) -> tuple[Variable, ...]:
    varying = [variable for variable in side if not is_constant(variable)]
    if not varying:
        raise Untestable(f"{', '.join(v.name for v in side)} {'is' if len(side) == 1 else 'are'} constant")
    free = tuple(variable for variable in varying if not is_determined(variable, given))
    if not free:
        raise fixed_error([v.name for v in varying], [v.name for v in given])
    return free
