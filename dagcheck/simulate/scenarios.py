"""Named scenarios, each with one statement whose truth is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dagcheck.common.validation import one_of, whole_number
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
    """A table, a statement about it, and whether the statement holds, as `scenario` returns them.

    Attributes
    ----------
    data : pandas.DataFrame
        The columns X, Y, and Z1 onwards.
    given : tuple of str
        The statement's conditioning set.
    holds : bool
        Whether `x` is independent of `y` given `given` in the distribution that the rows come from.
    x, y : str
        The statement's two sides.

    Examples
    --------
    >>> import dagcheck
    >>> case = dagcheck.simulate.scenario("A8-false", 200, rng=0)
    >>> case.holds, bool(dagcheck.ci_test(case.data, case.x, case.y, case.given).pvalue < 0.05)
    (False, True)
    """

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
    """Draw a table for one statement whose truth is known.

    Parameters
    ----------
    name : str
        From `PAPER_TRUE` or `PAPER_FALSE`, which follow the reference; `TRUE_STATEMENTS`, which adds true
        statements that provoke false alarms; or `WEAK_FALSE`, false ones that are easy to miss.
    n : int
        The number of rows.
    rng : int or numpy.random.Generator, optional
        The seed or the source of the draws. By default they differ from call to call.

    Returns
    -------
    Scenario

    References
    ----------
    Thorjussen, Liland, Måge and Solberg (2024). Computational test for conditional independence.
    Algorithms 17, 323.

    Examples
    --------
    >>> from dagcheck import simulate
    >>> case = simulate.scenario("ushape", 200, rng=0)
    >>> case.x, case.y, case.given, case.holds
    ('X', 'Y', ('Z1', 'Z2'), False)
    """
    if whole_number("n", n) < 1:
        raise UsageError(f"n must be at least 1, not {n}.")
    if name in PAPER_FALSE:
        return Scenario(scenario(name.removesuffix("-false"), n, rng=rng).data, ("Z2",), holds=False)
    models = paper.MODELS | stress.TRUE_MODELS | stress.FALSE_MODELS
    one_of("scenario", name, [*models, *PAPER_FALSE])
    return Scenario.of(models[name](np.random.default_rng(rng), n), holds=name not in WEAK_FALSE)
