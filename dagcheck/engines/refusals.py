"""Columns that an engine refuses before any test runs."""

from collections.abc import Callable, Iterable, Sequence

from dagcheck.common.wording import listed
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.errors import EngineError
from dagcheck.graph.statement import Statement

MAX_LEVELS = 200  # of a nominal variable that is tested: each level needs its own regression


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
        raise EngineError(f"The {engine} engine cannot use {listed(names)}. {why}")


def refuse_many_levels(engine: str, data: Dataset, statements: Sequence[Statement]) -> None:
    refuse_columns(
        engine,
        variables_of(data, statements, sides_only=True),
        lambda variable: variable.kind == "nominal" and len(variable.levels) > MAX_LEVELS,
        f"It tests categories of at most {MAX_LEVELS} levels. Merge rare levels, or use the default engine.",
    )
