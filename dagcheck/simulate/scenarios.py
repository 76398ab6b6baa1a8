"""Named scenarios, each with one statement whose truth is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dagcheck.errors import UsageError
from dagcheck.simulate import paper, stress
from dagcheck.simulate.draws import Columns, Seed

PAPER_TRUE = tuple(paper.MODELS)
PAPER_FALSE = tuple(f"{name}-false" for name in paper.MODELS)
# A6 repeats A1, and would count twice in an average.
TRUE_STATEMENTS = tuple(name for name in PAPER_TRUE if name != "A6") + tuple(stress.TRUE_MODELS)
WEAK_FALSE = tuple(stress.FALSE_MODELS)


@dataclass(frozen=True)
class Scenario:
    """A table, a statement about it, and whether the statement holds."""

    data: pd.DataFrame
    given: tuple[str, ...]
    holds: bool
    x: str = "X"
    y: str = "Y"

    @classmethod
    def of(cls, columns: Columns, *, holds: bool) -> "Scenario":
        given = tuple(f"Z{number}" for number in range(1, len(columns) - 1))
        return cls(pd.DataFrame(dict(zip(("X", "Y", *given), columns, strict=True))), given, holds)


def scenario(name: str, n: int, *, rng: Seed = None) -> Scenario:
    """Draw `n` rows of a scenario from PAPER_TRUE, PAPER_FALSE, TRUE_STATEMENTS or WEAK_FALSE."""
    if n < 1:
        raise UsageError(f"n must be at least 1, not {n}.")
    if name in PAPER_FALSE:
        return Scenario(scenario(name.removesuffix("-false"), n, rng=rng).data, ("Z2",), holds=False)
    models = paper.MODELS | stress.TRUE_MODELS | stress.FALSE_MODELS
    if name not in models:
        raise UsageError(f"Unknown scenario {name!r}. Choose from: {', '.join([*models, *PAPER_FALSE])}.")
    return Scenario.of(models[name](np.random.default_rng(rng), n), holds=name not in WEAK_FALSE)
